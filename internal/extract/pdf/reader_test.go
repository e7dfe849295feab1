package pdf

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"rankloop/internal/extract"
)

// file makes a PDF with one content stream for each page. PDFium rebuilds the missing cross-reference table.
func file(trailer string, pages ...string) []byte {
	var kids, objects strings.Builder
	for i, content := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 10+2*i)
		fmt.Fprintf(&objects, "%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>> endobj\n"+
			"%[2]d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n", 10+2*i, 11+2*i, len(content), content)
	}
	return fmt.Appendf(nil, `%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[%s]/Count %d>> endobj
3 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> endobj
4 0 obj <</Title(Handbook)>> endobj
5 0 obj <</Filter/Standard/V 1/R 2/P -4/O(%[3]s)/U(%[3]s)>> endobj
%strailer <</Root 1 0 R/Info 4 0 R%s>>
%%%%EOF`, &kids, len(pages), strings.Repeat("x", 32), &objects, trailer)
}

// text sets lines downwards from y. As many writers do, it scales a one-point font.
func text(size, y int, lines ...string) string {
	return fmt.Sprintf("BT /F 1 Tf %d 0 0 %[1]d 72 %d Tm 1.2 TL (%s) Tj ET\n", size, y, strings.Join(lines, ") Tj T* ("))
}

var handbook = file("",
	text(20, 720, "Leave")+text(10, 690, "A part-time worker gets holi-", "day pay, and so does a part-", "time manager in the", "office.")+
		text(10, 620, "Ask first."),
	"",
	text(10, 720, "It carries over.")+text(14, 690, "Travel")+text(10, 670, "Take the train."))

const image = "q 100 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"

// newReader shares PDFium's machine code between runs, as compiling it takes seconds.
func newReader(t testing.TB) *Reader {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	reader := NewReader(filepath.Join(cache, "rankloop", "pdfium"))
	t.Cleanup(func() {
		if err := reader.Close(); err != nil {
			t.Error(err)
		}
	})
	return reader
}

func FuzzPDF(f *testing.F) {
	reader := newReader(f)
	f.Add(text(20, 720, "Leave")+text(10, 690, "holi-", "day"), image)
	f.Fuzz(func(t *testing.T, first, second string) {
		doc, err := extract.Read(t.Context(), extract.PDF, file("", first, second), reader)
		if _, refused := errors.AsType[*extract.Error](err); err != nil && !refused || !utf8.ValidString(doc.Source) {
			t.Fatalf("got %q, %v", doc.Source, err)
		}
	})
}

func TestReader(t *testing.T) {
	reader := newReader(t)
	wantClass := func(t *testing.T, data []byte, class extract.Class) {
		t.Helper()
		_, err := extract.Read(t.Context(), extract.PDF, data, reader)
		if refusal, ok := errors.AsType[*extract.Error](err); !ok || refusal.Class != class {
			t.Errorf("got %v, want %s", err, class)
		}
	}
	long := file("", slices.Repeat([]string{strings.Repeat(text(10, 700, "a", "b", "c"), 100)}, 200)...)

	t.Run("refusals", func(t *testing.T) {
		wantClass(t, file("", "0 0 100 100 re f"), extract.Scanned)
		wantClass(t, file("/Encrypt 5 0 R/ID[(a)(a)]", text(10, 700, "secret")), extract.Locked)
		wantClass(t, handbook[:40], extract.Broken)
		wantClass(t, nil, extract.Broken)
		wantClass(t, file("", make([]string, maxPages+1)...), extract.TooLarge)
	})

	t.Run("scanned pages among others are named", func(t *testing.T) {
		words := text(10, 700, "Sign below.")
		for want, pages := range map[string][]string{
			"":                   {words + image, "", "1 g 0 0 612 792 re f"},
			"on page 2,":         {words, image},
			"on pages 1 and 4,":  {image, words, "", image},
			"10, 11 and 2 more,": append([]string{words}, slices.Repeat([]string{image}, 12)...),
		} {
			doc, err := extract.Read(t.Context(), extract.PDF, file("", pages...), reader)
			if err != nil || len(doc.Regions) != 1 || (doc.Unread == nil) != (want == "") || want != "" && !strings.Contains(doc.Unread.Cause, want) {
				t.Errorf("got %d regions, %v and %v; want %q", len(doc.Regions), doc.Unread, err, want)
			}
		}
	})

	t.Run("uploaded files are found", func(t *testing.T) { searchFiles(t, reader) })

	t.Run("a slow file is refused", func(t *testing.T) {
		reader.timeout = 5 * time.Millisecond
		defer func() { reader.timeout = maxTime }()
		wantClass(t, long, extract.TooLarge)
	})

	t.Run("the caller's deadline is not the file's fault", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, err := extract.Read(ctx, extract.PDF, long, reader)
		if _, refused := errors.AsType[*extract.Error](err); err == nil || refused {
			t.Errorf("got %v", err)
		}
	})

	t.Run("pages, headings and hyphens, several files at once", func(t *testing.T) {
		want := []string{
			"1 [Leave] Leave\n\nA part-time worker gets holiday pay, and so does a part-time manager in the office.\n\nAsk first.",
			"3 [Leave] It carries over.",
			"3 [Leave Travel] Travel\n\nTake the train.",
		}
		var group sync.WaitGroup
		for range 6 {
			group.Go(func() {
				doc, err := extract.Read(t.Context(), extract.PDF, handbook, reader)
				var got []string
				for _, r := range doc.Regions {
					got = append(got, fmt.Sprintf("%d %v %s", r.Page, r.Headings, doc.Source[r.Start:r.End]))
				}
				if err != nil || doc.Title != "Handbook" || !slices.Equal(got, want) {
					t.Errorf("got %q, %q, %v", doc.Title, got, err)
				}
			})
		}
		group.Wait()
	})
}
