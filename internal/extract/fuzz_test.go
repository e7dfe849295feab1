package extract_test

import (
	"errors"
	"testing"

	"rankloop/internal/extract"
)

// checkRead asserts that a file gives sound regions, or a refusal other than the one for a parser's panic.
func checkRead(t *testing.T, format extract.Format, file string) {
	doc, err := extract.Read(t.Context(), format, []byte(file), nil)
	refusal, refused := errors.AsType[*extract.Error](err)
	if err != nil && (!refused || refusal.Cause == "the file could not be parsed; save it again, or in another format") {
		t.Fatalf("%s: %v", format, err)
	}
	checkRegions(t, doc)
}

func FuzzMarkdown(f *testing.F) {
	f.Add(guide)
	f.Add("import a from 'b'\n\n<A b={1}>\n\t- c {d}\n</A>")
	f.Add("# a {#b}\r\n\r\n> <http://c> &amp; \\* [d][e]\n\n[e]: f\n\n<div>g</div>\n\n|h|\n|-|\n```\ni")
	f.Fuzz(func(t *testing.T, file string) {
		for _, format := range []extract.Format{extract.Text, extract.Markdown, extract.MDX} {
			checkRead(t, format, file)
		}
	})
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("title: &a !!str b\nc: [*a, 1, {d: e}]\nf: |\n  g\n<<: {h: 2026-03-01}\n? i\n: - j")
	f.Add("title = 'a'\nb = [1, 2.5]\n[c.d]\ne = 2026-03-01T10:00:00Z")
	f.Fuzz(func(t *testing.T, fields string) {
		for _, fence := range []string{"---\n", "+++\n"} {
			checkRead(t, extract.Markdown, fence+fields+"\n"+fence)
		}
	})
}

func FuzzHTML(f *testing.F) {
	f.Add("<title>t</title><h1><a id=x>a</a></h1><table><tr><td><pre>b")
	f.Add(`<meta charset="shift_jis"><main><nav>a</nav><div class="note"><h2>b&shy;</h2><img alt="c"><br><svg><title>d`)
	f.Fuzz(func(t *testing.T, file string) { checkRead(t, extract.HTML, file) })
}

func FuzzDOCX(f *testing.F) {
	f.Add(docx(f, strict, paragraph("Mine", "a")))
	f.Add(paragraph("Sub", "a") + `<tr><tc><p><t>b</t><br/><footnoteReference id="2"/></p></tc></tr><del><t>c</t></del>`)
	f.Fuzz(func(t *testing.T, file string) {
		checkRead(t, extract.DOCX, file)
		// Changes to an archive seldom get past its checksums.
		checkRead(t, extract.DOCX, docx(t, strict, file))
	})
}
