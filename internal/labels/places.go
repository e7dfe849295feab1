package labels

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"rankloop/internal/index"
	"rankloop/internal/pairs"
	"rankloop/internal/tuning"
)

const (
	// A passage that no region equals is looked for among this many of its best lexical matches.
	lookDepth = 10
	// It is found in a region if this share of the shorter one's word pairs is in the other, and at least minShared are.
	sharedShare = 0.8
	minShared   = 4
	// maxCopies is how often a text may occur before a label on it says nothing about any one place.
	maxCopies = 20
)

// Places finds regions by their text, which is how a label outlives a World and a document's name.
type Places struct {
	index  *index.Index
	places []place // by key
}

type place struct {
	key    int64
	region int
}

// Survey reads every region of an index once.
func Survey(ix *index.Index) *Places {
	p := &Places{index: ix, places: make([]place, ix.Info().Regions)}
	for region := range p.places {
		p.places[region] = place{keyOf(ix.Region(region).Text), region}
	}
	slices.SortFunc(p.places, func(a, b place) int { return cmp.Or(cmp.Compare(a.key, b.key), a.region-b.region) })
	return p
}

func keyOf(text string) int64 { return pairs.PassageKey(norm.NFC.String(text)) }

// Regions are those that have one of the passage's keys. Of several copies of a text, the one that was reported stands alone.
func (p *Places) Regions(passage Passage) (regions []int) {
	for _, key := range passage.Keys {
		var copies, reported []int
		i, _ := slices.BinarySearchFunc(p.places, key, func(a place, key int64) int { return cmp.Compare(a.key, key) })
		for ; i < len(p.places) && p.places[i].key == key; i++ {
			copies = append(copies, p.places[i].region)
		}
		if len(copies) > 1 && passage.ExternalID != "" {
			reported = slices.DeleteFunc(slices.Clone(copies), func(region int) bool {
				return p.index.Region(region).ID != passage.ExternalID && p.index.Document(p.index.DocumentOf(region)).ID != passage.ExternalID
			})
		}
		if len(reported) > 0 {
			copies = reported
		}
		if len(copies) <= maxCopies {
			regions = append(regions, copies...)
		}
	}
	return regions
}

// find gives the keys of the regions that hold a text: the same text, or else regions that it is a part of,
// that are parts of it, or that differ from it by a small edit. The text's own key is always among them.
func (p *Places) find(text string) Keys {
	if text == "" {
		return nil
	}
	keys := Keys{keyOf(text)}
	if _, same := slices.BinarySearchFunc(p.places, keys[0], func(a place, key int64) int { return cmp.Compare(a.key, key) }); same {
		return keys
	}
	wanted, document := wordPairs(text), -1
	for _, match := range p.index.Query(text).Lexical(p.index.Scope(lookDepth, false, index.Filter{}, nil)) {
		// One document has it. Others that come close, such as pages from one template, are not what was reviewed.
		if document >= 0 && p.index.DocumentOf(match.Region) != document {
			continue
		}
		found := p.index.Region(match.Region).Text
		held, shared := wordPairs(found), 0
		for pair := range held {
			if wanted[pair] {
				shared++
			}
		}
		if shared >= minShared && float64(shared) >= sharedShare*float64(min(len(held), len(wanted))) {
			keys, document = keys.with(Keys{keyOf(found)}), p.index.DocumentOf(match.Region)
		}
	}
	return keys
}

// wordPairs is the set of neighbouring words. In a script without spaces each character counts as a word.
func wordPairs(text string) map[[2]string]bool {
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		if strings.ContainsFunc(word, func(r rune) bool {
			return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		}) {
			words = append(words, strings.Split(word, "")...)
		} else {
			words = append(words, word)
		}
	}
	set := make(map[[2]string]bool, len(words))
	for i := 1; i < len(words); i++ {
		set[[2]string{words[i-1], words[i]}] = true
	}
	return set
}

// Examples gathers pairs by query, in the order of each query's first pair. A label whose text the index lacks has no regions.
func (p *Places) Examples(all []Pair) (examples []tuning.Example) {
	byQuery := map[int64]int{}
	for _, pair := range all {
		key := pairs.QueryKey(pair.Query)
		if _, known := byQuery[key]; !known {
			byQuery[key] = len(examples)
			examples = append(examples, tuning.Example{ID: pair.ID, Query: pair.Query, Topic: pairs.Topic(pair.Query), Vector: pair.Vector})
		}
		example := &examples[byQuery[key]]
		example.Labels = append(example.Labels,
			tuning.Label{Regions: p.Regions(pair.Positive), Relevant: true}, tuning.Label{Regions: p.Regions(pair.Negative)})
	}
	return examples
}

// Place looks for a pair's passages, adds what it finds to the stored pair, and reports whether that changed it.
func (p *Places) Place(stored *Pair, pair pairs.Pair) bool {
	was := *stored
	stored.ID, stored.Query = pair.ID, pair.Anchor
	stored.Positive = Passage{was.Positive.Keys.with(p.find(pair.Positive)), pair.PositiveExternalID}
	stored.Negative = Passage{was.Negative.Keys.with(p.find(pair.NegativeText())), pair.NegativeExternalID}
	stored.Matched = len(p.Regions(stored.Positive)) > 0
	return stored.Matched != was.Matched || len(stored.Positive.Keys) != len(was.Positive.Keys) || len(stored.Negative.Keys) != len(was.Negative.Keys)
}
