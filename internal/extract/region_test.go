package extract_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"rankloop/internal/analysis"
	"rankloop/internal/extract"
)

// TestMain fixes the seed of the property tests; -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// checkRegions asserts what holds for every document.
func checkRegions(t rapid.TB, doc extract.Document) {
	t.Helper()
	for _, text := range []string{doc.Source, doc.Title} {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Fatalf("Postgres cannot store %q", text)
		}
	}
	end := 0
	for _, r := range doc.Regions {
		if r.Start < end || r.End <= r.Start || r.End > len(doc.Source) || r.End-r.Start > extract.MaxRegionBytes {
			t.Fatalf("region %d..%d after %d, of %d", r.Start, r.End, end, len(doc.Source))
		}
		text, at := doc.Source[r.Start:r.End], 0
		for _, m := range r.Markup {
			if m[0] < at || m[1] <= m[0] || m[1] > len(text) || !utf8.ValidString(text[m[0]:m[1]]) {
				t.Fatalf("markup %v in %q", r.Markup, text)
			}
			at = m[1]
		}
		if !utf8.ValidString(text) || analysis.Unmarked(text, r.Markup) == "" {
			t.Fatalf("region %q", text)
		}
		end = r.End
	}
}

func texts(doc extract.Document) []string {
	var all []string
	for _, r := range doc.Regions {
		all = append(all, doc.Source[r.Start:r.End])
	}
	return all
}

func TestRegionsCoverEveryWord(t *testing.T) {
	// Each "W" becomes a word of its own.
	piece := rapid.SampledFrom([]string{
		"W ", "W. ", "W:\n", "\n", "\n\n", "\r\n", "\n# W\n", "\n### W\n\n", "\nW\n===\n", "\n- W ", "\n  - W ", "\n> W ", "\n\tW\n",
		"*W* ", "`W` ", "[W](u) ", "<b>W</b> ", "\n```\nW\n```\n", "\n| W | W |\n", " <!-- c --> ", "密码。", "é",
	})
	rapid.Check(t, func(t *rapid.T) {
		var file strings.Builder
		words := 0
		for range rapid.IntRange(0, 12).Draw(t, "runs") {
			run := strings.Repeat(piece.Draw(t, "piece"), rapid.SampledFrom([]int{1, 1, 2, 40, 400}).Draw(t, "times"))
			for i, part := range strings.Split(run, "W") {
				if i > 0 {
					fmt.Fprintf(&file, "W%dx", words)
					words++
				}
				file.WriteString(part)
			}
		}
		doc, err := extract.Record(rapid.SampledFrom([]string{"a.txt", "a.md", "a.mdx"}).Draw(t, "id"), "", file.String())
		if err != nil {
			t.Fatal(err)
		}
		checkRegions(t, doc)
		found := 0
		for _, r := range doc.Regions {
			found += strings.Count(analysis.Unmarked(doc.Source[r.Start:r.End], r.Markup), "W")
		}
		if found != words {
			t.Fatalf("%d of %d words are in regions", found, words)
		}
	})
}

func sentences(random *rand.Rand, count int) string {
	var text []string
	for range count {
		text = append(text, fmt.Sprintf("Item %d, e.g. one%s\nends here.", random.Int(), strings.Repeat(" more", random.IntN(20))))
	}
	return strings.Join(text, " ")
}

func TestLongBlocksSplitAtTheBestBoundary(t *testing.T) {
	for _, c := range []struct{ text, ending string }{
		{sentences(rand.New(rand.NewPCG(1, 1)), 200), "here."},
		{strings.Repeat("请先重置密码，再登录。", 500), "。"},
		{strings.Repeat("x := f(a, b)\n", 1000), ")"},
		{strings.Repeat("word ", 3000), "word"},
		{strings.Repeat("ne\u0301e\u0301", 3000), ""},
	} {
		regions := texts(read(t, extract.Text, c.text))
		for _, text := range regions {
			if len(regions) < 5 || !strings.HasSuffix(text, c.ending) || strings.HasPrefix(text, "\u0301") {
				t.Fatalf("one of %d regions is %q", len(regions), text)
			}
		}
	}
	whole := strings.Repeat("A sentence. ", 165) + "End."
	if got := texts(read(t, extract.Text, whole)); !slices.Equal(got, []string{whole}) {
		t.Errorf("a paragraph of %d bytes became %d regions", len(whole), len(got))
	}
}

func TestAnEditChangesFewRegions(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	paragraphs := make([]string, 300)
	for i := range paragraphs {
		paragraphs[i] = sentences(random, 1+random.IntN(3))
	}
	for _, separator := range []string{"\n\n", " "} {
		before := texts(read(t, extract.Text, strings.Join(paragraphs, separator)))
		for at := 0; at < len(paragraphs); at += 15 {
			edited := strings.Join(slices.Insert(slices.Clone(paragraphs), at, sentences(random, 3)), separator)
			changed := slices.DeleteFunc(texts(read(t, extract.Text, edited)), func(text string) bool { return slices.Contains(before, text) })
			if len(changed) == 0 || len(changed) > 4 {
				t.Errorf("a new paragraph at %d changed %d of %d regions", at, len(changed), len(before))
			}
		}
	}
}

func TestAnEmbeddedImageMakesNoRegions(t *testing.T) {
	file := "Before ![chart](data:image/png;base64," + strings.Repeat("AAAA", 50_000) + ") after."
	wantRegions(t, read(t, extract.Markdown, file), " #: Before chart", " #: after.")
}

// Without the parser's bounds, each of these takes minutes.
func TestPathologicalMarkdownKeepsItsWords(t *testing.T) {
	for _, unit := range []string{"[a](", "*a_ ", ">", "- ", "<a ", "{"} {
		for _, format := range []extract.Format{extract.Markdown, extract.MDX} {
			doc := read(t, format, "start\n\n"+strings.Repeat(unit, 300_000/len(unit))+" end")
			if !strings.HasSuffix(doc.Source[:doc.Regions[len(doc.Regions)-1].End], "end") {
				t.Errorf("%s of %q lost its end", format, unit)
			}
		}
	}
}
