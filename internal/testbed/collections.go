package testbed

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// Collection calls the routes of one collection.
type Collection struct {
	*Client
	ID, Path string
}

// Documents makes one document of each id and text, in the order of the ids.
func Documents(texts map[string]string) (documents []M) {
	for _, id := range slices.Sorted(maps.Keys(texts)) {
		documents = append(documents, M{"id": id, "text": texts[id]})
	}
	return documents
}

// Collection makes an empty one, from the fields of POST /api/v1/collections less the id.
func (c *Client) Collection(fields ...M) *Collection {
	c.t.Helper()
	id := Fresh("docs")
	request := M{"id": id}
	for _, more := range fields {
		maps.Copy(request, more)
	}
	c.Post("/api/v1/collections", request).Want(http.StatusCreated)
	return &Collection{Client: c, ID: id, Path: "/api/v1/collections/" + id}
}

// Publish makes a collection in which the documents can be searched.
func (c *Client) Publish(documents []M) *Collection {
	c.t.Helper()
	return c.Collection().Publish(documents)
}

// Publish adds the documents, and returns once the World that has them can be searched.
func (c *Collection) Publish(documents []M) *Collection {
	c.t.Helper()
	return c.Activate(c.Snapshot(documents))
}

// Snapshot adds the documents, and returns the version of the candidate that has them.
func (c *Collection) Snapshot(documents []M) int {
	c.t.Helper()
	c.Post(c.Path+"/documents", M{"documents": documents}).Want(http.StatusOK)
	return c.Post(c.Path+"/worlds", nil).Want(http.StatusCreated).Int("version")
}

// Activate returns once the World can be searched.
func (c *Collection) Activate(version int) *Collection {
	c.t.Helper()
	c.Post(c.WorldPath(version)+"/activate", nil).Want(http.StatusAccepted)
	c.Settled().Has(M{"activeVersion": version, "retrievalIndex.status": "compiled"})
	return c
}

// WorldPath is one of the collection's Worlds.
func (c *Collection) WorldPath(version int) string {
	return fmt.Sprintf("%s/worlds/%d", c.Path, version)
}

// Settled returns the collection once its last accepted change has compiled or failed.
func (c *Collection) Settled() (state *Reply) {
	c.t.Helper()
	Until(c.t, "the compile ends", func() bool {
		state = c.Get(c.Path).Want(http.StatusOK)
		return state.String("status") == "completed" || state.String("status") == "failed"
	})
	return state
}
