package tuning

import (
	"slices"

	"rankloop/internal/pipeline"
	"rankloop/internal/rank"
	"rankloop/internal/verdict"
)

// An Example is a reviewed query, placed in one index.
type Example struct {
	ID    int64 // the caller's
	Query string
	// Topic is equal for queries so alike that one must not be tested on the other.
	Topic string
	// Vector is from the index's embedder, or nil.
	Vector []float32
	Labels []Label

	excused map[int]bool
}

// A Label is what a reviewer said of one passage.
type Label struct {
	// Regions hold its text: several if it is long or repeated, and none if the index lacks it.
	Regions  []int
	Relevant bool
}

// Relevant lists the regions of the relevant passages, in order.
func (e *Example) Relevant() []int { return e.regions(true) }

func (e *Example) regions(relevant bool) (regions []int) {
	for _, label := range e.Labels {
		if label.Relevant == relevant {
			regions = append(regions, label.Regions...)
		}
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// Regions gives the ordinals of a search's first n hits. Its gate must have refused none.
func Regions(found pipeline.Result, n int) []int {
	return regionsOf(found.Candidates[:min(n, len(found.Hits))])
}

func regionsOf(candidates []pipeline.Candidate) []int {
	regions := make([]int, len(candidates))
	for i, c := range candidates {
		regions[i] = c.Region
	}
	return regions
}

// Score measures a search of the example's query. All the regions of one passage count once.
func (e *Example) Score(found pipeline.Result) verdict.Scores {
	g, regions := e.grader(), Regions(found, len(found.Hits))
	scores := verdict.Score(g.grades, g.counted(regions))
	g.excused = nil
	scores.Unjudged = verdict.Score(g.grades, g.counted(regions)).Unjudged
	return scores
}

// A grader has an example's labels by passage. A passage goes by its first region, or by a number below 0 if it has none.
type grader struct {
	grades    rank.Judgments[int]
	passageOf map[int]int
	excused   map[int]bool
}

func (e *Example) grader() grader {
	g := grader{rank.Judgments[int]{}, map[int]int{}, e.excused}
	for _, grade := range []int{0, 1} {
		for i, label := range e.Labels {
			if label.Relevant != (grade == 1) {
				continue
			}
			passage := -1 - i
			if len(label.Regions) > 0 {
				passage = label.Regions[0]
			}
			g.grades[passage] = grade
			for _, region := range label.Regions {
				g.passageOf[region] = passage
			}
		}
	}
	return g
}

// counted gives the passages of the regions that are not excused.
func (g grader) counted(regions []int) []int {
	passages := make([]int, 0, len(regions))
	for _, region := range regions {
		if passage, labelled := g.passageOf[region]; labelled {
			passages = append(passages, passage)
		} else if !g.excused[region] {
			passages = append(passages, region)
		}
	}
	return passages
}

// agree reports whether a review that shares so many of another's kept passages answers the same question: most, and at least two.
func agree(shared, of int) bool { return shared >= 2 && 2*shared > of }

// maxKeepers bounds how many of the reviews that kept one passage Excuse reads.
const maxKeepers = 200

// Excuse softens the bias of reviews toward the ranking that was reviewed. A passage that it did not show has no label,
// so a better ranking that finds it would be marked down. Where another review agrees with an example,
// the rest of what it kept is left out of the example's scores: it costs nothing, and earns nothing.
func Excuse(examples, others []Example) {
	keptBy := map[int][]int{}
	for i := range others {
		for _, passage := range others[i].passages() {
			keptBy[passage] = append(keptBy[passage], i)
		}
	}
	for i := range examples {
		passages, shared := examples[i].passages(), map[int]int{}
		for _, passage := range passages {
			for _, other := range keptBy[passage][:min(len(keptBy[passage]), maxKeepers)] {
				shared[other]++
			}
		}
		examples[i].excused = map[int]bool{}
		for other, n := range shared {
			if agree(n, len(passages)) {
				for _, region := range others[other].Relevant() {
					examples[i].excused[region] = true
				}
			}
		}
	}
}

// passages names the relevant passages that the index holds, each by its first region.
func (e *Example) passages() (firsts []int) {
	for _, label := range e.Labels {
		if label.Relevant && len(label.Regions) > 0 {
			firsts = append(firsts, label.Regions[0])
		}
	}
	slices.Sort(firsts)
	return slices.Compact(firsts)
}
