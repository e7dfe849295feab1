package tuning_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"rankloop/internal/index"
	"rankloop/internal/pipeline"
	"rankloop/internal/tuning"
)

var strongest = tuning.Settings{Words: 1, Lead: 16, Margin: 0.05, Weights: pipeline.DefaultWeights()}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// words gives n made-up words, the same for the same seed.
func words(seed, n int) string {
	random, all := rand.New(rand.NewPCG(uint64(seed), 0)), make([]string, n)
	for i := range all {
		for range 8 {
			all[i] += string("bcdfghkmpqrtvwxz"[random.IntN(16)])
		}
	}
	return strings.Join(all, " ")
}

// library has n documents of one region. Each five share a subject, and all have the word "page".
func library(t *testing.T, n int) pipeline.Pipeline {
	var file bytes.Buffer
	must(index.Build(t.Context(), &file, "en", func(yield func(index.Document, error) bool) {
		for i := range n {
			yield(index.Document{ID: fmt.Sprintf("%04d", i), Regions: []index.Region{{Text: "page " + subject(i) + " " + words(i, 4)}}}, nil)
		}
	}))
	return pipeline.Pipeline{Index: must(index.Open(file.Bytes())), Weights: pipeline.DefaultWeights()}
}

func subject(region int) string { return words(-1-region/5, 2) }

func example(query string, kept ...int) tuning.Example {
	e := tuning.Example{Query: query, Topic: query}
	for _, region := range kept {
		e.Labels = append(e.Labels, tuning.Label{Regions: []int{region}, Relevant: true})
	}
	return e
}

func search(t *testing.T, p pipeline.Pipeline, query string) []int {
	return tuning.Regions(must(p.Search(t.Context(), pipeline.Request{Query: query, Limit: 10}, nil)), 10)
}

func TestNothingLeadsWithoutItsRivals(t *testing.T) {
	p := library(t, 200)
	overlay := must(tuning.NewOverlay(p.Index, []tuning.Example{example(strings.Fields(subject(50))[0]+" "+words(1000, 3), 0)}))
	request := pipeline.Request{Query: subject(50), Limit: 1, Sources: []pipeline.Source{pipeline.Structure}}
	if got := tuning.Regions(must(overlay.Tune(p, strongest).Search(t.Context(), request, nil)), 1); got[0]/5 != 10 {
		t.Errorf("one shared word put region %d first", got[0])
	}
}

func TestAMuchChosenPassageDoesNotTakeOver(t *testing.T) {
	p := library(t, 200)
	// 300 reviews chose region 0, and between them they use a word of every other subject.
	var examples []tuning.Example
	for i := range 300 {
		examples = append(examples, example("page "+strings.Fields(subject(i % 200))[0]+" "+words(1000+i, 3), 0))
	}
	overlay := must(tuning.NewOverlay(p.Index, examples))
	for region := 5; region < 200; region += 5 {
		query := "page " + subject(region)
		if before, after := search(t, p, query), search(t, overlay.Tune(p, strongest), query); !slices.Equal(before[:5], after[:5]) {
			t.Errorf("the subject of region %d found %v, and now finds %v", region, before, after)
		}
	}
	if found := search(t, overlay.Tune(p, strongest), words(1007, 3)); found[0] != 0 {
		t.Errorf("the words of one of its reviews find %v", found)
	}
}

func TestWhatAgreeingReviewsKeptIsLiftedTogether(t *testing.T) {
	p := library(t, 200)
	nickname := words(1000, 4)
	overlay := must(tuning.NewOverlay(p.Index, []tuning.Example{
		example(nickname, 10, 20), example(strings.Fields(nickname)[0]+" "+words(1001, 6), 10, 20, 30), example(strings.Fields(nickname)[0]+" "+words(1002, 6), 10, 40),
	}))
	found := search(t, overlay.Tune(p, strongest), "page "+nickname+" "+words(1003, 1))
	if first := slices.Sorted(slices.Values(found[:3])); !slices.Equal(first, []int{10, 20, 30}) || slices.Contains(found[:5], 40) {
		t.Errorf("found %v", found)
	}
}

