package compile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/analysis"
	"rankloop/internal/corpus"
	"rankloop/internal/embed"
	"rankloop/internal/extract"
	"rankloop/internal/fault"
	"rankloop/internal/index"
	"rankloop/internal/inference"
	"rankloop/models"
)

const (
	// A batch to extract is a fraction of a second of text. A PDF counts for more, as it is much slower to read.
	extractBatchDocuments = 2048
	extractBatchBytes     = 2 << 20
	pdfWeight             = 16
)

// reader names all that shapes an extraction: the splitter, and the packages that make a region's passage.
var reader = fmt.Sprintf("%d.%d.%d", extract.Version, analysis.Version, index.FormatVersion)

// extractionsByID is the rows x of the contents $1 as the reader $2 gave them. OFFSET 0 keeps it one
// index probe a content, whatever the statistics say of a table that has just filled.
const extractionsByID = `unnest($1::bigint[]) AS wanted, LATERAL (SELECT * FROM extractions WHERE content_id = wanted AND reader = $2 OFFSET 0) x`

// extraction is what a content gave.
type extraction struct {
	sourceDigest []byte
	source       string
	outline
	problem extract.Error
}

// passage is what the embedder reads of a region.
func (x *extraction) passage(region int) string { return x.Regions[region].Passage(x.Title) }

// summary is what planning needs of an extraction.
type summary struct {
	keys  []embed.Key // one a region
	bytes int
}

func summaries(db *gorm.DB, contents []int64) (map[int64]summary, error) {
	found := make(map[int64]summary, len(contents))
	var (
		id     int64
		size   int
		packed sql.RawBytes
	)
	return found, models.EachOfSet(db, func(rows *sql.Rows) error {
		err := rows.Scan(&id, &size, &packed)
		keys := make([]embed.Key, len(packed)/embed.KeyBytes)
		for i := range keys {
			keys[i] = embed.Key(packed[i*embed.KeyBytes:])
		}
		found[id] = summary{keys, size}
		return err
	}, `SELECT x.content_id, octet_length(x.source), x.passage_keys FROM `+extractionsByID, contents, reader)
}

// extractions leaves out the contents that have none, or have been erased.
func extractions(db *gorm.DB, contents []int64) (map[int64]*extraction, error) {
	found := make(map[int64]*extraction, len(contents))
	var source, encoded sql.RawBytes
	return found, models.EachOfSet(db, func(rows *sql.Rows) error {
		id, x := int64(0), &extraction{}
		if err := rows.Scan(&id, &x.sourceDigest, &source, &encoded); err != nil {
			return err
		}
		x.source, found[id] = string(source), x
		return x.decode(encoded, x.source)
	}, `SELECT x.content_id, x.source_digest, x.source, x.outline FROM `+extractionsByID, contents, reader)
}

// content is an uploaded document.
type content struct {
	id         int64
	documentID string
	isFile     bool
	size       int
	body       []byte
}

const contentsByID = `unnest($1::bigint[]) AS wanted, LATERAL (SELECT * FROM contents WHERE id = wanted OFFSET 0) c`

func extractionBatches(db *gorm.DB, ids []int64) (batches []batch, err error) {
	contents, err := models.QuerySet(db, func(c *content) []any { return []any{&c.id, &c.documentID, &c.size} },
		`SELECT c.id, c.document_id, octet_length(c.body) FROM `+contentsByID, ids)
	weight := 0
	for _, c := range contents {
		if n := len(batches); n == 0 || weight >= extractBatchBytes || len(batches[n-1].Contents) == extractBatchDocuments {
			batches, weight = append(batches, batch{}), 0
		}
		if format, _ := extract.FormatOf(c.documentID); format == extract.PDF {
			c.size *= pdfWeight
		}
		last := &batches[len(batches)-1]
		last.Contents, weight = append(last.Contents, c.id), weight+c.size
	}
	return batches, err
}

