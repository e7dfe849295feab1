// Package extract turns a user's file into a source text and the regions of it that search indexes.
package extract

import (
	"context"
	"path"
	"strings"
)

// Version belongs in the index profile. Raise it when the same bytes would give another Document.
const Version = 1

const (
	// MaxFileBytes is the largest file that is read.
	MaxFileBytes = 64 << 20
	// MaxTextBytes is the longest source text, whether it was given or extracted.
	MaxTextBytes = 16 << 20
	// MaxRegionBytes bounds a region with its headings.
	MaxRegionBytes = 3000
)

// Format is a kind of file that can be read. Its value is stable and may be stored.
type Format string

// The supported formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	MDX      Format = "mdx"
	HTML     Format = "html"
	PDF      Format = "pdf"
	DOCX     Format = "docx"
)

var formatByExtension = map[string]Format{
	".txt": Text, ".text": Text, ".rst": Text, ".adoc": Text,
	".md": Markdown, ".markdown": Markdown, ".mdx": MDX,
	".html": HTML, ".htm": HTML, ".xhtml": HTML,
	".pdf": PDF, ".docx": DOCX,
}

// FormatOf gives the format that a file name's extension stands for, in any letter case.
// For other names it gives false and the empty Format, which Read refuses as Unsupported.
func FormatOf(name string) (Format, bool) {
	format, ok := formatByExtension[strings.ToLower(path.Ext(name))]
	return format, ok
}

// Document is what search keeps of one file or record.
type Document struct {
	// Source is the text that evidence points into: valid UTF-8 without NUL.
	Source string
	// Title is empty when the file names none.
	Title string
	// Metadata is the front matter. A value is a string, float64 or bool, or a []any of those.
	Metadata map[string]any
	// Regions are in order and do not overlap.
	Regions []Region
	// Unread says which part of the file gave no text although the rest did, and is nil if there is none.
	Unread *Error
}

// Read extracts a file. An *Error says that the file is at fault and will fail again; any other error may pass.
// Only the PDF format uses ctx and pdfs.
func Read(ctx context.Context, format Format, data []byte, pdfs PDFReader) (_ Document, err error) {
	defer blameFile(&err)
	if len(data) > MaxFileBytes {
		return Document{}, errFileTooLarge
	}
	switch format {
	case Text, Markdown, MDX:
		return readWritten(format, data)
	case HTML:
		return readHTML(data)
	case DOCX:
		return readDOCX(data)
	case PDF:
		return readPDF(ctx, data, pdfs)
	default:
		return Document{}, errUnsupported
	}
}

// Record extracts a document that came as fields, from JSON or a CSV row. The text is Markdown or MDX if the id
// says so, and plain otherwise. A given title wins over the text's own; with no text, it is the source.
// Every error is an *Error.
func Record(id, title, text string) (_ Document, err error) {
	defer blameFile(&err)
	format, _ := FormatOf(id)
	if format != Markdown && format != MDX {
		format = Text
	}
	if strings.TrimSpace(text) == "" && title != "" {
		format, text = Text, title
	}
	doc, err := readWritten(format, []byte(text))
	if err == nil && title != "" {
		doc.Title = title
	}
	return doc, err
}
