package index

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"io"
	"iter"
	"runtime"
	"sync"

	"github.com/cespare/xxhash/v2"

	"rankloop/internal/analysis"
)

const batchBytes = 256 << 10

// Build writes the index of the documents to w. Language is a tag such as "en": see analysis.Detector.
//
// Documents must have distinct ids, and must not be changed once yielded; those without regions are left out.
// Either every region has vectors or none has. Equal input gives equal bytes, and ties in every ranking fall
// in the order of the input, so yield the documents in a fixed order. Terms and vectors wait in a temporary
// file; memory grows only by some 100 bytes a region and by the distinct metadata values.
func Build(ctx context.Context, w io.Writer, language string, documents iter.Seq2[Document, error]) (Info, error) {
	out := newWriter(w, language)
	defer out.close()

	cores := runtime.GOMAXPROCS(0)
	work := make(chan *batch, 2*cores)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(work)
	for range cores {
		workers.Go(func() {
			r := newReader(language)
			for b := range work {
				b.analyse(r)
			}
		})
	}

	var pending []*batch
	drainTo := func(n int) error {
		for ; len(pending) > n; pending = pending[1:] {
			if err := out.add(pending[0]); err != nil {
				return err
			}
			pending[0] = nil
		}
		return ctx.Err()
	}
	for b, err := range batches(documents) {
		if err != nil {
			return Info{}, err
		}
		work <- b
		pending = append(pending, b)
		if err := drainTo(cap(work)); err != nil {
			return Info{}, err
		}
	}
	if err := drainTo(0); err != nil {
		return Info{}, err
	}
	if err := out.finish(ctx); err != nil {
		return Info{}, err
	}
	return out.Info, nil
}

func batches(documents iter.Seq2[Document, error]) iter.Seq2[*batch, error] {
	return func(yield func(*batch, error) bool) {
		b, regions := &batch{done: make(chan struct{})}, 0
		for d, err := range documents {
			if regions += len(d.Regions); err == nil && regions > MaxRegions {
				err = ErrTooLarge
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(d.Regions) == 0 {
				continue
			}
			b.documents = append(b.documents, d)
			for _, r := range d.Regions {
				b.size += len(r.Text) + 256*len(r.Vectors) + 64
			}
			if b.size >= batchBytes {
				next := &batch{firstDocument: b.firstDocument + len(b.documents), firstRegion: regions, done: make(chan struct{})}
				if !yield(b, nil) {
					return
				}
				b = next
			}
		}
		if regions == 0 {
			yield(nil, ErrEmpty)
			return
		}
		yield(b, nil)
	}
}

// A writer streams records to the file as batches come, and writes the other sections at the end.
type writer struct {
	contents
	out   *output
	spill spill

	documentRecords, regionRecords                 uint64s
	firstRegion, regionDocument                    uint32s
	regionLengths, documentLengths                 lengths
	words, documentWords, features, spellings, ids inverter
	metadata                                       metadataWriter
	vectors                                        vectorWriter
}

func newWriter(to io.Writer, language string) *writer {
	w := &writer{out: newOutput(to), metadata: metadataWriter{}}
	w.Format, w.Analyser, w.Language = FormatVersion, analysis.Version, language
	for _, v := range []*inverter{&w.words, &w.documentWords, &w.features, &w.spellings, &w.ids} {
		v.spill = &w.spill
	}
	w.vectors.spill = new(spill)
	w.out.put([]byte(magic))
	return w
}

func (w *writer) close() {
	w.spill.close()
	w.vectors.spill.close()
}

func idTerm(id string) analysis.Term { return analysis.Term(xxhash.Sum64String(id)) }

func (w *writer) add(b *batch) error {
	if <-b.done; b.err != nil {
		return b.err
	}
	base, starts := w.out.offset(), b.recordStarts
	for i, d := range b.documents {
		w.documentRecords.add(base + uint64(starts[0]))
		w.documentLengths.add(b.documentLengths[i])
		w.firstRegion.add(w.Regions)
		w.ids.add(occurrence{idTerm(d.ID), uint32(w.Documents), 1})
		w.metadata.add(w.Documents, b.metadata[i])
		for j := range d.Regions {
			if err := w.vectors.add(w.Regions, d.Regions[j].Vectors); err != nil {
				return err
			}
			w.regionRecords.add(base + uint64(starts[1+j]))
			w.regionLengths.add(b.regionLengths[w.Regions-b.firstRegion])
			w.regionDocument.add(w.Documents)
			w.Regions++
		}
		starts = starts[1+len(d.Regions):]
		w.Documents++
	}
	for v, occurrences := range map[*inverter][]occurrence{&w.words: b.words, &w.documentWords: b.documentWords, &w.features: b.features} {
		for _, o := range occurrences {
			v.add(o)
		}
	}
	for _, spelling := range b.spellings {
		w.spellings.add(occurrence{term: spelling})
	}
	if _, err := w.out.Write(b.records); err != nil {
		return err
	}
	return w.spill.err
}

func (w *writer) finish(ctx context.Context) error {
	w.Sections[secRecords] = [2]uint64{0, w.out.offset()}
	w.firstRegion.add(w.Regions)
	w.Vectors, w.Dimensions = w.vectors.region.len(), w.vectors.dimensions
	w.vectors.first.add(w.Vectors)

	array := func(data []byte) func(*output) error {
		return func(out *output) error { out.put(data); return nil }
	}
	table := func(v *inverter, impact impactFunc) func(*output) error {
		return func(out *output) error { return v.writeTo(out, impact) }
	}
	sections := [sectionCount]func(*output) error{
		secDocumentRecords: array(w.documentRecords),
		secRegionRecords:   array(w.regionRecords),
		secFirstRegion:     array(w.firstRegion),
		secRegionDocument:  array(w.regionDocument),
		secFirstVector:     array(w.vectors.first),
		secVectorRegion:    array(w.vectors.region),
		secWords:           table(&w.words, w.wordImpact),
		secDocumentWords:   table(&w.documentWords, w.documentImpact),
		secFeatures:        table(&w.features, w.featureImpact),
		secSpellings:       table(&w.spellings, nil),
		secDocumentIDs:     table(&w.ids, func(int, float64) float64 { return 1 }),
		secMetadata:        w.metadata.writeTo,
		secVectors:         w.vectors.writeTo,
	}
	for s := secRecords + 1; s < sectionCount; s++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		w.out.put(make([]byte, -w.out.offset()%alignment))
		start := w.out.offset()
		if err := sections[s](w.out); err != nil {
			return err
		}
		w.Sections[s] = [2]uint64{start, w.out.offset()}
	}

	encoded, err := json.Marshal(w.contents)
	if err != nil {
		return err
	}
	w.out.put(encoded)
	w.out.put(le.AppendUint32(le.AppendUint32(nil, uint32(len(encoded))), crc32.Checksum(encoded, castagnoli)))
	return w.out.Flush()
}
