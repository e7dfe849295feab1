package pairs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/table"
	"rankloop/models"
)

const (
	// MaxImportBytes limits one file.
	MaxImportBytes = 512 << 20
	// maxRepeats, times the dataset's capacity, bounds the rows that add no pair, and so how long a file holds the lock.
	maxRepeats = 10
	// An import holds at most this many drafts, or about this much text, at a time.
	importChunk      = 2000
	importChunkBytes = 4 << 20
)

// ErrImport refuses a file that cannot be read as pairs.
var ErrImport = fault.New(http.StatusBadRequest, "invalid_import", "")

var importColumns = []table.Column{
	{Name: "anchor", Aliases: []string{"query", "question"}, Required: true},
	{Name: "positive", Aliases: []string{"positive_text", "pos", "passage", "answer"}, Required: true},
	{Name: "negative", Aliases: []string{"negative_text", "hard_negative", "neg", "negatives", "hard_negatives"}},
	{Name: "tags", Aliases: []string{"tag"}, Kind: table.List},
}

// Imported counts a file's rows by whether their pair was new.
type Imported struct {
	Created int `json:"created"`
	Reused  int `json:"reused"`
}

// Import adds a file's pairs, all or nothing. A refusal names the line.
func (s *Service) Import(ctx context.Context, dataset catalog.Dataset, file io.Reader, format table.Format) (imported Imported, err error) {
	// The dataset must not stay locked while a slow client uploads.
	spool, err := scratch()
	if err != nil {
		return imported, err
	}
	defer spool.Close()
	size, err := io.Copy(spool, file)
	if err != nil {
		return imported, err
	}
	err = catalog.WriteDataset(s.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, locked *models.Dataset) error {
		var pending chunk
		for record, err := range table.Read(io.NewSectionReader(spool, 0, size), format, importColumns) {
			if bad, ok := errors.AsType[*table.Error](err); ok {
				return atLine(ErrImport.Saying(bad.Cause+"."), bad.Line)
			} else if err != nil {
				return err
			}
			if err := pending.add(record); err != nil {
				return err
			}
			if len(pending.drafts) == importChunk || pending.bytes >= importChunkBytes {
				if err := pending.flush(tx, locked, &imported); err != nil {
					return err
				}
			}
		}
		return pending.flush(tx, locked, &imported)
	})
	if err == nil && imported == (Imported{}) {
		err = ErrImport.Saying("The file holds no pairs.")
	}
	return imported, err
}

func atLine(refusal *fault.Error, line int) error {
	return refusal.Saying(fmt.Sprintf("Line %d: %s", line, refusal.Message)).With("line", line)
}

type chunk struct {
	drafts []Draft
	lines  []int
	bytes  int
}

func (c *chunk) add(record table.Record) error {
	var problems fault.Problems
	draft := Draft{
		Anchor:     CleanText(&problems, fault.Body("anchor"), record.Text["anchor"], MaxQueryBytes),
		Positive:   Passage{Text: CleanText(&problems, fault.Body("positive"), record.Text["positive"], MaxPassageBytes)},
		Tags:       cleanTags(&problems, fault.Body("tags"), record.Lists["tags"]),
		SourceKind: FromImport,
	}
	if negative := record.Text["negative"]; strings.TrimSpace(negative) != "" {
		draft.Negative.Text = CleanText(&problems, fault.Body("negative"), negative, MaxPassageBytes)
	}
	if invalid, ok := fault.As(problems.Err()); ok {
		return atLine(ErrImport.Saying(invalid.Message), record.Line)
	}
	c.drafts, c.lines = append(c.drafts, draft), append(c.lines, record.Line)
	c.bytes += len(draft.Anchor) + len(draft.Positive.Text) + len(draft.Negative.Text)
	return nil
}

func (c *chunk) flush(tx *gorm.DB, dataset *models.Dataset, imported *Imported) error {
	a, drafts, err := begin(tx, dataset, c.drafts)
	if err != nil {
		return err
	}
	for i := range drafts {
		if refusal := a.admit(drafts[i : i+1]); refusal != nil {
			return atLine(refusal, c.lines[i])
		}
	}
	imported.Created += len(a.created)
	imported.Reused += len(drafts) - len(a.created)
	if limit := maxRepeats * max(dataset.MaxTrainingExamples, dataset.LivePairs); int64(imported.Reused) > limit {
		return ErrImport.Saying("Too many of the file's rows repeat a pair. Remove those.").With("limit", limit)
	}
	*c = chunk{}
	return a.write(tx)
}

// scratch is a file with no name, so not even a crash leaves its text behind.
func scratch() (*os.File, error) {
	file, err := os.CreateTemp("", "rankloop-pairs-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
