package feedback

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/unicode/norm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/pairs"
	"rankloop/internal/wire"
	"rankloop/models"
)

const (
	maxModelBytes      = 256
	maxExternalIDBytes = 128
	maxTitleBytes      = 512
	maxSourceURIBytes  = 2048
	maxEventIDBytes    = 128
	maxTargetBytes     = 256
)

// Lengths are checked apart, as a counted repetition makes a slow pattern.
var (
	eventIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:-]*$`)
	targetPattern  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/-]*$`)
)

// NewEvent is a search as it is reported.
type NewEvent struct {
	EventID  wire.Field[string]      `json:"event_id"`
	Model    wire.Field[string]      `json:"model"`
	Query    wire.Field[string]      `json:"query"`
	Results  wire.Field[[]NewResult] `json:"results"`
	Metadata wire.Field[NewMetadata] `json:"metadata"`
}

// NewMetadata is what a report may add about the search.
type NewMetadata struct {
	OccurredAt    wire.Field[string] `json:"occurred_at"`
	ModelRevision wire.Field[int64]  `json:"model_revision"`
	SearchTarget  wire.Field[string] `json:"search_target"`
}

// NewResult is a result as it is reported.
type NewResult struct {
	Rank     wire.Field[int]                `json:"rank"`
	Text     wire.Field[string]             `json:"text"`
	Metadata wire.Field[*NewResultMetadata] `json:"metadata"`
}

// NewResultMetadata is what a report may add about a result.
type NewResultMetadata struct {
	Score      wire.Field[float64] `json:"score"`
	ExternalID wire.Field[string]  `json:"external_id"`
	Title      wire.Field[string]  `json:"title"`
	SourceURI  wire.Field[string]  `json:"source_uri"`
}

// Result is a result as it is stored. Equal results have equal JSON, by which a replay is known.
type Result struct {
	Rank     int            `json:"rank"`
	Text     string         `json:"text"`
	Metadata ResultMetadata `json:"metadata,omitzero"`
}

// ResultMetadata holds just the members that were reported.
type ResultMetadata struct {
	Score      *float64 `json:"score,omitzero"`
	ExternalID *string  `json:"external_id,omitzero"`
	Title      *string  `json:"title,omitzero"`
	SourceURI  *string  `json:"source_uri,omitzero"`
}

// check makes the row of an event, less what only storing it decides. A ModelRevision of zero is an omitted one.
// Faults of single fields go to problems; the refusal is for a fault of the whole.
func (n *NewEvent) check(problems *fault.Problems, at fault.Loc) (row models.Event, refusal *fault.Error) {
	if loc := at.At("event_id"); n.EventID.Required(problems, loc) {
		row.EventID = n.EventID.Value
		CheckEventID(problems, loc, row.EventID)
	}
	if loc := at.At("model"); n.Model.Required(problems, loc) {
		row.Model = n.Model.Value
		problems.Text(loc, row.Model, maxModelBytes)
		if base, ok := catalog.BaseModel(row.Model); ok {
			row.Model = base.Slug
		}
	}
	if loc := at.At("query"); n.Query.Required(problems, loc) {
		row.Query = pairs.CleanText(problems, loc, n.Query.Value, pairs.MaxQueryBytes)
	}
	if loc := at.At("metadata"); n.Metadata.Optional(problems, loc) {
		n.Metadata.Value.check(problems, loc, &row)
	}
	loc, reported := at.At("results"), n.Results.Value
	if !n.Results.Required(problems, loc) {
		return row, nil
	}
	if len(reported) == 0 || len(reported) > MaxResults {
		problems.Add(loc, "list_length", "Must have 1 to 20 items.")
		return row, nil
	}
	results := make([]Result, len(reported))
	row.QueryKey, row.TextBytes = pairs.QueryKey(row.Query), int64(len(row.Query))
	for i := range reported {
		// Spelling out each field's place costs as much as checking it, so it is done only for a faulty result.
		var faults fault.Problems
		if results[i] = reported[i].check(&faults, nil); faults != nil {
			reported[i].check(problems, loc.At(i))
		}
		row.TextBytes += int64(len(results[i].Text))
		if results[i].Rank != i+1 {
			refusal = ErrInvalid.Saying("The results' ranks must be exactly 1 to n, in that order.")
		}
	}
	if row.TextBytes > MaxEventBytes {
		return row, ErrTooLarge.With("limit", MaxEventBytes)
	}
	row.Results, _ = json.Marshal(results) // fails only for text that is among the problems
	return row, refusal
}

