package search

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/compile"
	"rankloop/internal/pipeline"
)

// Answer is a search's results, and what produced them.
type Answer struct {
	World    compile.WorldName `json:"world"`
	Model    Model             `json:"model"`
	TuningID *string           `json:"tuningId"`
	Results  []Result          `json:"results"`
	// Degradations name each stage that should have run and did not.
	Degradations []string           `json:"degradations"`
	TimingsMs    map[string]float64 `json:"timingsMs"`
	Report       *Report            `json:"report,omitzero"`
}

// Model is the revision that the collection is pinned to.
type Model struct {
	Slug     string `json:"slug"`
	Revision int    `json:"revision"`
}

// Result is one region.
type Result struct {
	Rank       int            `json:"rank"`
	RegionID   string         `json:"regionId"`
	DocumentID string         `json:"documentId"`
	Title      string         `json:"title"`
	Text       string         `json:"text"`
	Metadata   jsontext.Value `json:"metadata"`
	// Highlights are byte ranges in Text.
	Highlights [][2]int `json:"highlights"`
	Ranks      Ranks    `json:"ranks"`
	Evidence   Evidence `json:"evidence"`
}

// Ranks are a region's places in each stage's list; nil where it had none.
type Ranks struct {
	Lexical   *int `json:"lexical"`
	Dense     *int `json:"dense"`
	Structure *int `json:"structure"`
	Fused     *int `json:"fused"`
	Reranker  *int `json:"reranker"`
}

// Evidence says that a result's text is the bytes Start..End of the source with that Digest.
type Evidence struct {
	Digest   string   `json:"digest"`
	Start    int      `json:"start"`
	End      int      `json:"end"`
	Page     *int     `json:"page"`
	Headings []string `json:"headings"`
	URL      *string  `json:"url"`
}

func newAnswer(pointer compile.Pointer, found pipeline.Result, total time.Duration) *Answer {
	answer := &Answer{
		World: pointer.World, Model: Model{Slug: pointer.Revision.Slug, Revision: pointer.Revision.Revision}, TuningID: pointer.TuningID,
		Results: make([]Result, len(found.Hits)), Degradations: found.Degradations, TimingsMs: map[string]float64{},
	}
	for i, hit := range found.Hits {
		answer.Results[i] = newResult(i+1, hit)
	}
	t := found.Timings
	for stage, took := range map[string]time.Duration{
		"lexical": t.Lexical, "embed": t.Embed, "dense": t.Dense, "structure": t.Structure, "fuse": t.Fuse, "rerank": t.Rerank, "gate": t.Gate, "total": total,
	} {
		if took > 0 {
			answer.TimingsMs[stage] = float64(took.Microseconds()) / 1000
		}
	}
	return answer
}

func newResult(rank int, hit pipeline.Hit) Result {
	region, document, ranks := hit.Region, hit.Document, hit.Ranks
	result := Result{
		Rank: rank, RegionID: region.ID, DocumentID: document.ID, Title: document.Title, Text: region.Text,
		Metadata: jsontext.Value(document.Metadata), Highlights: hit.Highlights,
		Ranks: Ranks{orNull(ranks.Lexical), orNull(ranks.Dense), orNull(ranks.Structure), orNull(ranks.Fused), orNull(ranks.Reranker)},
		Evidence: Evidence{
			Digest: document.Digest, Start: region.Start, End: region.End, Page: orNull(region.Page), Headings: region.Headings,
			URL: orNull(link(document.URI, region.Anchor, region.Page)),
		},
	}
	if len(result.Metadata) == 0 {
		result.Metadata = jsontext.Value("{}")
	}
	return result
}

// link points into a document. An address with a fragment of its own, such as a route of a one-page site, stays as it is.
func link(uri, anchor string, page int) string {
	switch {
	case uri == "" || strings.Contains(uri, "#"):
		return uri
	case page > 0:
		return uri + "#page=" + strconv.Itoa(page)
	}
	return uri + (&url.URL{Fragment: anchor}).String()
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
