package pipeline

import (
	"time"

	"rankloop/internal/index"
)

// A Source is one way of finding regions.
type Source string

// The sources, by their names in the API.
const (
	Lexical   Source = "lexical"
	Dense     Source = "dense"
	Structure Source = "structure"
)

// A Request is one search. Turning a stage off is no degradation.
type Request struct {
	Query          string
	Limit          int // 1..MaxLimit
	Filter         index.Filter
	Excluded       []string // ids of documents that no source may return
	OnePerDocument bool
	Sources        []Source // none means all
	Rerank         bool
}

// A Gate decides whether a hit may be shown. It sees the hits in their final order, before they have highlights,
// until it has admitted Limit of them. A nil Gate admits all.
type Gate func(*Hit) bool

// A Hit is a region with its evidence. It holds no reference to the index's bytes.
type Hit struct {
	Region     index.Region
	Document   index.Document
	Highlights [][2]int // byte ranges of Region.Text; never nil
	Ranks      Ranks
}

// A Result is the answer to a Request.
type Result struct {
	Hits []Hit
	// Candidates are all that the sources listed, in the final order, before the gate.
	Candidates []Candidate
	// Degradations name each stage that should have run and did not, in words safe for a tenant. Never nil.
	Degradations []string
	// Failures are the model errors behind the degradations, for the operator's log.
	Failures []error
	Timings  Timings
}

// Timings say how long each stage took; 0 if it did not run. Lexical overlaps Embed.
type Timings struct {
	Lexical, Embed, Dense, Structure, Fuse, Rerank, Gate time.Duration
}
