package pairs

import (
	"context"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/catalog"
	"rankloop/internal/table"
	"rankloop/internal/wire"
)

// Export says what to write and how.
type Export struct {
	// MediaType and FileName are those of the format.
	MediaType, FileName string
	// split is empty for all pairs.
	split Split
	write func(w io.Writer, pairs iter.Seq2[Pair, error]) error
}

var exports = map[string]Export{
	"jsonl": {MediaType: "application/x-ndjson", FileName: "pairs.jsonl", write: writeJSONLines},
	"csv":   {MediaType: "text/csv; charset=utf-8", FileName: "pairs.csv", write: writeCSV},
	"beir":  {MediaType: "application/zip", FileName: "pairs-beir.zip", write: writeBEIR},
}

// ParseExport reads format and split.
func ParseExport(query *wire.Query) (Export, error) {
	export := exports[query.Enum("format", "jsonl", "csv", "beir")]
	if split := query.Enum("split", "all", string(Train), string(Validation), string(Test)); split != "all" {
		export.split = Split(split)
	}
	return export, query.Err()
}

// Export streams the dataset's pairs, oldest first.
func (s *Service) Export(ctx context.Context, dataset catalog.Dataset, export Export, w io.Writer) error {
	return export.write(w, func(yield func(Pair, error) bool) {
		for pair, err := range s.Stream(ctx, dataset.ID) {
			if (err != nil || export.split == "" || export.split == pair.Split) && !yield(pair, err) {
				return
			}
		}
	})
}

// writeJSONLines writes just the columns that sentence-transformers trains on.
func writeJSONLines(w io.Writer, pairs iter.Seq2[Pair, error]) error {
	type line struct {
		Anchor   string  `json:"anchor"`
		Positive string  `json:"positive"`
		Negative *string `json:"negative,omitzero"`
	}
	lines := jsontext.NewEncoder(w)
	for pair, err := range pairs {
		if err == nil {
			err = json.MarshalEncode(lines, line{pair.Anchor, pair.Positive, pair.Negative})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeCSV(w io.Writer, pairs iter.Seq2[Pair, error]) error {
	sheet := table.NewWriter(w)
	if err := sheet.Write("anchor", "positive", "negative", "tags", "split"); err != nil {
		return err
	}
	for pair, err := range pairs {
		if err == nil {
			err = sheet.Write(pair.Anchor, pair.Positive, pair.NegativeText(), table.ListCell(pair.Tags), string(pair.Split))
		}
		if err != nil {
			return err
		}
	}
	return sheet.Flush()
}

// NegativeText is empty if the pair has no negative.
func (p Pair) NegativeText() string {
	if p.Negative == nil {
		return ""
	}
	return *p.Negative
}
