package console

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/compile"
	"rankloop/internal/fault"
	"rankloop/internal/pipeline"
	"rankloop/internal/search"
)

var sources = []pipeline.Source{pipeline.Lexical, pipeline.Dense, pipeline.Structure}

// searchRequest reads the form. Its switches are named for what they turn off, so that a bare ?query= is a whole search.
func searchRequest(v *visit) search.Request {
	request := search.Request{
		Query:          v.query.String("query", search.MaxRequestBytes),
		Limit:          new(v.query.Int("limit", 10, 1, pipeline.MaxLimit)),
		OnePerDocument: v.query.Bool("one_per_document"),
		Rerank:         new(!v.query.Bool("no_reranker")),
		Sources:        []pipeline.Source{},
	}
	if filter := strings.TrimSpace(v.query.String("filter", search.MaxRequestBytes)); filter != "" {
		request.Filter = jsontext.Value(filter)
	}
	for _, source := range sources {
		if !v.query.Bool("no_" + string(source)) {
			request.Sources = append(request.Sources, source)
		}
	}
	return request
}

func (s *console) playground(v *visit, c compile.Collection) error {
	request := searchRequest(v)
	v.data["Request"], v.data["Answer"], v.data["Refusal"] = request, nil, nil
	v.data["Adjusted"] = address{v.Request.URL}.With("query", "") != "?"
	if _, err := s.offerDatasets(v, v.recall("dataset")); err != nil {
		return err
	}
	err := v.query.Err()
	if err == nil && strings.TrimSpace(request.Query) != "" {
		v.data["Answer"], err = s.Search.Search(v.ctx, v.caller, c.ID, request)
	}
	// A refusal stands under the form, which keeps what was typed.
	if refusal, ok := fault.As(err); ok && refusal.Status != http.StatusInternalServerError {
		v.data["Refusal"] = s.Refusal(v.Context, err)
		return nil
	}
	return err
}
