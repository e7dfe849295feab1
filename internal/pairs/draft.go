package pairs

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"rankloop/internal/fault"
)

// Draft is a pair to be written. Its texts are NFC and within their limits.
type Draft struct {
	Anchor             string
	Positive, Negative Passage
	Tags               []string
	SourceKind         string
	EventID            string
}

// Passage is a draft's positive or negative. The zero value is no passage.
type Passage struct {
	Text       string
	ExternalID string
	// Rank is zero unless it was a ranked result.
	Rank int
}

func (p Passage) conflict(refusal *fault.Error) *fault.Error {
	if p.Rank == 0 {
		return refusal
	}
	return refusal.With("rank", p.Rank)
}

// keyed is a draft with the keys of its texts.
type keyed struct {
	Draft
	query, positive, negative int64
}

func (d Draft) keyed() keyed {
	return keyed{d, QueryKey(d.Anchor), PassageKey(d.Positive.Text), PassageKey(d.Negative.Text)}
}

// contradiction refuses drafts, made at one time, that would leave a passage with both labels.
func contradiction(labels Labels, drafts []keyed) *fault.Error {
	for _, d := range drafts {
		if labels.Positive(d.query, d.negative) ||
			slices.ContainsFunc(drafts, func(other keyed) bool { return other.query == d.query && other.positive == d.negative }) {
			return d.Negative.conflict(ErrLabelConflict)
		}
	}
	for _, d := range drafts {
		if labels.Negative(d.query, d.positive) {
			return d.Positive.conflict(ErrPositiveConflict)
		}
	}
	return nil
}

// CleanText brings a query or a passage to NFC, and records what is then wrong with it.
func CleanText(problems *fault.Problems, loc fault.Loc, text string, maxBytes int) string {
	text = compose(text)
	problems.Text(loc, text, maxBytes)
	return text
}

func cleanTag(tag string) string { return norm.NFC.String(strings.TrimSpace(tag)) }

func cleanTags(problems *fault.Problems, loc fault.Loc, tags []string) []string {
	if len(tags) > MaxTags {
		problems.Add(loc, "too_long", "Must have at most 20 items.")
		return nil
	}
	cleaned := []string{}
	for i, tag := range tags {
		tag = cleanTag(tag)
		problems.Text(loc.At(i), tag, maxTagBytes)
		cleaned = withTags(cleaned, tag)
	}
	return cleaned
}

// withTags adds those that are new, and leaves held as it was.
func withTags(held []string, tags ...string) []string {
	for _, tag := range tags {
		if !slices.Contains(held, tag) {
			held = append(slices.Clip(held), tag)
		}
	}
	return held
}
