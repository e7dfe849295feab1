// Package inference says what an embedder and a reranker are, and how they fail.
// Its subpackages run them, in process or over HTTP.
package inference

import (
	"context"
	"math"
	"slices"
	"strings"
)

// Role says which side of a search a text is on. Models may prefix the two differently.
type Role int

// The two roles.
const (
	Query Role = iota
	Document
)

// An Embedder turns texts into unit vectors. It is safe for concurrent use.
type Embedder interface {
	// Embed returns one Embedding a text, in order. It adds the role's prefix itself.
	Embed(ctx context.Context, role Role, texts []string) ([]Embedding, error)
	// Identity describes the model that answers now. It is cheap enough to ask on every search.
	Identity(ctx context.Context) (Identity, error)
}

// A Reranker scores passages against a query. It is safe for concurrent use.
type Reranker interface {
	// Rerank returns one score a passage, in order; higher is better.
	// A passage that is too long for the model scores as its best window.
	Rerank(ctx context.Context, query string, passages []string) ([]float32, error)
	// Languages lists what the model can read.
	Languages(ctx context.Context) (Languages, error)
}

// An Embedding is the vectors of one text.
type Embedding struct {
	// Windows holds a unit vector for each model-sized stretch of the text: at least one,
	// and exactly one for a Query, whose windows come pooled.
	Windows [][]float32
	// Tokens is how many tokens the model read.
	Tokens int
}

// Pooled returns one unit vector for the whole text: the direction of its windows' mean.
func (e Embedding) Pooled() []float32 {
	if len(e.Windows) == 1 {
		return e.Windows[0]
	}
	sum := make([]float32, len(e.Windows[0]))
	for _, window := range e.Windows {
		for i, x := range window {
			sum[i] += x
		}
	}
	if !Normalize(sum) {
		return e.Windows[0] // the windows cancel out
	}
	return sum
}

// PoolQueries leaves each embedding with one vector if the role is Query, as Embed promises.
func PoolQueries(role Role, embeddings []Embedding) {
	if role != Query {
		return
	}
	for i, e := range embeddings {
		embeddings[i].Windows = [][]float32{e.Pooled()}
	}
}

// Normalize scales v to unit length. It reports false, and leaves v alone, if v is zero or not finite.
func Normalize(v []float32) bool {
	length := math.Sqrt(Dot(v, v))
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return false
	}
	for i, x := range v {
		v[i] = float32(float64(x) / length)
	}
	return true
}

// Dot is the inner product of two vectors of one length: the cosine, for unit vectors.
func Dot(a, b []float32) float64 {
	var sum float64
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}

// Languages holds lower-case ISO 639 codes, such as "en". Empty means all.
type Languages []string

// Covers reports whether the model can read a language, given as a code such as "de" or "pt-BR".
// An unknown language ("" or "und") counts as covered.
func (l Languages) Covers(code string) bool {
	base := baseLanguage(code)
	return len(l) == 0 || base == "" || base == "und" || slices.Contains(l, base)
}

// ParseLanguages reads codes as a model card or an operator writes them. "all" and "multilingual" cover everything.
func ParseLanguages(codes []string) Languages {
	var l Languages
	for _, code := range codes {
		base := baseLanguage(code)
		if base == "all" || base == "multilingual" {
			return nil
		}
		l = append(l, base)
	}
	return l
}

func baseLanguage(code string) string {
	base, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(code)), "-")
	return base
}
