package tuning

import (
	"cmp"
	"slices"

	"rankloop/internal/index"
	"rankloop/internal/vec"
)

// These were chosen by cross-validation on training queries; docs/learning.md has the method.
const (
	// nearest is how many examples are looked up by words, and how many by meaning.
	nearest = 8
	// meaningShare is the part of a likeness that is the vectors'. The rest is the words'.
	meaningShare = 0.7
	// floor is the likeness below which an example lifts nothing.
	floor = 0.3
	// From a likeness of repeat, a query is the reviewed one again. Its labels then hold whatever the settings:
	// what was kept gains a first place in every list, and what was rejected loses half of one.
	repeat                  = 0.98
	repeatLift, repeatPress = 1, -0.5
)

// A lookup is the pipeline.Overlay of one search. Boosts and Similarities may run at once, and share no field.
type lookup struct {
	*Overlay
	settings Settings

	words   []term
	byWords []neighbour

	vector    []float32
	byMeaning []neighbour
}

// Boosts scores a passage for the query's words that its reviewed queries have.
func (l *lookup) Boosts(query *index.Query) []index.Match {
	var length float64
	l.words, length = unitTerms(query)
	l.byWords = l.nearestByWords(l.words, nearest)
	return l.strongest(l.byWords, true, func(n neighbour) float64 {
		_, weight := shared(l.words, l.terms[n.example])
		if n.likeness >= repeat {
			return weight * length // only a passage that some source lists can be lifted
		}
		return l.settings.Attach * n.likeness * weight * length
	})
}

// Similarities moves a passage toward the nearest of its reviewed queries, where that brings it closer.
func (l *lookup) Similarities(vector []float32) []index.Match {
	if l.vectors == nil {
		return nil
	}
	hits, err := l.vectors.Search(vector, nearest, nil)
	if err != nil {
		return nil // the vector does not fit the index either, which the pipeline reports
	}
	l.vector = vector
	for _, hit := range hits {
		l.byMeaning = append(l.byMeaning, neighbour{int(hit.Row), float64(hit.Score)})
	}
	if l.settings.Move == 0 {
		return nil
	}
	moved := l.strongest(l.byMeaning, true, func(n neighbour) float64 { return n.likeness })
	for i, m := range moved {
		own := -1.0
		for _, window := range l.index.Vectors(m.Region) {
			own = max(own, float64(vec.Dot(vector, window)))
		}
		moved[i].Score = own + l.settings.Move*max(m.Score-own, 0)
	}
	return moved
}

// Lifts raises a passage in the fusion, by the square of how far the likeness of its nearest reviewed query is above the floor.
func (l *lookup) Lifts() []index.Match {
	near := l.neighbours()
	repeats := slices.DeleteFunc(slices.Clone(near), func(n neighbour) bool { return n.likeness < repeat })
	rejected := l.strongest(repeats, false, func(neighbour) float64 { return 1 })
	lifts := l.strongest(near, true, func(n neighbour) float64 {
		if n.likeness >= repeat {
			return repeatLift + l.settings.Lift
		}
		above := max(n.likeness-floor, 0) / (1 - floor)
		return l.settings.Lift * above * above
	})
	for _, m := range rejected {
		i := slices.IndexFunc(lifts, func(lift index.Match) bool { return lift.Region == m.Region })
		if i < 0 {
			lifts = append(lifts, index.Match{Region: m.Region, Score: repeatPress})
		} else if lifts[i].Score < repeatLift+l.settings.Lift {
			lifts[i].Score = repeatPress
		}
	}
	return lifts
}

// neighbours gives each example that either source found its likeness by both, as far as they ran.
func (l *lookup) neighbours() []neighbour {
	var rows []uint32
	for _, n := range slices.Concat(l.byWords, l.byMeaning) {
		rows = append(rows, uint32(n.example))
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	var cosines []float32
	if l.vector != nil {
		cosines, _ = l.vectors.Score(l.vector, rows) // Search has accepted the vector
	}
	near := make([]neighbour, len(rows))
	for i, row := range rows {
		likeness, _ := shared(l.words, l.terms[row])
		if cosines != nil {
			byMeaning := (float64(cosines[i]) - l.unrelated) / (1 - l.unrelated)
			if l.words == nil {
				likeness = byMeaning
			}
			likeness += meaningShare * (byMeaning - likeness)
		}
		near[i] = neighbour{int(row), likeness}
	}
	return near
}

// strongest scores each region that the neighbours have labelled so by the strongest of them, and leaves out those at 0.
func (l *lookup) strongest(near []neighbour, relevant bool, strength func(neighbour) float64) (matches []index.Match) {
	for _, n := range near {
		score := strength(n)
		for _, label := range l.labels[n.example] {
			if label.Relevant == relevant && score > 0 {
				for _, region := range label.Regions {
					matches = append(matches, index.Match{Region: region, Score: score})
				}
			}
		}
	}
	slices.SortFunc(matches, func(a, b index.Match) int { return cmp.Or(a.Region-b.Region, cmp.Compare(b.Score, a.Score)) })
	return slices.CompactFunc(matches, func(a, b index.Match) bool { return a.Region == b.Region })
}
