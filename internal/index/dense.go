package index

import (
	"bufio"
	"errors"
	"io"

	"rankloop/internal/vec"
)

var errSomeVectors = errors.New("either every region has vectors or none has")

// A vectorWriter builds the vector store in a temporary file, since the records take the output meanwhile.
type vectorWriter struct {
	spill         *spill
	buffer        *bufio.Writer
	store         *vec.Writer
	dimensions    int
	first, region uint32s // each region's first row, and each row's region
}

func (v *vectorWriter) add(region int, windows [][]float32) (err error) {
	if region == 0 && len(windows) > 0 {
		v.dimensions, v.buffer = len(windows[0]), bufio.NewWriterSize(v.spill, 256<<10)
		if v.store, err = vec.NewWriter(v.buffer, v.dimensions); err != nil {
			return err
		}
	}
	if (len(windows) > 0) != (v.store != nil) {
		return errSomeVectors
	}
	if v.store != nil {
		v.first.add(v.region.len())
	}
	for _, window := range windows {
		if err := v.store.Add(window); err != nil {
			return err
		}
		v.region.add(region)
	}
	return nil
}

func (v *vectorWriter) writeTo(out *output) error {
	if v.store == nil {
		return nil
	}
	if err := errors.Join(v.store.Close(), v.buffer.Flush()); err != nil {
		return err
	}
	_, err := io.Copy(out, io.NewSectionReader(v.spill.file, 0, v.spill.size))
	return err
}

type vectorTable struct {
	store         *vec.Store // nil in an index without vectors
	first, region uint32s
}

func (v *vectorTable) open(data []byte, info Info) (err error) {
	if info.Vectors == 0 {
		return nil
	}
	if v.store, err = vec.Open(data); err != nil || v.store.Len() != info.Vectors || v.store.Dim() != info.Dimensions {
		return ErrCorrupt
	}
	return nil
}

// rowsOf returns the rows of the regions first..end.
func (ix *Index) rowsOf(first, end int) (firstRow, endRow int) {
	return ix.vectors.first.at(first), min(ix.vectors.first.at(end), ix.info.Vectors)
}

// Vectors returns a region's window vectors at length 1, as exactly as the index keeps them.
func (ix *Index) Vectors(region int) (windows [][]float32) {
	for row, end := ix.rowsOf(region, region+1); row < end; row++ {
		windows = append(windows, ix.vectors.store.Row(uint32(row)))
	}
	return windows
}

// Cosines become the collector's positive integers by this scale, after 2 is added.
const cosineScale = 1 << 29

// Dense ranks regions by the cosine of their nearest window with a query's vector.
func (ix *Index) Dense(scope Scope, query []float32) ([]Match, error) {
	if ix.vectors.store == nil {
		return nil, nil
	}
	best := ix.newCollector(scope)
	rows := ix.admittedRows(scope)

	// Several rows may be of one region or document, so a search can fall short. The next leaves out all that was seen.
	units := ix.info.Regions
	if scope.OnePerDocument {
		units = ix.info.Documents
	}
	seen := make(map[int]struct{}, scope.Depth)
	// The first one leaves room for four times the share of repeats, since a unit's rows tend to be near together.
	for k := scope.Depth + min(scope.Depth, (4*scope.Depth*(ix.info.Vectors-units)+units-1)/units); ; k *= 2 {
		hits, err := ix.vectors.store.Search(query, k, rows.set)
		if err != nil {
			return nil, err
		}
		var spans [][2]int
		for _, hit := range hits {
			region := min(ix.vectors.region.at(int(hit.Row)), ix.info.Regions-1)
			first, end := region, region+1
			if scope.OnePerDocument {
				document := ix.DocumentOf(region)
				first, end = ix.regionsOf(document, document+1)
			}
			if _, ok := seen[first]; !ok {
				seen[first] = struct{}{}
				spans = append(spans, [2]int{first, end})
				best.offer(region, uint32((float64(hit.Score)+2)*cosineScale))
			}
		}
		if len(hits) < k || len(seen) >= scope.Depth || k > ix.info.Vectors {
			return best.matches(func(score uint32) float64 { return float64(score)/cosineScale - 2 }), nil
		}
		for _, span := range spans {
			rows.remove(ix.rowsOf(span[0], span[1]))
		}
	}
}

// A rowSet is the rows that a search may return.
type rowSet struct {
	set   bitset // nil admits all
	total int
}

func (ix *Index) admittedRows(scope Scope) rowSet {
	rows := rowSet{total: ix.info.Vectors}
	if scope.documents != nil {
		rows.set = newBitset(rows.total)
		for from, to := range scope.documents.runs() {
			rows.set.setRange(ix.rowsOf(ix.regionsOf(from, to)))
		}
	}
	return rows
}

func (r *rowSet) remove(first, end int) {
	if r.set == nil {
		r.set = newBitset(r.total)
		r.set.setRange(0, r.total)
	}
	for row := first; row < end; row++ {
		r.set.unset(row)
	}
}