func (s *Service) extractBatch(ctx context.Context, w *work) error {
	contents, err := models.QuerySet(s.db.WithContext(ctx), func(c *content) []any { return []any{&c.id, &c.documentID, &c.isFile, &c.body} },
		`SELECT c.id, c.document_id, c.is_file, c.body FROM `+contentsByID+` ORDER BY c.id`, w.Contents)
	if err != nil {
		return err
	}
	read := make([]extraction, len(contents))
	keys, outlines := make([][]byte, len(contents)), make([][]byte, len(contents))
	for i, c := range contents {
		if read[i], err = s.extract(ctx, c); err != nil {
			return err
		}
		if outlines[i], err = read[i].encode(); err != nil {
			return err
		}
		keys[i] = make([]byte, 0, len(read[i].Regions)*embed.KeyBytes)
		for region := range read[i].Regions {
			key := embed.KeyOf(inference.Document, read[i].passage(region))
			keys[i] = append(keys[i], key[:]...)
		}
	}
	ids := models.Pluck(contents, func(c *content) int64 { return c.id })
	return w.attempt.Complete(ctx, nil, func(tx *gorm.DB) error {
		if err := w.fence(tx, ids); err != nil {
			return err
		}
		// In the order of the ids, so that two runs over the same contents cannot deadlock.
		_, err := models.ExecSet(tx, `
			INSERT INTO extractions (collection_id, reader, content_id, source_digest, problem_class, problem, passage_keys, outline, source)
			SELECT $1, $2, unnest($3::bigint[]), unnest($4::bytea[]), unnest($5::text[]), unnest($6::text[]),
			       unnest($7::bytea[]), unnest($8::bytea[]), unnest($9::bytea[])
			ON CONFLICT DO NOTHING`, w.collection.ID, reader, ids,
			models.Pluck(read, func(x *extraction) []byte { return x.sourceDigest }),
			models.Pluck(read, func(x *extraction) string { return string(x.problem.Class) }),
			models.Pluck(read, func(x *extraction) string { return x.problem.Cause }),
			keys, outlines,
			models.Pluck(read, func(x *extraction) []byte { return append([]byte{}, x.source...) }))
		if err != nil {
			return err
		}
		return s.countBatch(tx, w)
	})
}

// extract records a file's own fault as its problem, so that it does not sink the rest.
func (s *Service) extract(ctx context.Context, c content) (extraction, error) {
	var (
		record   corpus.Record
		document extract.Document
		err      error
	)
	if format, _ := extract.FormatOf(c.documentID); c.isFile {
		document, err = extract.Read(ctx, format, c.body, s.pdfs)
	} else if err = json.Unmarshal(c.body, &record); err == nil {
		document, err = extract.Record(c.documentID, record.Title, record.Text)
	}
	x := extraction{source: document.Source, sourceDigest: corpus.Sum([]byte(document.Source))}
	if problem, ok := errors.AsType[*extract.Error](err); ok {
		x.problem = *problem
		return x, nil
	}
	if document.Unread != nil {
		x.problem = *document.Unread
	}
	if len(document.Regions) == 0 {
		x.problem = extract.Error{Class: "EMPTY", Cause: "the document has no text"}
	}
	if name := path.Base(c.documentID); c.isFile && document.Title == "" {
		document.Title = strings.TrimSuffix(name, path.Ext(name))
	}
	x.outline = newOutline(document, record)
	return x, err
}

// ErrSourceNotFound answers for a digest that no document of the collection has.
var ErrSourceNotFound = fault.New(http.StatusNotFound, "source_not_found", "The collection has no source with that digest.")

// Source is the text that evidence points into.
func (s *Service) Source(ctx context.Context, caller access.Caller, slug, digest string) ([]byte, error) {
	c, err := s.corpus.Find(ctx, caller, slug, access.CollectionsRead)
	if err != nil {
		return nil, err
	}
	sum, ok := corpus.ParseDigest(digest)
	if !ok {
		return nil, ErrSourceNotFound
	}
	found, err := models.QuerySet(s.db.WithContext(ctx), models.Column[[]byte],
		`SELECT source FROM extractions WHERE collection_id = $1 AND source_digest = $2 LIMIT 1`, c.ID, sum)
	if err == nil && len(found) == 0 {
		err = ErrSourceNotFound
	}
	return slices.Concat(found...), err
}
