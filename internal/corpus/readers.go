package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/extract"
	"rankloop/internal/fault"
	"rankloop/internal/table"
	"rankloop/internal/wire"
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

// name is a document's id in JSON, where exports often have a number.
type name string

func (n *name) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '0' {
		return json.UnmarshalDecode(dec, (*string)(n))
	}
	number, err := dec.ReadValue()
	*n = name(number)
	return err
}

// FromJSON reads {"documents": […]}.
func FromJSON() Reader {
	return func(u *upload, body io.Reader) error {
		raw, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		// The items are decoded one at a time, so that a million empty ones cost no more than their bytes.
		var request struct {
			Documents eachItem `json:"documents"`
		}
		request.Documents.take = u.addJSON
		if err := wire.Decode(raw, &request); request.Documents.refusal == nil {
			return err
		}
		return request.Documents.refusal
	}
}

// eachItem is a JSON list whose items are handed on as they are read.
type eachItem struct {
	take    func(index int, item jsontext.Value) error
	refusal error
}

func (e *eachItem) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, new([]struct{}))
	}
	_, err := dec.ReadToken()
	for i := 0; err == nil && dec.PeekKind() != ']'; i++ {
		var item jsontext.Value
		if item, err = dec.ReadValue(); err == nil {
			e.refusal = e.take(i, item)
			err = e.refusal
		}
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

func (u *upload) addJSON(index int, item jsontext.Value) error {
	var fields struct {
		Record
		ID      name                      `json:"id"`
		OtherID name                      `json:"_id"`
		Text    wire.Field[string]        `json:"text"`
		URL     string                    `json:"url"`
		Others  map[string]jsontext.Value `json:",embed"` //nolint:staticcheck // this JSON library has the option
	}
	var problems fault.Problems
	loc := fault.Body("documents", index)
	if err := wire.Decode(item, &fields); err != nil {
		refusal, _ := fault.As(err)
		if refusal.Problems == nil {
			return err
		}
		problem := refusal.Problems[0]
		return fault.Invalid(loc.At(problem.Loc[1:]...), problem.Type, problem.Msg)
	}
	// A null text is an empty one, as in JSON Lines. An absent one is more likely under another name.
	if !fields.Text.Null {
		fields.Text.Required(&problems, loc.At("text"))
	}
	record := fields.Record
	record.Text, record.URI = fields.Text.Value, cmp.Or(record.URI, fields.URL)
	others := make(map[string]any, len(fields.Others))
	for field, value := range fields.Others {
		if value.Kind() != 'n' {
			others[field] = value
		}
	}
	return u.addRecord(&problems, loc, string(cmp.Or(fields.ID, fields.OtherID)), record, others)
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

// FromFiles reads a multipart form. A file's name, folders included, is its id, and a CSV or JSON Lines file
// gives its rows. The fields uri[NAME] and metadata[NAME] belong to one file; without [NAME], to all the others.
func FromFiles(boundary string) Reader {
	return func(u *upload, body io.Reader) error {
		u.listed = true
		// A form that is cut inside a part's header would pass for a whole one. The blank line makes it a part that never ends.
		form, fields := multipart.NewReader(io.MultiReader(body, strings.NewReader("\r\n\r\n")), boundary), map[string]string{}
		for files := 0; ; {
			part, err := form.NextPart()
			// A wrapped io.EOF is a form that was cut short.
			if err == io.EOF { //nolint:errorlint
				return u.describeFiles(fields)
			}
			if err != nil {
				return badForm(err)
			}
			// Part.FileName would drop the folders.
			_, disposition, err := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
			switch {
			case err != nil:
			case disposition["filename"] != "":
				err = u.addFile(fault.Body("files", files), disposition["filename"], part)
				files++
			case len(fields) > 2*maxUploadDocuments:
				err = errTooLarge.Saying("The form has too many fields.")
			default:
				var value []byte
				value, err = io.ReadAll(part)
				fields[disposition["name"]] = string(value)
			}
			if err != nil {
				return badForm(err)
			}
		}
	}
}

func badForm(err error) error {
	if refusal, ok := fault.As(err); ok {
		return refusal
	}
	return fault.Invalid(fault.Body(), "multipart", "Must be a whole multipart form.")
}

func (u *upload) addFile(loc fault.Loc, id string, file io.Reader) error {
	if format, ok := table.FormatOf(id); ok {
		return u.addTable(loc, file, format)
	}
	var problems fault.Problems
	problems.Text(loc.At("filename"), id, MaxIDBytes)
	if err := problems.Err(); err != nil {
		return err
	}
	body, err := io.ReadAll(io.LimitReader(file, extract.MaxFileBytes+1))
	if err != nil {
		return err
	}
	if len(body) > extract.MaxFileBytes {
		return errTooLarge.Saying(fmt.Sprintf("%s is larger than %d MiB. Split it.", loc.Field(), extract.MaxFileBytes>>20)).
			With("field", loc.Field()).With("limit", extract.MaxFileBytes)
	}
	sum := Sum(body)
	return u.add(loc.At("filename"), document{Entry: Entry{DocumentID: id, Digest: sum}, isFile: true, body: body, textDigest: sum})
}

func (u *upload) describeFiles(fields map[string]string) error {
	var problems fault.Problems
	unused := maps.Clone(fields)
	field := func(name, id string) string {
		own := name + "[" + id + "]"
		delete(unused, own)
		if value, ok := fields[own]; ok {
			return value
		}
		return fields[name]
	}
	size := 0
	for i := range u.documents {
		if d := &u.documents[i]; d.isFile {
			d.URI = field("uri", d.DocumentID)
			checkURI(&problems, fault.Body("uri"), d.URI)
			d.Metadata = canonicalMetadata(&problems, fault.Body("metadata"), jsontext.Value(field("metadata", d.DocumentID)))
			if size += len(d.URI) + len(d.Metadata); size > MaxUploadBytes {
				return errTooLarge.Saying("The metadata, repeated for every file, is too large. Send fewer files at once.")
			}
			if problems != nil {
				return problems.Err()
			}
		}
	}
	for name := range unused {
		if base, _, named := strings.Cut(name, "["); named && (base == "uri" || base == "metadata") {
			problems.Add(fault.Body(base), "unknown_file", "Must name a file of this upload in its brackets.")
		}
	}
	return problems.Err()
}
