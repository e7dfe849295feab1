package corpus_test

import (
	"bytes"
	"mime/multipart"
	"strings"
	"testing"

	"rankloop/internal/corpus"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

func digest(text string) string { return corpus.Digest(corpus.Sum([]byte(text))) }

func sendFiles(t *testing.T, c *testbed.Collection, files, fields map[string]string) *testbed.Reply {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range fields {
		stores.Must(t, form.WriteField(name, value))
	}
	for name, text := range files {
		part, err := form.CreateFormFile("files", name)
		stores.Must(t, err)
		_, err = part.Write([]byte(text))
		stores.Must(t, err)
	}
	stores.Must(t, form.Close())
	return c.Post(c.Path+"/documents", body.Bytes(), "Content-Type", form.FormDataContentType())
}

func TestEveryFormatGivesTheDigestThatAClientCanCompute(t *testing.T) {
	t.Parallel()
	api := testbed.Start(t).Account()
	want := digest(`{"entities":["Oslo"],"metadata":{"n":9007199254740993,"team":"a"},"text":"Grüße <b>\nzwei","title":"T","uri":"/7"}`)
	for mediaType, body := range map[string]string{
		"application/json":     `{"documents":[{"_id":7,"title":"T","text":"Gr\u00fcße <b>\nzwei","entities":["Oslo"],"url":"/7","team":"a","note":null,"metadata":{ "n":9007199254740993}}]}`,
		"application/x-ndjson": "\n" + `{"id":7,"title":"T","text":"Grüße <b>\nzwei","entities":["Oslo"],"uri":"/7","team":"a","n":9007199254740993}` + "\r\n",
		"text/csv":             "\ufeffID;Title;Text;Entities;URL;Team;metadata\r\n7;T;\"Grüße <b>\nzwei\";Oslo;/7;a;\"{\"\"n\"\":9007199254740993}\"\r\n",
	} {
		c := api.Collection()
		c.Post(c.Path+"/documents", body, "Content-Type", mediaType).Want(200).Has(M{"received": 1, "changed": 1})
		c.Post(c.Path+"/documents", body, "Content-Type", mediaType).Want(200).Has(M{"changed": 0, "unchanged": 1})
		c.Get(c.Path + "/documents").Want(200).Has(M{"data.0.id": "7", "data.0.digest": want})
	}
}

func TestACSVColumnIsFilteredHoweverItsHeaderWasTyped(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Collection()
	c.Post(c.Path+"/documents", "id,text,Team\na,note,ops\nb,note,sales\n", "Content-Type", "text/csv").Want(200)
	c.Post(c.Path+"/documents", "id,text,team\nc,note,ops\n", "Content-Type", "text/csv").Want(200)
	c.Post(c.Path+"/worlds", nil).Want(201)
	c.Activate(1)
	for _, name := range []string{"team", "Team"} {
		c.Post(c.Path+"/search", M{"query": "note", "filter": M{name: "ops"}}).Want(200).Has(M{"results.*.metadata.team": []string{"ops", "ops"}})
	}
}

func TestABadUploadNamesItsFieldAndStoresNothing(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Collection()
	path := c.Path + "/documents"
	for field, second := range map[string]string{
		"documents[1].id":          `{"id":"good","text":"secret"}`,
		"documents[1].text":        `{"id":"b","content":"secret"}`,
		"documents[1].title":       `{"id":"b","text":"","title":"secret\u0000"}`,
		"documents[1].metadata":    `{"id":"b","text":"","metadata":{"secret\u0000":1}}`,
		"documents[1].uri":         `{"id":"b","text":"","uri":" Java\tScript:secret"}`,
		"documents[1].entities[0]": `{"id":"b","text":"","entities":[1]}`,
		"documents[1]":             `"secret"`,
	} {
		c.Post(path, `{"documents":[{"id":"good","text":"a"},`+second+`]}`).Want(400, "INVALID_REQUEST").Has(M{"field": field}).Lacks("secret")
	}
	for _, body := range []string{`{}`, `{"documents":[]}`, `{"documents":{}}`, `{"documents":[{"id":"a","text":"b"}`, `{"documents":[{"text":"b"}]}`} {
		c.Post(path, body).Want(400, "INVALID_REQUEST")
	}
	c.Post(path, "id,text\na,b\n,secret\n", "Content-Type", "text/csv").Want(400).Has(M{"field": "lines[3].id"}).Lacks("secret")
	c.Post(path, "{\"id\":\"a\",\"text\":\"b\"}\n{secret", "Content-Type", "application/x-ndjson").Want(400).Has(M{"field": "lines[2]"}).Lacks("secret")
	cut := "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\nhalf"
	for _, body := range []string{cut, cut + "\r\n--b\r\n"} {
		c.Post(path, body, "Content-Type", "multipart/form-data; boundary=b").Want(400, "INVALID_REQUEST")
	}
	sendFiles(t, c, map[string]string{"a.md": "a"}, map[string]string{"uri[b.md]": "/b"}).Want(400).Has(M{"field": "uri"})
	c.Post(path, "text", "Content-Type", "text/plain").Want(415)
	c.Post(path, M{"documents": []M{{"id": strings.Repeat("x", 1025), "text": ""}}}).Want(400)
	c.WithScopes("collections:read").Post(path, M{"documents": []M{{"id": "a", "text": ""}}}).Want(403, "SCOPE_REQUIRED")
	c.Get(path).Want(200).Has(M{"totalCount": 0, "data": []M{}})
	c.Get(c.Path).Has(M{"storedBytes": 0})
}

func TestFilesKeepTheirFoldersAndABrokenOneSinksNothing(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Collection()
	page := "---\ntitle: Runs\nteam: core\nyear: 2020\n---\n\n## Pausing\n\nA paused run resumes.\n"
	sendFiles(t, c, map[string]string{
		"guide/pause.md": page, "broken.docx": "not a zip", "photo.png": "\x89PNG", "empty.txt": "", "rows.csv": "id,text\nrow1,walrus\n", "Travel rules.txt": "Book early.",
	}, map[string]string{"uri[guide/pause.md]": "https://docs.example/pause", "metadata": `{"year":2024}`}).Want(200).
		Has(M{"documents.*.id": []string{"Travel rules.txt", "broken.docx", "empty.txt", "guide/pause.md", "photo.png", "row1"}, "documents.3.digest": digest(page)})
	c.Activate(c.Post(c.Path+"/worlds", nil).Want(201).Int("version"))
	c.Get(c.WorldPath(1)).Has(M{"problems.*.class": []string{"BROKEN", "EMPTY", "UNSUPPORTED_FORMAT"}, "problemCount": 3})

	found := c.Post(c.Path+"/search", M{"query": "paused", "filter": M{"team": "core"}}).Want(200).Has(M{
		"results.0.title": "Runs", "results.0.metadata.year": 2024, "results.0.evidence.url": "https://docs.example/pause#pausing",
	})
	source := c.Get(c.Path + "/sources/" + found.String("results.0.evidence.digest")).Want(200)
	if digest(string(source.Body)) != found.String("results.0.evidence.digest") {
		t.Errorf("the source does not have its digest: %q", source.Body)
	}
	other := c.Collection()
	other.Get(other.Path+"/sources/"+found.String("results.0.evidence.digest")).Want(404, "SOURCE_NOT_FOUND")
	c.Post(c.Path+"/search", M{"query": "travel"}).Want(200).Has(M{"results.0.title": "Travel rules"})
}

func TestAWorkspaceCannotOutgrowItsStorage(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	api := bed.Account()
	stores.Must(t, bed.DB.Exec("UPDATE workspaces SET max_storage_bytes = 2500").Error)
	first, second := api.Collection(), api.Collection()
	upload := func(c *testbed.Collection, id, letter string) *testbed.Reply {
		return c.Post(c.Path+"/documents", M{"documents": []M{{"id": id, "text": strings.Repeat(letter, 1000)}}})
	}
	upload(first, "a", "x").Want(200)
	first.Post(first.Path+"/worlds", nil).Want(201)
	upload(first, "a", "y").Want(200)
	upload(second, "b", "z").Want(413, "STORAGE_LIMIT_REACHED").Has(M{"limit": 2500})
	upload(first, "a", "y").Want(200)
	second.Get(second.Path + "/documents").Has(M{"totalCount": 0})

	// A draft that was replaced gives way, and so does a World that is deleted.
	first.Delete(first.Path + "/documents?id=a").Want(204)
	upload(second, "b", "z").Want(200)
	first.Post(first.Path+"/worlds", nil).Want(201)
	first.Delete(first.WorldPath(1)).Want(204)
	first.Get(first.Path).Has(M{"storedBytes": 0})
	upload(second, "c", "z").Want(200)
}
