package corpus

import (
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/extract"
	"rankloop/internal/fault"
	"rankloop/internal/table"
)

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
