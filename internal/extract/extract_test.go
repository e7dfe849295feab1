package extract_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"rankloop/internal/analysis"
	"rankloop/internal/extract"
)

func read(t *testing.T, format extract.Format, file string) extract.Document {
	t.Helper()
	doc, err := extract.Read(t.Context(), format, []byte(file), nil)
	if err != nil {
		t.Fatal(err)
	}
	checkRegions(t, doc)
	return doc
}

// wantRegions compares regions in the form "Heading > Subheading #anchor: plain text".
func wantRegions(t *testing.T, doc extract.Document, want ...string) {
	t.Helper()
	var got []string
	for _, r := range doc.Regions {
		got = append(got, fmt.Sprintf("%s #%s: %s", strings.Join(r.Headings, " > "), r.Anchor, analysis.Unmarked(doc.Source[r.Start:r.End], r.Markup)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("regions:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

const guide = `---
title: "Runs: a guide"
weight: 3
draft: false
updated: 2026-03-01
tags: [ops, 7, {x: 1}]
menu: {parent: docs}
---
# Runs

## Pause *now*!

See [the **API**](https://example.com/hidden "tip"), <https://example.com/shown> and ![a chart](chart.png).
Un**believ**able caf&eacute; ERR\_42 ~~old~~ a<br>b <!-- unseen --> [more][ref].

[ref]: https://example.com/unseen

` + "```go\n# not a heading\nx := a*b*c // [k](v)\n```" + `

Pause now
---------

- one ` + "`<T>`" + `
> two

| key | value |
|-----|:-----:|
| *a* | b | extra |

<div class="unseen"><script>unseen()</script>
inside <b>tags</b></div>

### 恢复 {#resume}

Done.

## Empty
`

func TestMarkdown(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(guide)
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"LF": guide, "BOM": "\uFEFF" + guide, "UTF-16": utf16, "NUL": strings.ReplaceAll(guide, "Done", "Do\x00ne"),
		"CRLF": strings.ReplaceAll(guide, "\n", "\r\n"), "CR": strings.ReplaceAll(guide, "\n", "\r"),
	} {
		t.Run(name, func(t *testing.T) {
			doc := read(t, extract.Markdown, file)
			wantRegions(t, doc,
				"Runs > Pause now! #pause-now: Runs Pause now! See the API, https://example.com/shown and a chart. "+
					"Unbelievable café ERR_42 old a b more. # not a heading x := a*b*c // [k](v)",
				"Runs > Pause now #pause-now-1: Pause now one <T> two | key | value | | a | b | extra | inside tags",
				"Runs > Pause now > 恢复 #resume: 恢复 Done. Empty")
			metadata := map[string]any{"title": "Runs: a guide", "weight": 3.0, "draft": false, "updated": "2026-03-01", "tags": []any{"ops", 7.0}}
			if doc.Title != "Runs: a guide" || !reflect.DeepEqual(doc.Metadata, metadata) {
				t.Errorf("title %q, metadata %v", doc.Title, doc.Metadata)
			}
			if doc.Source != file && (doc.Source != guide || name != "UTF-16" && name != "NUL") {
				t.Error("the source is not the user's text")
			}
		})
	}
}

func TestFrontMatter(t *testing.T) {
	for _, c := range []struct {
		file, title, region string
		metadata            map[string]any
	}{
		{"+++\ntitle = 'T'\ndate = 2026-03-01\n+++\nBody", "T", " #: Body", map[string]any{"title": "T", "date": "2026-03-01"}},
		{"---\ntitle: Only a title\n---\n", "Only a title", " #: Only a title", map[string]any{"title": "Only a title"}},
		{"---\ntitle: 20260301\n---\nBody", "20260301", " #: Body", map[string]any{"title": 20260301.0}},
		{"---\nJust prose.\n\n---\nBody", "", " #: Just prose. Body", nil},
		{"---\nkey: [unclosed\n\n---\nBody", "", " #: key: [unclosed Body", nil},
	} {
		doc := read(t, extract.Markdown, c.file)
		wantRegions(t, doc, c.region)
		if doc.Title != c.title || !reflect.DeepEqual(doc.Metadata, c.metadata) {
			t.Errorf("%q: title %q, metadata %v", c.file, doc.Title, doc.Metadata)
		}
	}
}

func TestAliasesInFrontMatterCannotMultiply(t *testing.T) {
	fields := "a0: &a0 x\n"
	if doc := read(t, extract.Markdown, "---\n"+fields+"title: *a0\n---\nBody"); doc.Title != "x" {
		t.Errorf("an alias gave the title %q", doc.Title)
	}
	for level := range 6 {
		fields += fmt.Sprintf("a%d: &a%[1]d [%sx]\n", level+1, strings.Repeat(fmt.Sprintf("*a%d, ", level), 9))
	}
	if doc := read(t, extract.Markdown, "---\n"+fields+"all: !!str *a6\n---\nBody"); doc.Metadata != nil {
		t.Errorf("%d fields were expanded", len(doc.Metadata))
	}
}

func TestMDX(t *testing.T) {
	doc := read(t, extract.MDX, `import Tabs from '@theme/Tabs'
export const meta = {
  unseen: 1,

  also: 2 }

# Install {/* #setup */}

{/* unseen */}
<Tabs values={[{label: 'a > b'}]}
      groupId="x>y">
    <Tab>
        Run **this** {props.unseen} if a < b, or `+"`<Keep a={1}>`"+`.

        `+"```js\n        import kept from 'code'\n        ```"+`
    </Tab>
</Tabs>

import duties are prose.
`)
	wantRegions(t, doc, "Install #setup: Install Run this if a < b, or <Keep a={1}>. import kept from 'code' import duties are prose.")
	if first := doc.Source[doc.Regions[0].Start:]; !strings.HasPrefix(first, "# Install") {
		t.Errorf("the first region starts with %.20q", first)
	}
}

func TestRecord(t *testing.T) {
	for _, c := range []struct {
		id, title, text, wantTitle string
		regions                    []string
	}{
		{"a", "T", "# Not *markup*", "T", []string{" #: # Not *markup*"}},
		{"a.MD", "", "# Is *markup*\ntext", "Is markup", []string{"Is markup #is-markup: Is markup text"}},
		{"a.pdf", "Only a title", " ", "Only a title", []string{" #: Only a title"}},
		{"a", "", "", "", nil},
	} {
		doc, err := extract.Record(c.id, c.title, c.text)
		if err != nil || doc.Title != c.wantTitle {
			t.Errorf("%s: title %q, %v", c.id, doc.Title, err)
		}
		wantRegions(t, doc, c.regions...)
	}
}

func TestHTML(t *testing.T) {
	doc := read(t, extract.HTML, `<!doctype html><title>Runs | Site</title><style>unseen{}</style>
<header>unseen</header><nav>unseen</nav><div id="sidebar">unseen</div>
<header><h1 id="top">Runs</h1></header><p>Un<b>believ</b>able hy&shy;phen<br>next</p><p hidden>unseen</p>
<section id="pause"><h2>Pause<a href="#pause">¶</a></h2><pre>a  =  1
b</pre><div class="note"><h3>Note</h3>boxed</div><aside>kept</aside>
<h3>Limits</h3><table><tr><th>key<th>value<tr><td><p>a</p><td>b</table><ul><li>one<li>two</ul></section>
<script>unseen()</script><footer>unseen</footer>`)
	wantRegions(t, doc,
		"Runs #top: Runs Unbelievable hyphen next",
		"Runs > Pause #pause: Pause a = 1 b Note boxed kept",
		"Runs > Pause > Limits #pause: Limits key | value a | b one two")
	if doc.Title != "Runs" || !strings.Contains(doc.Source, "a  =  1\nb") {
		t.Errorf("title %q, source %q", doc.Title, doc.Source)
	}
	wantRegions(t, read(t, extract.HTML, `<div>unseen</div><div role="main">content</div>`), " #: content")
}

func TestHTMLCharsets(t *testing.T) {
	for file, want := range map[string]string{
		"<meta charset=windows-1251>\xe4\xe0":          "да",
		"<meta charset=iso-8859-1>caf\xe9":             "café",
		"<!--" + strings.Repeat(" ", 2000) + "-->café": "café",
		"\xff\xfeo\x00k\x00":                           "ok",
	} {
		if got := read(t, extract.HTML, file).Source; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	unknown, _ := extract.FormatOf("secret.xlsx")
	for i, c := range []struct {
		format extract.Format
		file   string
		class  extract.Class
	}{
		{unknown, "secret", extract.Unsupported},
		{extract.Text, "secret caf\xe9", extract.Encoding},
		{extract.Markdown, "\x89PNG\x00secret", extract.Binary},
		{extract.HTML, "\x89PNG\x00secret", extract.Binary},
		{extract.Text, strings.Repeat("a", extract.MaxTextBytes+1), extract.TooLarge},
		{extract.PDF, strings.Repeat("a", extract.MaxFileBytes+1), extract.TooLarge},
		{extract.Markdown, strings.Repeat("\n", 1<<20), extract.TooLarge},
		{extract.HTML, strings.Repeat("<p>", 1<<20), extract.TooLarge},
		{extract.HTML, strings.Repeat("<secret>", 1000), extract.Broken},
		{extract.DOCX, "secret", extract.Broken},
		{extract.DOCX, zipOf(t, map[string]string{"secret.txt": "secret"}), extract.Broken},
		{extract.DOCX, docx(t, transitional, "<secret>"), extract.Broken},
		{extract.DOCX, docx(t, transitional, strings.Repeat("<a>", 1000)+strings.Repeat("</a>", 1000)), extract.Broken},
		{extract.DOCX, docxThatUnpacksTo(t, 1<<30), extract.TooLarge},
		{extract.DOCX, "\xD0\xCF\x11\xE0secret", extract.Unsupported},
		{extract.DOCX, "\xD0\xCF\x11\xE0" + strings.Join(strings.Split("EncryptedPackage", ""), "\x00"), extract.Locked},
	} {
		_, err := extract.Read(t.Context(), c.format, []byte(c.file), nil)
		if refusal, ok := errors.AsType[*extract.Error](err); !ok || refusal.Class != c.class || strings.Contains(err.Error(), "secret") {
			t.Errorf("case %d: got %v, want %s", i, err, c.class)
		}
	}
}

type panickingReader struct{}

func (panickingReader) Read(_ context.Context, data []byte) (extract.Pages, error) {
	panic(string(data))
}

func TestAParsersPanicRefusesOnlyThatFile(t *testing.T) {
	_, err := extract.Read(t.Context(), extract.PDF, []byte("zq7secret"), panickingReader{})
	if refusal, ok := errors.AsType[*extract.Error](err); !ok || refusal.Class != extract.Broken || strings.Contains(refusal.Cause, "secret") {
		t.Errorf("got %v", err)
	}
}
