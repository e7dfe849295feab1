package corpus

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/fault"
	"rankloop/internal/table"
)

// Limits of one upload.
const (
	MaxUploadBytes     = 128 << 20
	maxUploadDocuments = 250_000
)

var errTooLarge = fault.New(http.StatusRequestEntityTooLarge, "payload_too_large", "")

var columns = []table.Column{
	{Name: "id", Aliases: []string{"_id", "doc_id", "document_id"}, Required: true},
	{Name: "text", Aliases: []string{"content", "contents", "body"}, Required: true},
	{Name: "title"},
	{Name: "uri", Aliases: []string{"url"}},
	{Name: "metadata", Kind: table.JSON},
	{Name: "entities", Kind: table.List},
	{Name: "claims", Kind: table.List},
}

// A Reader reads one kind of request body into an upload.
type Reader func(u *upload, body io.Reader) error

// upload collects a request's documents.
type upload struct {
	documents []document
	position  map[string]int
	// listed says that the answer names each document, because files were sent whose rows the sender has not read.
	listed bool
}

func (u *upload) add(loc fault.Loc, d document) error {
	if at, taken := u.position[d.DocumentID]; taken {
		if string(u.documents[at].Digest) != string(d.Digest) {
			return fault.Invalid(loc, "duplicate", "Must not be the id of another document of this upload.")
		}
		return nil
	}
	if len(u.documents) == maxUploadDocuments {
		return errTooLarge.Saying(fmt.Sprintf("An upload holds at most %d documents. Send several.", maxUploadDocuments))
	}
	u.position[d.DocumentID] = len(u.documents)
	u.documents = append(u.documents, d)
	return nil
}

// addRecord puts the others, which are not a document's fields, beneath the record's own metadata.
func (u *upload) addRecord(problems *fault.Problems, loc fault.Loc, id string, record Record, others map[string]any) (err error) {
	var given map[string]jsontext.Value
	if len(others) > 0 && (len(record.Metadata) == 0 || json.Unmarshal(record.Metadata, &given) == nil) {
		for field, value := range given {
			others[field] = value
		}
		if record.Metadata, err = json.Marshal(others); err != nil {
			problems.Add(loc, "string_unicode", "Must be UTF-8 text without NUL.")
		}
	}
	d, err := newRecord(problems, loc, id, record)
	if err != nil {
		return err
	}
	return u.add(loc.At("id"), d)
}

// FromTable reads CSV or JSON Lines. Columns that are not a document's fields become its metadata.
func FromTable(format table.Format) Reader {
	return func(u *upload, body io.Reader) error { return u.addTable(fault.Body(), body, format) }
}

func (u *upload) addTable(loc fault.Loc, body io.Reader, format table.Format) error {
	for row, err := range table.Read(body, format, columns) {
		if bad, ok := errors.AsType[*table.Error](err); ok {
			err = fault.Invalid(loc.At("lines", bad.Line), "table", bad.Cause)
		}
		if err != nil {
			return err
		}
		var problems fault.Problems
		record := Record{
			Text: row.Text["text"], Title: row.Text["title"], URI: row.Text["uri"], Metadata: jsontext.Value(row.Text["metadata"]),
			Entities: row.Lists["entities"], Claims: row.Lists["claims"],
		}
		if err := u.addRecord(&problems, loc.At("lines", row.Line), row.Text["id"], record, row.Others); err != nil {
			return err
		}
	}
	return nil
}
