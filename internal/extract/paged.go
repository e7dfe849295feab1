package extract

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// PDFReader gives the text of a PDF. Package pdf has one; it is kept apart because it embeds a large program.
type PDFReader interface {
	Read(ctx context.Context, data []byte) (Pages, error)
}

// Pages is what a PDF holds.
type Pages struct {
	// Title is the one that the file declares.
	Title string
	// Paragraphs are in reading order.
	Paragraphs []Paragraph
	// Scanned lists, in order, the pages that have an image and no text.
	Scanned []int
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
	pages, err := pdfs.Read(ctx, data)
	if err != nil {
		return Document{}, err
	}
	var c composer
	for _, p := range pages.Paragraphs {
		c.page = p.Page
		if c.write(p.Text); p.Level > 0 {
			c.endHeading(p.Level, "")
		}
		c.flush()
	}
	doc, err := c.document(pages.Title)
	if err == nil && !strings.ContainsFunc(doc.Source, isWordRune) {
		return Document{}, errScanned
	}
	if len(pages.Scanned) > 0 {
		doc.Unread = &Error{PartScanned, fmt.Sprintf(
			"there are only images on %s, so just the other pages are searched; if they show text, run the PDF through OCR", pageList(pages.Scanned))}
	}
	return doc, err
}

// pageList names the first of some pages, and counts the rest.
func pageList(pages []int) string {
	const mostNamed = 10
	var names []string
	for _, page := range pages[:min(len(pages), mostNamed)] {
		names = append(names, strconv.Itoa(page))
	}
	if len(pages) > mostNamed {
		names = append(names, fmt.Sprintf("%d more", len(pages)-mostNamed))
	}
	last := len(names) - 1
	if last == 0 {
		return "page " + names[0]
	}
	return "pages " + strings.Join(names[:last], ", ") + " and " + names[last]
}
