package rankloop

import (
	"context"
	"net/http"
	"net/url"
)

// Collection is a set of documents to search.
type Collection struct {
	// Path is where its routes begin, for [Client.Do].
	Path   string
	client *Client
}

// Collection names a collection of the key's workspace, without calling the server.
func (c *Client) Collection(id string) *Collection {
	return &Collection{Path: "/api/v1/collections/" + url.PathEscape(id), client: c}
}

// Search searches the active World.
func (c *Collection) Search(ctx context.Context, request SearchRequest) (*SearchResponse, error) {
	return call[SearchResponse](ctx, c.client, http.MethodPost, c.Path+"/search", request)
}

// SearchRequest needs only its Query.
type SearchRequest struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitzero"`
	// Filter maps metadata keys to a value, a list of values, or a map of gte, gt, lte and lt.
	Filter         map[string]any `json:"filter,omitempty"`
	OnePerDocument bool           `json:"onePerDocument,omitzero"`
	// Sources keeps only some of "lexical", "dense" and "structure".
	Sources []string `json:"sources,omitempty"`
	// Rerank turns the reranker off when it is new(false).
	Rerank *bool         `json:"rerank,omitzero"`
	Report *SearchReport `json:"report,omitzero"`
}

// SearchReport has the server report a search to a dataset.
type SearchReport struct {
	DatasetID int64  `json:"datasetId"`
	EventID   string `json:"eventId,omitzero"`
}

// SearchResponse holds the results, and says what produced them.
type SearchResponse struct {
	World struct {
		Version        int    `json:"version"`
		ManifestDigest string `json:"manifestDigest"`
	} `json:"world"`
	Model struct {
		Slug     string `json:"slug"`
		Revision int    `json:"revision"`
	} `json:"model"`
	TuningID string         `json:"tuningId,omitzero"`
	Results  []SearchResult `json:"results"`
	// Degradations names each stage that should have run and did not.
	Degradations []string           `json:"degradations"`
	TimingsMs    map[string]float64 `json:"timingsMs"`
	// Report is set if one was asked for. Its Code says why it was refused.
	Report *struct {
		EventID string `json:"eventId,omitzero"`
		Created bool   `json:"created"`
		Code    string `json:"code,omitzero"`
	} `json:"report,omitzero"`
}

// SearchResult is one region of a document.
type SearchResult struct {
	Rank       int            `json:"rank"`
	RegionID   string         `json:"regionId"`
	DocumentID string         `json:"documentId"`
	Title      string         `json:"title"`
	Text       string         `json:"text"`
	Metadata   map[string]any `json:"metadata"`
	// Highlights are byte ranges in Text.
	Highlights [][2]int `json:"highlights"`
	// Ranks gives the region's rank at each stage, or zero where it had none.
	Ranks    map[string]int `json:"ranks"`
	Evidence Evidence       `json:"evidence"`
}

// Evidence places a result's text at bytes Start to End of the source with that Digest.
type Evidence struct {
	Digest   string   `json:"digest"`
	Start    int      `json:"start"`
	End      int      `json:"end"`
	Page     int      `json:"page,omitzero"`
	Headings []string `json:"headings"`
	URL      string   `json:"url,omitzero"`
}
