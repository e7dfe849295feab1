package index

import (
	"cmp"
	"slices"

	"rankloop/internal/analysis"
)

const (
	maxQueryTokens = 8192
	maxCorrections = 8 // unknown words for which a near one is sought
	// extraWeight is the weight of a second reading, such as a part of an identifier.
	extraWeight = 0.4
)

// A Query is a text analysed against one index.
type Query struct {
	ix       *Index
	words    map[analysis.Term]word
	clauses  []clause // rarest first
	features []analysis.Term
	exact    exactParts
}

type word struct {
	weight float64 // how often the query says it
	extra  bool    // only as a second reading
}

// Query analyses a text. Function words count only in a query that has no others,
// and a word that the index lacks is replaced by the most common one that is a slip away.
func (ix *Index) Query(text string) *Query {
	r := ix.reader()
	defer ix.readers.Put(r)
	r.tokens = r.Append(r.tokens[:0], text, nil)
	tokens := r.tokens[:min(len(r.tokens), maxQueryTokens)]
	q := &Query{ix: ix, words: make(map[analysis.Term]word), exact: ix.exactPartsOf(counted(tokens))}
	ix.correct(r, text, tokens)
	q.features = analysis.AppendFeatures(nil, tokens, true)
	for _, t := range counted(tokens) {
		w, repeated := q.words[t.Term]
		q.words[t.Term] = word{w.weight + tokenWeight(t), t.Is(analysis.Extra) && (w.extra || !repeated)}
	}
	for term, w := range q.words {
		if regions, ok := ix.words.find(term); ok {
			documents, _ := ix.documentWords.find(term)
			q.clauses = append(q.clauses, clause{regions, documents, w.weight * idf(regions.len(), ix.info.Regions)})
		}
	}
	slices.SortFunc(q.clauses, func(a, b clause) int { return cmp.Compare(len(a.regions), len(b.regions)) })
	return q
}

// counted leaves out the function words, if there are others.
func counted(tokens []analysis.Token) []analysis.Token {
	if !slices.ContainsFunc(tokens, func(t analysis.Token) bool { return !t.Is(analysis.Stop | analysis.Extra) }) {
		return tokens
	}
	return slices.DeleteFunc(slices.Clone(tokens), func(t analysis.Token) bool { return t.Is(analysis.Stop) })
}

func tokenWeight(t analysis.Token) float64 {
	if t.Is(analysis.Extra) {
		return extraWeight
	}
	return 1
}

func (ix *Index) correct(r *reader, text string, tokens []analysis.Token) {
	known := func(spelling analysis.Term) bool {
		_, found := ix.spellings.find(spelling)
		return found
	}
	tried := 0
	for i, t := range tokens {
		if !t.Is(analysis.Plain) || t.Is(analysis.Stop) {
			continue
		}
		if _, found := ix.words.find(t.Term); found {
			continue
		}
		most := 0
		for _, near := range r.Near(text[t.Start:t.End], known) {
			if list, _ := ix.words.find(near); list.len() > most {
				tokens[i].Term, most = near, list.len()
			}
		}
		if tried++; tried == maxCorrections {
			return
		}
	}
}

// Empty reports whether analysis left nothing of the text.
func (q *Query) Empty() bool { return len(q.words) == 0 }

// Weights gives each term of the query its idf times its count. A region's lexical score is
// the sum of these, each times a saturation in 0..1.
func (q *Query) Weights() map[analysis.Term]float64 {
	weights := make(map[analysis.Term]float64, len(q.words))
	for term, w := range q.words {
		list, _ := q.ix.words.find(term)
		weights[term] = w.weight * idf(list.len(), q.ix.info.Regions)
	}
	return weights
}

// Lexical ranks regions by BM25, of the region and of its document.
func (q *Query) Lexical(scope Scope) []Match {
	return q.ix.score(q.clauses, scope)
}

// Highlights returns the ascending, disjoint byte ranges of a region's text that match the query.
// Parts of the query's words are marked only where none of its whole words is.
func (q *Query) Highlights(region *Region) [][2]int {
	r := q.ix.reader()
	defer q.ix.readers.Put(r)
	r.tokens = r.Append(r.tokens[:0], region.Text, region.Markup)
	var whole, parts [][2]int
	for _, t := range r.tokens {
		if w, ok := q.words[t.Term]; ok && w.extra {
			parts = append(parts, [2]int{int(t.Start), int(t.End)})
		} else if ok {
			whole = append(whole, [2]int{int(t.Start), int(t.End)})
		}
	}
	if whole == nil {
		whole = parts
	}
	slices.SortFunc(whole, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	merged := [][2]int{}
	for _, span := range whole {
		if last := len(merged) - 1; last >= 0 && span[0] <= merged[last][1] {
			merged[last][1] = max(merged[last][1], span[1])
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
