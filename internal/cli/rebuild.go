package cli

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"

	rankloop "rankloop/clients/go"
)

type rebuildCommand struct{ inCollection }

func (*rebuildCommand) Help() string {
	return `It changes nothing if the index is whole.

Examples:

    rankloop rebuild -c handbook`
}

type rebuilt struct {
	AlreadyCompiled bool           `json:"alreadyCompiled"`
	RetrievalIndex  retrievalIndex `json:"retrievalIndex"`
}

func (c *rebuildCommand) Run(ctx context.Context, s *session) error {
	collection, err := c.collection(ctx, s)
	if err != nil {
		return err
	}
	answer, err := call[reply[rebuilt]](ctx, s, http.MethodPost, collection.Path+"/retrieval-index", nil)
	var refused rebuilt
	if json.Unmarshal(refusal(err).Body, &refused) == nil && refused.RetrievalIndex.ErrorClass == "STILL_COMPILING" {
		if err := s.awaitIndex(ctx, collection); err != nil {
			return err
		}
		answer, err = call[reply[rebuilt]](ctx, s, http.MethodPost, collection.Path+"/retrieval-index", nil)
		answer.v.AlreadyCompiled = false
	} else if refused.RetrievalIndex.ErrorClass != "" {
		return refused.RetrievalIndex.failure()
	}
	switch {
	case err != nil:
		return err
	case answer.v.AlreadyCompiled:
		return s.show(answer, "The index is whole already.")
	}
	return s.show(answer, "The index is compiled.")
}

// awaitIndex follows the compile of the active World's index.
func (s *session) awaitIndex(ctx context.Context, collection *rankloop.Collection) error {
	state, err := call[collectionEntry](ctx, s, http.MethodGet, collection.Path, nil)
	if err != nil {
		return err
	}
	w, err := s.awaitWorld(ctx, worldPath(collection, state.ActiveVersion))
	if err == nil && w.v.RetrievalIndex.Status == "failed" {
		return w.v.RetrievalIndex.failure()
	}
	return err
}
