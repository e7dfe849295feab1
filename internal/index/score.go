package index

import (
	"math"
	"slices"
)

// A Match is a region with one source's score. Scores of different sources do not compare.
type Match struct {
	Region int
	Score  float64
}

// A clause adds weight × impact to each region of its list, and to the matching regions of each document of its list.
type clause struct {
	regions, documents postings
	weight             float64
}

// Scores are summed as integers, so that every machine and every order of clauses gives the same ranking.
// The largest query, maxQueryTokens words of the highest idf, still fits 32 bits.
const (
	weightScale = 64
	scoreScale  = weightScale * maxImpact
)

// An accumulator holds the running score of every region and document. It is all zero between searches.
type accumulator struct{ regions, documents []uint32 }

func accumulate(scores []uint32, list postings, weight uint32) {
	for ; len(list) >= 4; list = list[4:] {
		p := le.Uint32(list)
		if i := int(p >> 8); i < len(scores) {
			scores[i] += (p & 0xff) * weight
		}
	}
}

// score ranks the regions that a clause names, one term at a time. Clauses should come rarest first.
func (ix *Index) score(clauses []clause, scope Scope) []Match {
	a, _ := ix.accumulators.Get().(*accumulator)
	for _, c := range clauses {
		weight := max(1, uint32(math.Round(c.weight*weightScale)))
		accumulate(a.regions, c.regions, weight)
		accumulate(a.documents, c.documents, weight)
	}

	// Documents go first, each with all its regions. What is left then scores by itself alone,
	// and mostly falls below the list's floor without a look at its document.
	best := ix.newCollector(scope)
	for _, c := range clauses {
		for i := range c.documents.len() {
			ix.collectDocument(a, best, c.documents.at(i)>>8)
		}
	}
	for _, c := range clauses {
		for list := c.regions; len(list) >= 4; list = list[4:] {
			if i := int(le.Uint32(list) >> 8); i < len(a.regions) {
				if score := a.regions[i]; score >= best.floor {
					best.offer(i, score)
				}
				a.regions[i] = 0
			}
		}
	}
	ix.accumulators.Put(a)
	return best.matches(func(score uint32) float64 { return float64(score) / scoreScale })
}

func (ix *Index) collectDocument(a *accumulator, best *collector, document int) {
	if document >= len(a.documents) || a.documents[document] == 0 {
		return
	}
	shared := a.documents[document]
	a.documents[document] = 0
	first, end := ix.regionsOf(document, document+1)
	for region := first; region < end; region++ {
		if a.regions[region] != 0 {
			a.regions[region] += shared
			best.drain(a.regions, region)
		}
	}
}

// A collector keeps the best regions that a scope admits. Ties go to the lower ordinal.
type collector struct {
	ix    *Index
	scope Scope
	floor uint32   // lower scores cannot enter; at least 1
	kept  []uint64 // complemented score, then region: ascending is best first

	documents []int // of kept
	seen      map[int]struct{}
}

func (ix *Index) newCollector(scope Scope) *collector {
	return &collector{ix: ix, scope: scope, floor: 1, kept: make([]uint64, 0, 2*scope.Depth)}
}

func (c *collector) drain(scores []uint32, region int) {
	if scores[region] >= c.floor {
		c.offer(region, scores[region])
	}
	scores[region] = 0
}

func (c *collector) offer(region int, score uint32) {
	if c.scope.documents != nil && !c.scope.Admits(c.ix.DocumentOf(region)) {
		return
	}
	c.kept = append(c.kept, uint64(^score)<<32|uint64(region))
	if len(c.kept) >= 2*c.scope.Depth {
		c.cut()
	}
}

func (c *collector) cut() {
	slices.Sort(c.kept)
	if c.scope.OnePerDocument && c.ix.info.Documents < c.ix.info.Regions {
		c.dropRepeats()
	}
	if depth := c.scope.Depth; depth > 0 && len(c.kept) >= depth {
		c.kept = c.kept[:depth]
		c.floor = ^uint32(c.kept[depth-1] >> 32)
	}
}

// dropRepeats leaves the first region of each document.
func (c *collector) dropRepeats() {
	// Looking all documents up first lets their cache misses overlap.
	c.documents = c.documents[:0]
	for _, entry := range c.kept {
		c.documents = append(c.documents, c.ix.DocumentOf(int(uint32(entry))))
	}
	if c.seen == nil {
		c.seen = make(map[int]struct{}, len(c.kept))
	}
	clear(c.seen)
	for i, document := range c.documents {
		if len(c.seen) == c.scope.Depth {
			break
		}
		c.kept[len(c.seen)] = c.kept[i] // stays only if the document is new
		c.seen[document] = struct{}{}
	}
	c.kept = c.kept[:len(c.seen)]
}

func (c *collector) matches(unscale func(uint32) float64) []Match {
	c.cut()
	matches := make([]Match, len(c.kept))
	for i, entry := range c.kept {
		matches[i] = Match{int(uint32(entry)), unscale(^uint32(entry >> 32))}
	}
	return matches
}
