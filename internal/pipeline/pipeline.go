// Package pipeline answers a query from one index: it runs the sources, fuses their ranks, reranks and gates.
package pipeline

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"rankloop/internal/index"
	"rankloop/internal/inference"
)

const (
	// MaxLimit is the most hits of one search. It is also the depth of every source, whatever the
	// limit, so that a shorter list is a prefix of a longer one.
	MaxLimit = 100
	// RerankDepth is how many of the fused candidates the reranker reads.
	RerankDepth = 20
	// seedCount is how many of the other sources' best matches the structure source starts from.
	seedCount = 5
)

// A Pipeline is one set-up that answers searches. It is a plain value, safe for concurrent use.
type Pipeline struct {
	Index    *index.Index
	Embedder inference.Embedder // the one that made the index's vectors; nil if none is configured
	Reranker inference.Reranker // nil if none is configured
	Weights  Weights
	Overlay  Overlay // nil without a tuning
}

// An Overlay raises and lowers regions in the fusion, without changing the index. Filters apply to it as to the rest.
type Overlay interface {
	// Lifts are added to their regions' fused scores. A region that no source listed becomes a candidate by a lift above 0.
	Lifts(Retrieved) []index.Match
}

// Retrieved is a query with what its sources listed. What belongs to a source that did not run is nil.
type Retrieved struct {
	Query          *index.Query
	Vector         []float32
	Lexical, Dense []index.Match
}

// Search answers a request. A model that fails costs its stage, which the result's degradations then name;
// the only error is that of a cancelled ctx. Pass inference.Patient(ctx) to wait for the models instead.
func (p Pipeline) Search(ctx context.Context, request Request, gate Gate) (Result, error) {
	s := &search{Pipeline: p, Request: request, query: p.Index.Query(request.Query)}
	s.Degradations = []string{}
	if s.query.Empty() {
		return s.Result, nil
	}
	s.scope = p.Index.Scope(MaxLimit, request.OnePerDocument, request.Filter, request.Excluded)
	s.retrieve(ctx)
	if s.Rerank {
		s.degrade("reranking", s.rerank(ctx))
	}
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return Result{}, err
	}
	s.admit(gate)
	return s.Result, nil
}

// Whole takes what a search returned, and makes a model's failure its error. It is for searches that are measured.
func Whole(found Result, err error) (Result, error) {
	return found, errors.Join(append(found.Failures, err)...)
}

// A search is the state of one request on its way through the stages.
type search struct {
	Pipeline
	Request
	Result
	query  *index.Query
	scope  index.Scope
	vector []float32 // once the dense source has run
}

func (s *search) wants(source Source) bool {
	return len(s.Sources) == 0 || slices.Contains(s.Sources, source)
}

// timed starts a clock; the function that it returns adds the time since then to total.
func timed(total *time.Duration) func() {
	start := time.Now()
	return func() { *total += time.Since(start) }
}

// retrieve runs the sources and leaves the fused candidates. Structure needs the others' best matches, so it comes last.
func (s *search) retrieve(ctx context.Context) {
	var lexical, dense []index.Match
	if s.wants(Dense) {
		var err error
		together(func() { lexical = s.lexical() }, func() { dense, err = s.dense(ctx) })
		s.degrade("dense retrieval", err)
	} else {
		lexical = s.lexical()
	}

	stop := timed(&s.Timings.Fuse)
	pool := newPool(s.Index, s.query, s.OnePerDocument)
	pool.add(lexical, func(r *Ranks) *int { return &r.Lexical })
	pool.add(dense, func(r *Ranks) *int { return &r.Dense })
	stop()
	if s.wants(Structure) {
		stop := timed(&s.Timings.Structure)
		structure := s.query.Structure(s.scope, pool.best(s.Weights, seedCount))
		pool.add(structure, func(r *Ranks) *int { return &r.Structure })
		stop()
	}
	defer timed(&s.Timings.Fuse)()
	if s.Overlay != nil {
		pool.lift(s.scope, s.Overlay.Lifts(Retrieved{s.query, s.vector, lexical, dense}))
	}
	s.Candidates = pool.candidates
	s.Weights.Fuse(s.Candidates)
}

// together runs both, and has either's panic, or fault in a mapped index, reach the caller instead of ending the process.
func together(first, second func()) {
	ended := make(chan any, 1)
	go func() {
		defer func() { ended <- recover() }()
		debug.SetPanicOnFault(true)
		first()
	}()
	defer func() {
		if cause := <-ended; cause != nil {
			panic(cause)
		}
	}()
	second()
}

func (s *search) lexical() []index.Match {
	if !s.wants(Lexical) {
		return nil
	}
	defer timed(&s.Timings.Lexical)()
	return s.query.Lexical(s.scope)
}

func (s *search) hit(c Candidate) Hit {
	return Hit{Region: s.Index.Region(c.Region), Document: s.Index.Document(s.Index.DocumentOf(c.Region)), Ranks: c.Ranks}
}

func (s *search) admit(gate Gate) {
	defer timed(&s.Timings.Gate)()
	s.Hits = make([]Hit, 0, min(s.Limit, len(s.Candidates)))
	for _, c := range s.Candidates {
		if len(s.Hits) == s.Limit {
			return
		}
		if hit := s.hit(c); gate == nil || gate(&hit) {
			hit.Highlights = s.query.Highlights(&hit.Region)
			s.Hits = append(s.Hits, hit)
		}
	}
}