// CheckEventID requires an id that an event can have.
func CheckEventID(problems *fault.Problems, loc fault.Loc, id string) {
	if len(id) > maxEventIDBytes || !eventIDPattern.MatchString(id) {
		problems.Add(loc, "string_pattern_mismatch", "Must match ^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$.")
	}
}

func (m *NewMetadata) check(problems *fault.Problems, at fault.Loc, row *models.Event) {
	if loc := at.At("occurred_at"); m.OccurredAt.Optional(problems, loc) {
		row.OccurredAt = new(wire.Time(problems, loc, m.OccurredAt.Value))
	}
	if loc := at.At("model_revision"); m.ModelRevision.Optional(problems, loc) {
		if row.ModelRevision = m.ModelRevision.Value; row.ModelRevision < 1 {
			problems.Add(loc, "out_of_range", "Must be at least 1.")
		}
	}
	if loc := at.At("search_target"); m.SearchTarget.Optional(problems, loc) {
		row.SearchTarget = m.SearchTarget.Value
		if len(row.SearchTarget) > maxTargetBytes || !targetPattern.MatchString(row.SearchTarget) || strings.Contains(row.SearchTarget, "://") {
			problems.Add(loc, "string_pattern_mismatch", "Must match ^[A-Za-z0-9][A-Za-z0-9._:/-]{0,255}$, without ://.")
		}
	}
}

func (n *NewResult) check(problems *fault.Problems, at fault.Loc) (result Result) {
	if n.Rank.Required(problems, at.At("rank")) {
		result.Rank = n.Rank.Value
	}
	if loc := at.At("text"); n.Text.Required(problems, loc) {
		result.Text = pairs.CleanText(problems, loc, n.Text.Value, pairs.MaxPassageBytes)
	}
	if loc := at.At("metadata"); n.Metadata.Optional(problems, loc) {
		result.Metadata = n.Metadata.Value.check(problems, loc)
	}
	return result
}

func (m *NewResultMetadata) check(problems *fault.Problems, at fault.Loc) (metadata ResultMetadata) {
	if m.Score.Optional(problems, at.At("score")) {
		metadata.Score = new(m.Score.Value + 0) // which turns -0 into 0
	}
	if loc := at.At("external_id"); m.ExternalID.Optional(problems, loc) {
		metadata.ExternalID = &m.ExternalID.Value // not normalised: it must go on naming its document
		problems.Storable(loc, m.ExternalID.Value, maxExternalIDBytes)
	}
	if loc := at.At("title"); m.Title.Optional(problems, loc) {
		metadata.Title = new(norm.NFC.String(m.Title.Value))
		problems.Storable(loc, *metadata.Title, maxTitleBytes)
	}
	if loc := at.At("source_uri"); m.SourceURI.Optional(problems, loc) {
		metadata.SourceURI = &m.SourceURI.Value
		if !plainHTTPS(m.SourceURI.Value) {
			problems.Add(loc, "url", "Must be an https address of at most 2,048 bytes, with no user info, query string or fragment.")
		}
	}
	return metadata
}

func plainHTTPS(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && len(address) <= maxSourceURIBytes && parsed.Scheme == "https" && parsed.Hostname() != "" &&
		parsed.User == nil && !strings.ContainsAny(address, "?# \\\x00")
}

// Describing is the metadata of a result that Rankloop itself found, less whatever an event cannot hold.
func Describing(externalID, title, uri string) *NewResultMetadata {
	metadata := &NewResultMetadata{}
	if len(externalID) <= maxExternalIDBytes {
		metadata.ExternalID = wire.Some(externalID)
	}
	if title != "" && len(norm.NFC.String(title)) <= maxTitleBytes {
		metadata.Title = wire.Some(title)
	}
	if page, _, _ := strings.Cut(uri, "#"); plainHTTPS(page) {
		metadata.SourceURI = wire.Some(page)
	}
	return metadata
}
