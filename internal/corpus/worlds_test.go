package corpus_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func TestCollectionsAreMadeAndListed(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	api, path := bed.Account(), "/api/v1/collections"
	api.Post(path, M{"id": "b", "language": "pt-BR"}).Want(201).Has(M{
		"language": "pt", "project": api.Project, "model.slug": "default", "activeVersion": nil, "retrievalIndex.status": "missing",
	})
	api.Post(path, M{"id": "a"}).Want(201)
	api.Post(path, M{"id": "a"}).Want(409, "COLLECTION_EXISTS")
	api.Post(path, M{"id": "A b"}).Want(400, "INVALID_REQUEST").Has(M{"field": "id"})
	api.Post(path, M{"id": "c", "model": "absent"}).Want(404, "MODEL_NOT_FOUND")
	api.Get(path + "?limit=1").Want(200).Has(M{"data.*.id": []string{"a"}, "nextCursor": "a", "totalCount": 2})
	api.Get(path + "?limit=1&cursor=a").Want(200).Has(M{"data.*.id": []string{"b"}, "nextCursor": nil})
	bed.Account().Post(path, M{"id": "a"}).Want(201)
}

func TestTwoSyncsCannotMix(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Collection()
	worlds := c.Path + "/worlds"
	mine := M{"label": "abc123", "manifest": []M{{"id": "a.md", "digest": digest("mine")}, {"id": "b.md", "digest": digest("b"), "uri": "/new"}}}
	c.Post(worlds, mine).Want(409, "DOCUMENTS_MISSING").Has(M{"missing": []string{"a.md", "b.md"}})
	sendFiles(t, c, map[string]string{"a.md": "mine", "b.md": "b"}, map[string]string{"uri": "/old"}).Want(200)
	sendFiles(t, c, map[string]string{"a.md": "theirs", "c.md": "c"}, nil).Want(200)

	made := c.Post(worlds, mine).Want(201).Has(M{"version": 1, "status": "candidate", "label": "abc123", "documents": 2})
	c.Get(c.Path + "/documents?version=1").Has(M{"data.*.digest": []string{digest("mine"), digest("b")}, "data.*.uri": []string{"/old", "/new"}})
	made.Has(M{"manifestDigest": digest("a.md\x00" + digest("mine") + "\x00/old\x00\x00b.md\x00" + digest("b") + "\x00/new\x00\x00")})
	c.Post(worlds, mine).Want(200).Has(M{"version": 1})
	c.Post(worlds, nil).Want(200).Has(M{"version": 1})

	theirs := M{"manifest": []M{{"id": "c.md", "digest": digest("c")}, {"id": "a.md", "digest": digest("theirs")}}}
	c.Post(worlds, theirs).Want(201).Has(M{"changes": M{"added": 1, "changed": 1, "removed": 1}})
	c.Get(c.WorldPath(2) + "/changes").Want(200).Has(M{"from": 1, "added": []string{"c.md"}, "changed": []string{"a.md"}, "removed": []string{"b.md"}})
	c.Post(worlds, M{"manifest": []M{{"id": "a.md", "digest": "md5:0"}}}).Want(400).Has(M{"field": "manifest[0].digest"})

	// A content that no World took is kept for a while, and then let go.
	sendFiles(t, c, map[string]string{"d.md": "d"}, nil).Want(200)
	c.Delete(c.Path + "/documents?id=d.md").Want(204)
	c.Delete(c.Path+"/documents?id=d.md").Want(404, "DOCUMENT_NOT_FOUND")
	for _, want := range []int{0, 1} {
		if n, err := bed.Corpus.Tidy(t.Context()); err != nil || n != want {
			t.Fatalf("%d contents went, want %d: %v", n, want, err)
		}
		stores.Must(t, bed.DB.Exec("UPDATE collections SET displaced_at = now() - interval '2 hours'").Error)
	}
	c.Post(worlds, mine).Want(201)
}

func TestEveryWorldStaysWhatItWas(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Collection()
	random := rand.New(rand.NewPCG(3, 4))
	ids := []string{"a", "B", "a/b", "a b", "é", "z", "10", "9"}
	draft, worlds, newest := map[string]string{}, map[int]map[string]string{}, 0
	for range 120 {
		id, text := ids[random.IntN(len(ids))], fmt.Sprint("text ", random.IntN(3))
		switch old := 1 + random.IntN(newest+1); random.IntN(7) {
		case 0, 1:
			status := 201
			if newest > 0 && maps.Equal(draft, worlds[newest]) {
				status = 200
			}
			newest = c.Post(c.Path+"/worlds", nil).Want(status).Int("version")
			worlds[newest] = maps.Clone(draft)
		case 2:
			if worlds[old] != nil && old != newest {
				c.Delete(c.WorldPath(old)).Want(204)
				delete(worlds, old)
			}
		case 3:
			if draft[id] != "" && id != "a b" {
				c.Delete(c.Path + "/documents?id=" + id).Want(204)
				delete(draft, id)
			}
		default:
			c.Post(c.Path+"/documents", M{"documents": []M{{"id": id, "text": text}}}).Want(200)
			draft[id] = digest(`{"text":"` + text + `"}`)
		}
	}
	for version, want := range worlds {
		var got []string
		listed := map[string]string{}
		for cursor := ""; cursor != "<nil>"; {
			page := c.Get(fmt.Sprintf("%s/documents?version=%d&limit=3&cursor=%s", c.Path, version, cursor)).Want(200)
			var body struct {
				Data []map[string]string `json:"data"`
			}
			page.Into(&body)
			for _, d := range body.Data {
				got, listed[d["id"]] = append(got, d["id"]), d["digest"]
			}
			cursor = page.String("nextCursor")
		}
		if !maps.Equal(listed, want) || !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
			t.Errorf("World %d holds %v, want %v", version, listed, want)
		}
	}
	var stored int
	stores.Must(t, bed.DB.Raw(`SELECT (SELECT sum(octet_length(body) + octet_length(document_id)) FROM contents) +
		(SELECT sum(octet_length(document_id)) FROM world_entries)`).Scan(&stored).Error)
	c.Get(c.Path).Has(M{"storedBytes": stored})
}
