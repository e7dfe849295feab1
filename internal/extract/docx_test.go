package extract_test

import (
	"archive/zip"
	"io"
	"strings"
	"testing"

	"rankloop/internal/extract"
)

const (
	transitional = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
	strict       = "http://purl.oclc.org/ooxml/wordprocessingml/main"
)

func zipOf(t testing.TB, parts map[string]string) string {
	t.Helper()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(part, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func docx(t testing.TB, namespace, body string) string {
	t.Helper()
	part := func(root, content string) string {
		return `<w:` + root + ` xmlns:w="` + namespace + `">` + content + `</w:` + root + `>`
	}
	return zipOf(t, map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="/word/document2.xml"/>
			<Relationship Type="x/core-properties" Target="docProps/core.xml"/></Relationships>`,
		"word/_rels/document2.xml.rels": `<Relationships><Relationship Type="x/styles" Target="styles.xml"/>
			<Relationship Type="x/footnotes" Target="footnotes.xml"/></Relationships>`,
		"docProps/core.xml":  `<core><title>Handbook</title><creator>unseen</creator></core>`,
		"word/document2.xml": part("document", "<w:body>"+body+"</w:body>"),
		"word/footnotes.xml": part("footnotes", `<w:footnote w:id="2">`+paragraph("", "A note.")+`</w:footnote>`),
		"word/styles.xml": part("styles", `<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/><w:basedOn w:val="Loop"/></w:style>
			<w:style w:styleId="Sub"><w:basedOn w:val="berschrift1"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>
			<w:style w:styleId="Mine"><w:basedOn w:val="berschrift1"/></w:style>
			<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>
			<w:style w:styleId="Contents"><w:name w:val="toc 1"/></w:style>`),
	})
}

func docxThatUnpacksTo(t *testing.T, size uint64) string {
	t.Helper()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", UncompressedSize64: size}); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func paragraph(style, text string) string {
	return `<w:p><w:pPr><w:pStyle w:val="` + style + `"/></w:pPr><w:r><w:t>` + text + `</w:t></w:r></w:p>`
}

func TestDOCX(t *testing.T) {
	body := paragraph("Contents", "Leave 3") + paragraph("berschrift1", "Leave") +
		`<w:p><w:r><w:t>Ho</w:t></w:r><w:del><w:r><w:delText>unseen</w:delText></w:r></w:del><w:ins><w:r><w:t>liday</w:t></w:r></w:ins>
			<w:r><w:tab/><w:instrText>unseen</w:instrText><w:t>pay</w:t><w:footnoteReference w:id="2"/></w:r></w:p>` +
		paragraph("Sub", "Days") +
		"<w:tbl><w:tr><w:tc>" + paragraph("Mine", "Years") + "</w:tc><w:tc>" + paragraph("", "25") + paragraph("", "days") + "</w:tc></w:tr></w:tbl>" +
		paragraph("Mine", "Travel") +
		`<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr><w:r><w:t>Train</w:t></w:r></w:p>` +
		"<AlternateContent><Choice>" + paragraph("Loop", "Boxed") + "</Choice><Fallback>" + paragraph("", "Boxed") + "</Fallback></AlternateContent>"
	for _, namespace := range []string{transitional, strict} {
		doc := read(t, extract.DOCX, docx(t, namespace, body))
		wantRegions(t, doc, "Leave #: Leave Holiday pay A note.", "Leave > Days #: Days Years | 25 days", "Travel #: Travel Train Boxed")
		if doc.Title != "Handbook" {
			t.Errorf("title %q", doc.Title)
		}
	}
}
