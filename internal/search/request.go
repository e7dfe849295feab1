package search

import (
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/fault"
	"rankloop/internal/index"
	"rankloop/internal/pipeline"
)

const (
	// MaxRequestBytes leaves room for a filter that lists some thousands of values.
	MaxRequestBytes = 256 << 10
	maxQueryBytes   = 8192
	defaultLimit    = 10
)

// Request is one search.
type Request struct {
	Query          string            `json:"query"`
	Limit          *int              `json:"limit"`
	Filter         jsontext.Value    `json:"filter"`
	OnePerDocument bool              `json:"onePerDocument"`
	Sources        []pipeline.Source `json:"sources"`
	Rerank         *bool             `json:"rerank"`
	Report         *ReportRequest    `json:"report"`
}

// ReportRequest asks that a search is also reported as an event.
type ReportRequest struct {
	DatasetID int64 `json:"datasetId"`
	// EventID is made up if empty.
	EventID string `json:"eventId"`
}

func (r Request) check() (pipeline.Request, error) {
	checked := pipeline.Request{
		Query: r.Query, Limit: defaultLimit, OnePerDocument: r.OnePerDocument, Sources: r.Sources, Rerank: r.Rerank == nil || *r.Rerank,
	}
	var problems fault.Problems
	problems.Text(fault.Body("query"), r.Query, maxQueryBytes)
	if r.Limit != nil {
		checked.Limit = *r.Limit
		problems.Range(fault.Body("limit"), int64(*r.Limit), 1, pipeline.MaxLimit)
	}
	if r.Sources != nil && len(r.Sources) == 0 {
		problems.Add(fault.Body("sources"), "too_short", "Must name at least one source.")
	}
	for i, source := range r.Sources {
		fault.OneOf(&problems, fault.Body("sources", i), source, pipeline.Lexical, pipeline.Dense, pipeline.Structure)
	}
	var err error
	if checked.Filter, err = index.ParseFilter(r.Filter); err != nil {
		problems.Add(fault.Body("filter"), "filter", "It "+err.Error()+".")
	}
	return checked, problems.Err()
}
