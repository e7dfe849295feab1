package pdf

import (
	"archive/zip"
	"bytes"
	"mime/multipart"
	"testing"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func word(t *testing.T, paragraph string) []byte {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":       `<Relationships><Relationship Type="relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml": `<document><body><p><r><t>` + paragraph + `</t></r></p></body></document>`,
	} {
		part, err := archive.Create(name)
		stores.Must(t, err)
		_, err = part.Write([]byte(content))
		stores.Must(t, err)
	}
	stores.Must(t, archive.Close())
	return file.Bytes()
}

// searchFiles takes each format that is extracted through upload, the worker and search.
func searchFiles(t *testing.T, reader *Reader) {
	bed := testbed.Start(t)
	bed.StopWorker()
	bed.Compile.ReadPDFsWith(reader)
	bed.StartWorker()

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, data := range map[string][]byte{
		"staff/handbook.pdf": handbook,
		"scan.pdf":           file("", "0 0 100 100 re f"),
		"signed.pdf":         file("", text(10, 700, "The lease ends in May."), image),
		"Menu.DOCX":          word(t, "Soup is served at noon."),
		"parking.html":       []byte(`<title>Parking</title><nav>Breadcrumb</nav><h2 id="bikes">Bikes</h2><p>Racks stand in the yard.`),
	} {
		part, err := form.CreateFormFile("files", name)
		stores.Must(t, err)
		_, err = part.Write(data)
		stores.Must(t, err)
		stores.Must(t, form.WriteField("uri["+name+"]", "https://example.com/"+name))
	}
	stores.Must(t, form.Close())
	c := bed.Account().Collection()
	c.Post(c.Path+"/documents", body.Bytes(), "Content-Type", form.FormDataContentType()).Want(200)
	c.Post(c.Path+"/worlds", nil).Want(201)
	c.Activate(1).Get(c.WorldPath(1)).Has(testbed.M{"problems.*.id": []string{"scan.pdf", "signed.pdf"}, "problems.*.class": []string{"SCANNED", "PARTLY_SCANNED"}})

	for query, want := range map[string]testbed.M{
		"train": {"results.0.title": "Handbook", "results.0.evidence.page": 3, "results.0.evidence.url": "https://example.com/staff/handbook.pdf#page=3"},
		"lease": {"results.0.documentId": "signed.pdf"},
		"soup":  {"results.0.title": "Menu", "results.0.text": "Soup is served at noon.", "results.0.evidence.page": nil},
		"racks": {"results.0.title": "Parking", "results.0.evidence.url": "https://example.com/parking.html#bikes"},
	} {
		found := c.Post(c.Path+"/search", testbed.M{"query": query}).Want(200).Has(want)
		source := c.Get(c.Path + "/sources/" + found.String("results.0.evidence.digest")).Want(200).Body
		found.Has(testbed.M{"results.0.text": string(source[found.Int("results.0.evidence.start"):found.Int("results.0.evidence.end")])})
	}
	c.Post(c.Path+"/search", testbed.M{"query": "breadcrumb"}).Want(200).Lacks("parking")
}
