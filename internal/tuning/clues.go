package tuning

import (
	"math"
	"slices"

	"rankloop/internal/pipeline"
)

const (
	// An example's say falls by a factor of e for each 1/sharpness that it is less alike than the nearest one.
	sharpness = 30
	// Examples within contest of the nearest one contend with it. Their answers count that much less as rivals,
	// since a query that lies between two reviewed topics is not on a new one.
	contest = 0.1
	// The labels of a repeated query hold whatever the settings: what was kept gains
	// a first place in every source, and what was rejected loses half of one.
	repeatLift, repeatPress = 1, -0.5
)

// A clue is what the examples near a query say of one region, whatever the settings.
type clue struct {
	region int
	// words is the highest likeness by words of an example that the region answers.
	words float64
	// lead is that of the nearest such example, and say is 1 if no example at all is nearer.
	lead, say float64
	// kept and rejected are the labels of the very same query.
	kept, rejected bool
}

func (c *clue) lift(s Settings) float64 {
	// The cube leaves little to a word or two in common.
	lift := s.Words*c.words*c.words*c.words + s.Lead*c.say*max(c.lead-s.Margin, 0)
	switch {
	case c.kept:
		return lift + repeatLift
	case c.rejected:
		return repeatPress
	}
	return lift
}

// clues has one for each region that the query's neighbours labelled.
func (v view) clues(found pipeline.Retrieved) []clue {
	near := v.neighbourhood(found)
	clues, places := make([]clue, 0, 2*len(near.examples)), make(map[int]int, 2*len(near.examples))
	clueOf := func(region int) *clue {
		place, ok := places[region]
		if !ok {
			place = len(clues)
			places[region], clues = place, append(clues, clue{region: region})
		}
		return &clues[place]
	}
	for _, n := range near.examples {
		lead, say := near.lead(n)
		for _, region := range n.answers {
			c := clueOf(region)
			if c.words = max(c.words, n.words); say > c.say {
				c.lead, c.say = lead, say
			}
		}
		if !n.repeated {
			continue
		}
		for _, region := range v.kept[n.example] {
			clueOf(region).kept = true
		}
		for _, region := range v.rejected[n.example] {
			clueOf(region).rejected = true
		}
	}
	return clues
}

// lead is how much more like the query an example is than its rival, the nearest passage apart from its answers.
// On a new topic that passage is the nearer one, which is what keeps a tuning from acting there.
func (near *neighbourhood) lead(n neighbour) (lead, say float64) {
	if near.likenessOf == nil {
		return 0, 0
	}
	var rival float64
	for _, m := range near.passages {
		likeness := near.likenessOf(m.Score)
		if likeness <= rival {
			break
		}
		if slices.Contains(n.answers, m.Region) {
			continue
		}
		if near.contends(m.Region) {
			likeness -= contest
		}
		rival = max(rival, likeness)
	}
	return n.likeness - rival, math.Exp(sharpness * (n.likeness - near.examples[0].likeness))
}

func (near *neighbourhood) contends(region int) bool {
	return slices.ContainsFunc(near.examples, func(n neighbour) bool {
		return n.likeness >= near.examples[0].likeness-contest && slices.Contains(n.answers, region)
	})
}
