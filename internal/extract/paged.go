package extract

import (
	"context"
	"strings"
)

// PDFReader gives the text of a PDF. Package pdf has one; it is kept apart because it embeds a large program.
type PDFReader interface {
	// Paragraphs returns the title that the file declares, and its text in reading order.
	Paragraphs(ctx context.Context, data []byte) (title string, paragraphs []Paragraph, err error)
}

// Paragraph is a paragraph of a PDF, or its part on one page.
type Paragraph struct {
	Text string
	Page int
	// Level is 0 for body text, and counts from 1 for headings.
	Level int
}

var errScanned = &Error{Scanned, "the PDF has no text, only images, as a scan does; run it through OCR first"}

func readPDF(ctx context.Context, data []byte, pdfs PDFReader) (Document, error) {
	title, paragraphs, err := pdfs.Paragraphs(ctx, data)
	if err != nil {
		return Document{}, err
	}
	var c composer
	for _, p := range paragraphs {
		c.page = p.Page
		if c.write(p.Text); p.Level > 0 {
			c.endHeading(p.Level, "")
		}
		c.flush()
	}
	doc, err := c.document(title)
	if err == nil && !strings.ContainsFunc(doc.Source, isWordRune) {
		return Document{}, errScanned
	}
	return doc, err
}