func TestAFitSparesNewTopics(t *testing.T) {
	p := library(t, 400)
	// A nickname is all that tells a subject's reviews from a search for the next subject, which nobody reviewed.
	var examples []tuning.Example
	for i := range 120 {
		region := i / 3 * 10
		examples = append(examples, example(strings.Fields(subject(region + 5))[0]+" "+words(2000+region, 2)+" "+words(3000+i, 1), region))
	}
	settings := must(tuning.Fit(t.Context(), p, examples))
	tuned := must(tuning.NewOverlay(p.Index, examples)).Tune(p, settings)
	for region := 0; region < 400; region += 10 {
		if found := search(t, tuned, "page "+words(2000+region, 2)); found[0] != region {
			t.Errorf("with %+v the nickname of %d finds %v", settings, region, found)
		}
		if before, after := search(t, p, subject(region+5)), search(t, tuned, subject(region+5)); !slices.Equal(before[:3], after[:3]) {
			t.Errorf("with %+v a new topic found %v, and now finds %v", settings, before, after)
		}
	}
}

func TestAReviewHoldsForItsOwnQueryWhateverTheSettings(t *testing.T) {
	p := library(t, 50)
	before := search(t, p, subject(0))
	reviewed := example(subject(0), 40)
	reviewed.Labels = append(reviewed.Labels, tuning.Label{Regions: before[:1]})
	overlay := must(tuning.NewOverlay(p.Index, []tuning.Example{reviewed}))
	after := search(t, overlay.Tune(p, tuning.Settings{Weights: p.Weights}), strings.ToUpper(subject(0))+"?")
	if after[0] != 40 || slices.Contains(after[:4], before[0]) {
		t.Errorf("the query found %v, and finds %v after 40 was kept and the first rejected", before, after)
	}
}

func TestAFitTakesWhatGainsAndNothingFromWrongLabels(t *testing.T) {
	p := library(t, 200)
	// Without the common word, an untuned search finds nothing at all.
	for seed, common := range []string{"page ", ""} {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		var right []tuning.Example
		for i := range 120 {
			// A third of the reviews choose one passage, which is what lets wrong labels seem to gain.
			region := max(0, random.IntN(30)-9) * 7
			right = append(right, example(common+words(2000+region, 3)+" "+words(3000+i, 1), region))
		}
		settings := must(tuning.Fit(t.Context(), p, right))
		if settings.Words+settings.Lead == 0 || settings != must(tuning.Fit(t.Context(), p, right)) {
			t.Errorf("seed %d: the right labels give %+v, or not always", seed, settings)
		}
		random.Shuffle(len(right), func(i, j int) { right[i].Labels, right[j].Labels = right[j].Labels, right[i].Labels })
		if settings := must(tuning.Fit(t.Context(), p, right)); settings != (tuning.Settings{Weights: p.Weights}) {
			t.Errorf("seed %d: shuffled labels give %+v", seed, settings)
		}
	}
}

func TestWhatAnotherReviewKeptAlongsideCostsNothingAndEarnsNothing(t *testing.T) {
	found := func(regions ...int) (result pipeline.Result) {
		for _, region := range regions {
			result.Candidates, result.Hits = append(result.Candidates, pipeline.Candidate{Region: region}), append(result.Hits, pipeline.Hit{})
		}
		return result
	}
	examples := []tuning.Example{example("judged", 1, 2), example("alike", 1, 2, 3), example("one in common", 1, 4)}
	tuning.Excuse(examples[:1], examples)
	for want, result := range map[float64]pipeline.Result{1: found(3, 1, 2), 0.693: found(4, 1, 2), 0: found(3)} {
		if got := examples[0].Score(result); math.Abs(got.NDCG-want) > 1e-3 || got.Unjudged == 0 {
			t.Errorf("%v scores %+v, not %v", tuning.Regions(result, 3), got, want)
		}
	}
}
