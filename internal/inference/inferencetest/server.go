// Package inferencetest is a model service for tests: deterministic, on loopback, with faults to switch on.
//
// Use its URL as RANKLOOP_EMBEDDER or RANKLOOP_RERANKER. Its embedder is a hashed bag of words,
// and its reranker scores by the cosine of those vectors.
package inferencetest

import (
	"hash/fnv"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"rankloop/internal/inference"
)

// Dimensions is the length of the vectors.
const Dimensions = 128

// probeMark begins the text with which clients identify a model.
const probeMark = "Rankloop asks which model this is"

// A Fault spoils replies. The zero Fault is a healthy service.
type Fault struct {
	// After lets this many requests through first. Times then ends the fault after that many; 0 means never.
	// A fault with either set leaves identity probes alone, and does not count them.
	After, Times int

	Delay      time.Duration
	Status     int // answered instead of the results
	RetryAfter string

	Reversed    bool // results in reverse order, rightly numbered
	DropOne     bool // one result too few
	WrongLength bool // the last vector is too short
	Zeros       bool // the last vector is zero
	NaN         bool // the last vector or score holds a null, as servers write NaN
}

// A Server answers POST /embeddings and POST /rerank. Close it after use.
type Server struct {
	*httptest.Server

	mu       sync.Mutex
	fault    Fault
	weights  string
	texts    []string
	requests int
}

// NewServer starts a healthy service.
func NewServer() *Server {
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /embeddings", s.embed)
	mux.HandleFunc("POST /rerank", s.rerank)
	s.Server = httptest.NewServer(mux)
	return s
}

// SetFault replaces the fault.
func (s *Server) SetFault(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Swap puts another model behind the same name: each value of weights gives other vectors. The first is "".
func (s *Server) Swap(weights string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.weights = weights
}

// Texts lists what has been embedded in replies of status 200, less identity probes.
func (s *Server) Texts() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.texts)
}

// Requests counts requests of both kinds, failed ones too, less identity probes.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Vector is the unit vector that a server with the given weights has for text.
func Vector(weights, text string) []float32 {
	vector := make([]float32, Dimensions)
	vector[0] = 0.01 // a text without words needs a direction too
	for _, word := range words(text) {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(word + weights))
		vector[hash.Sum32()>>8%Dimensions]++
	}
	inference.Normalize(vector)
	return vector
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

type request struct {
	Input     []string `json:"input"`
	Query     string   `json:"query"`
	Documents []string `json:"documents"`

	fault   Fault
	weights string
}

// begin reads a request and applies the faults that replace a reply. It reports whether to go on.
func (s *Server) begin(w http.ResponseWriter, r *http.Request) (in request, ok bool) {
	if err := json.UnmarshalRead(r.Body, &in); err != nil || len(in.Input)+len(in.Documents) == 0 || slices.Contains(in.Input, "") {
		http.Error(w, "bad request", http.StatusBadRequest)
		return in, false
	}
	s.record(&in)
	select {
	case <-time.After(in.fault.Delay):
	case <-r.Context().Done():
		return in, false
	}
	if in.fault.Status == 0 {
		return in, true
	}
	if in.fault.RetryAfter != "" {
		w.Header().Set("Retry-After", in.fault.RetryAfter)
	}
	// Real services echo their input, which clients must keep out of their errors.
	http.Error(w, "cannot handle "+in.Query+strings.Join(in.Input, " "), in.fault.Status)
	return in, false
}

func (s *Server) record(in *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in.weights = s.weights
	if len(in.Input) == 1 && strings.HasPrefix(in.Input[0], probeMark) {
		if s.fault.After == 0 && s.fault.Times == 0 {
			in.fault = Fault{Delay: s.fault.Delay, Status: s.fault.Status, RetryAfter: s.fault.RetryAfter}
		}
		return
	}
	s.requests++
	if s.fault.After > 0 {
		s.fault.After--
	} else {
		in.fault = s.fault
		if s.fault.Times == 1 {
			s.fault = Fault{}
		}
		s.fault.Times = max(s.fault.Times-1, 0)
	}
	if in.fault.Status == 0 {
		s.texts = append(s.texts, in.Input...)
	}
}

type object = map[string]any

func (s *Server) embed(w http.ResponseWriter, r *http.Request) {
	in, ok := s.begin(w, r)
	if !ok {
		return
	}
	var data []object
	tokens := 0
	for i, text := range in.Input {
		data = append(data, object{"object": "embedding", "index": i, "embedding": Vector(in.weights, text)})
		tokens += len(words(text))
	}
	switch last := data[len(data)-1]; {
	case in.fault.WrongLength:
		last["embedding"] = []float32{1}
	case in.fault.Zeros:
		last["embedding"] = make([]float32, Dimensions)
	case in.fault.NaN:
		last["embedding"] = append(slices.Repeat([]any{1}, Dimensions-1), nil)
	}
	_ = json.MarshalWrite(w, object{"object": "list", "data": in.fault.arrange(data), "usage": object{"prompt_tokens": tokens, "total_tokens": tokens}})
}

func (s *Server) rerank(w http.ResponseWriter, r *http.Request) {
	in, ok := s.begin(w, r)
	if !ok {
		return
	}
	var results []object
	query := Vector(in.weights, in.Query)
	for i, document := range in.Documents {
		results = append(results, object{"index": i, "relevance_score": inference.Dot(query, Vector(in.weights, document))})
	}
	if in.fault.NaN {
		results[len(results)-1]["relevance_score"] = nil
	}
	_ = json.MarshalWrite(w, object{"results": in.fault.arrange(results)})
}

func (f Fault) arrange(results []object) []object {
	if f.Reversed {
		slices.Reverse(results)
	}
	if f.DropOne {
		return results[1:]
	}
	return results
}
