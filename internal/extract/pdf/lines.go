package pdf

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"rankloop/internal/extract"
)

var (
	errLocked       = &extract.Error{Class: extract.Locked, Cause: "the PDF is protected by a password; save a copy without one"}
	errBroken       = &extract.Error{Class: extract.Broken, Cause: "the file is damaged, too complex or not a PDF; export it again"}
	errTooManyPages = &extract.Error{Class: extract.TooLarge, Cause: fmt.Sprintf("the PDF has more than %d pages; split it", maxPages)}
)

// hyphenMark is what PDFium gives for a hyphen that ends a line, in place of both the hyphen and the line break.
const hyphenMark = "\uFFFE"

// line is a printed line. Lengths are in points, and y grows upwards.
type line struct {
	text       string
	page       int
	x, y, size float64
}

func readPages(engine pdfium.Pdfium, data []byte) (pages extract.Pages, err error) {
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return pages, errLocked
	} else if err != nil {
		return pages, errBroken
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return pages, errBroken
	} else if count.PageCount > maxPages {
		return pages, errTooManyPages
	}
	if meta, err := engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: opened.Document, Tag: "Title"}); err == nil {
		pages.Title = meta.Value
	}
	var lines []line
	size := 0
	for index := range count.PageCount {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: index}}
		onPage, err := readLines(engine, page)
		if err != nil {
			return pages, errBroken
		}
		if len(onPage) == 0 && hasImage(engine, page) {
			pages.Scanned = append(pages.Scanned, index+1)
		}
		for _, l := range onPage {
			size += len(l.text)
		}
		if lines = append(lines, onPage...); size > extract.MaxTextBytes {
			return pages, extract.ErrTextTooLarge
		}
	}
	pages.Paragraphs = paragraphs(lines)
	return pages, nil
}

// hasImage tells a scanned page from a blank one, which may still have a background or a rule.
// A form counts too, as tools that merge PDFs wrap each page in one.
func hasImage(engine pdfium.Pdfium, page requests.Page) bool {
	objects, err := engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	for i := 0; err == nil && i < objects.Count; i++ {
		object, err := engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			continue
		}
		kind, err := engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err == nil && (kind.Type == enums.FPDF_PAGEOBJ_IMAGE || kind.Type == enums.FPDF_PAGEOBJ_FORM) {
			return true
		}
	}
	return false
}

// readLines asks for a page's text at once and measures each line once, since calls into WebAssembly are slow.
func readLines(engine pdfium.Pdfium, at requests.Page) ([]line, error) {
	loaded, err := engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: at})
	if err != nil {
		return nil, err
	}
	page := loaded.TextPage
	chars, err := engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: page})
	if err != nil {
		return nil, err
	}
	var lines []line
	if chars.Count > 0 {
		text, err := engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: page, Count: chars.Count})
		if err != nil {
			return nil, err
		}
		offset := 0 // in UTF-16 units
		for printed := range strings.Lines(text.Text) {
			for part := range strings.SplitAfterSeq(printed, hyphenMark) {
				if l := (line{text: strings.TrimSpace(part), page: at.ByIndex.Index + 1}); l.text != "" {
					indent, _, _ := strings.Cut(part, l.text)
					l.measure(engine, page, offset+units(indent))
					lines = append(lines, l)
				}
				offset += units(part)
			}
		}
	}
	_, err = engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: page})
	return lines, err
}

func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// measure finds where a line starts, and the type size of its last word, past any drop cap, bullet or footnote mark.
// A line that cannot be measured keeps its text, as a paragraph of its own.
func (l *line) measure(engine pdfium.Pdfium, page references.FPDF_TEXTPAGE, offset int) {
	charAt := func(offset int) int {
		char, err := engine.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: page, NTextIndex: offset})
		if err != nil {
			return offset
		}
		return char.CharIndex
	}
	if origin, err := engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: page, Index: charAt(offset)}); err == nil {
		l.x, l.y = origin.X, origin.Y
	}
	letter := charAt(offset + units(l.text[:max(strings.LastIndexFunc(l.text, unicode.IsLetter), 0)]))
	font, fontErr := engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: page, Index: letter})
	scale, scaleErr := engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: page, Index: letter})
	if fontErr == nil && scaleErr == nil {
		l.size = math.Round(2*math.Abs(font.FontSize)*math.Hypot(float64(scale.Matrix.C), float64(scale.Matrix.D))) / 2
	}
}
