package index

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rankloop/internal/analysis"

	"rankloop/internal/vec"
)

// A trial is a generated collection with a scope, and the plain rule for what that scope admits.
type trial struct {
	documents []Document
	ix        *Index
	scope     Scope
	admits    func(d Document) bool
	random    *rand.Rand
}

func trials(t *testing.T, check func(*rapid.T, trial)) {
	var all []trial
	for seed, n := range []int{1, 7, 70, 1200} {
		documents := generate(uint64(seed), n)
		all = append(all, trial{documents: documents, ix: open(t, documents...)})
	}
	rapid.Check(t, func(t *rapid.T) {
		c := all[rapid.IntRange(0, len(all)-1).Draw(t, "collection")]
		c.random = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		least, excluded := rapid.IntRange(0, 9).Draw(t, "least"), fmt.Sprint("d", rapid.IntRange(-1, 5).Draw(t, "excluded"))
		var filter Filter
		if least > 0 {
			filter, _ = ParseFilter(fmt.Appendf(nil, `{"n": {"gte": %d}}`, least))
		}
		c.scope = c.ix.Scope(rapid.IntRange(1, 30).Draw(t, "depth"), rapid.Bool().Draw(t, "onePerDocument"), filter, []string{excluded})
		c.admits = func(d Document) bool { return d.ID != excluded && int(d.Metadata[6]-'0') >= least }
		check(t, c)
	})
}

// agrees scores every region one by one, and compares the best with got.
func (c trial) agrees(t *rapid.T, got []Match, tolerance float64, score func(Document, Region) (float64, bool)) {
	var want []Match
	scores, ordinal := map[int]float64{}, 0
	for _, d := range c.documents {
		var own []Match
		for _, r := range d.Regions {
			if s, ok := score(d, r); ok && c.admits(d) {
				own, scores[ordinal] = append(own, Match{ordinal, s}), s
			}
			ordinal++
		}
		if c.scope.OnePerDocument && own != nil {
			own = []Match{slices.MaxFunc(own, func(a, b Match) int { return cmp.Compare(a.Score, b.Score) })}
		}
		want = append(want, own...)
	}
	slices.SortStableFunc(want, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	if want = want[:min(len(want), c.scope.Depth)]; len(got) != len(want) {
		t.Fatalf("got %d matches; want %d", len(got), len(want))
	}
	for i, m := range got {
		own, ok := scores[m.Region]
		if !ok || math.Abs(own-m.Score) > tolerance || math.Abs(want[i].Score-m.Score) > tolerance {
			t.Fatalf("match %d is %v, plainly %v; want %v", i, m, own, want[i])
		}
		delete(scores, m.Region)
	}
}

func TestLexicalAgreesWithPlainBM25(t *testing.T) {
	trials(t, func(t *rapid.T, c trial) {
		query := strings.Fields(randomWords(c.random, 1+c.random.IntN(4)))
		holders, total := map[string]int{}, 0.0
		for _, d := range c.documents {
			for _, r := range d.Regions {
				words := strings.Fields(r.Text)
				total += float64(len(words))
				for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
					holders[word]++
				}
			}
		}
		regions, tolerance := c.ix.info.Regions, 0.0
		for _, word := range query {
			tolerance += idf(holders[word], regions)/maxImpact + 1.0/weightScale
		}
		bm25 := func(words []string, units int) (score float64) {
			for _, word := range query {
				others := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return w == word })
				score += idf(holders[word], regions) * saturation(float64(len(words)-len(others)), float64(len(words)*units)/total)
			}
			return score
		}
		c.agrees(t, c.ix.Query(strings.Join(query, " ")).Lexical(c.scope), tolerance, func(d Document, r Region) (float64, bool) {
			var whole []string
			for _, r := range d.Regions {
				whole = append(whole, strings.Fields(r.Text)...)
			}
			own, share := bm25(strings.Fields(r.Text), regions), documentShare(len(d.Regions))
			return (1-share)*own + share*bm25(whole, len(c.documents)), own > 0
		})
	})
}

func TestDenseAgreesWithPlainCosines(t *testing.T) {
	trials(t, func(t *rapid.T, c trial) {
		if c.ix.info.Vectors > 1000 { // the store is exact only when small
			return
		}
		query := randomVector(c.random)
		vec.Normalize(query)
		got, err := c.ix.Dense(c.scope, query)
		must(t, err)
		c.agrees(t, got, 0.02, func(_ Document, r Region) (float64, bool) {
			best := -1.0
			for _, window := range r.Vectors {
				vec.Normalize(window)
				best = max(best, float64(vec.Dot(query, window)))
			}
			return best, true
		})
	})
}

func TestStructureKeepsToItsScope(t *testing.T) {
	trials(t, func(t *rapid.T, c trial) {
		q, seeds := c.ix.Query(randomWords(c.random, 3)), []int{c.random.IntN(c.ix.info.Regions)}
		all := q.Structure(Scope{Depth: c.ix.info.Regions}, seeds)
		scores, ordinal := map[int]float64{}, -1
		for _, m := range all {
			scores[m.Region] = m.Score
		}
		c.agrees(t, q.Structure(c.scope, seeds), 0, func(Document, Region) (float64, bool) {
			ordinal++
			return scores[ordinal], scores[ordinal] > 0
		})
	})
}

func TestLocateAgreesWithBinarySearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		term := rapid.Uint64Range(7<<56, 8<<56-1)
		terms := slices.Compact(slices.Sorted(slices.Values(rapid.SliceOfN(term, 1, 200).Draw(t, "terms"))))
		var stored uint64s
		for _, term := range terms {
			stored.add(term)
		}
		sought := rapid.OneOf(term, rapid.SampledFrom(terms)).Draw(t, "sought")
		want, present := slices.BinarySearch(terms, sought)
		probes := []probe{{term: analysis.Term(sought), terms: stored}}
		locate(probes)
		if got := probes[0]; got.found != present || got.at != want {
			t.Fatalf("got %d, %v; want %d, %v", got.at, got.found, want, present)
		}
	})
}

func TestStructureFollowsEntitiesAndClaims(t *testing.T) {
	declares := document("declares", "Nothing alike with the rest.")
	declares.Entities, declares.Claims = []string{"heliotrope"}, []string{"Refunds are paid in a week."}
	ix := open(t, document("seed", "Resume with the checkpoint store."), document("shares", "Clean the checkpoint store."),
		document("words", "With the others."), declares)
	for _, c := range []struct {
		query string
		seeds []int
		want  string
	}{
		{"resume", []int{0}, "seed shares"},
		{"heliotropes", nil, "declares"},
		{"refunds are paid in a week", nil, "declares"},
	} {
		got := strings.Fields(ix.documentIDs(ix.Query(c.query).Structure(Scope{Depth: 9}, c.seeds)))
		if slices.Sort(got); strings.Join(got, " ") != c.want {
			t.Errorf("%q finds %v; want %s", c.query, got, c.want)
		}
	}
}

func TestFilters(t *testing.T) {
	long := strings.Repeat("x", 200)
	var documents []Document
	for i, metadata := range []string{
		`{"team": "a", "n": -1.5, "tags": ["x", "y"], "at": "2024-03-01T23:30:00-02:00", "id": 9007199254740993, "long": "` + long + `1"}`,
		`{"team": "ab", "n": 0, "tags": ["y"], "at": "2024-03-01", "id": 9007199254740992, "ok": true, "long": "` + long + `2"}`,
		`{"team": "b", "n": "10", "tags": [], "at": "2024-03-01 10:00:00", "ok": null, "owner": {"name": "z"}}`,
		``,
	} {
		documents = append(documents, document(fmt.Sprint(i), "word"))
		documents[i].Metadata = []byte(metadata)
	}
	ix := open(t, documents...)
	for filter, want := range map[string]string{
		``: "0 1 2 3", `null`: "0 1 2 3", `{}`: "0 1 2 3",
		`{"team": "a"}`: "0", `{"team": ["b", "a"]}`: "0 2", `{"team": []}`: "", `{"none": 1}`: "", `{"team": {"gt": "a", "lt": "b"}}`: "1",
		`{"tags": "y"}`: "0 1", `{"tags": "y", "team": "ab"}`: "1", `{"owner.name": "z"}`: "2",
		`{"n": -0.0}`: "1", `{"n": 1e1}`: "2", `{"n": {"gte": -2, "lt": 9}}`: "0 1", `{"n": {"gt": 0}}`: "2", `{"n": {"lte": -1.5}}`: "0",
		`{"id": 9007199254740993}`: "0", `{"ok": true}`: "1", `{"ok": null}`: "2", `{"long": "` + long + `2"}`: "1",
		`{"at": {"lte": "2024-03-01"}}`: "1 2", `{"at": {"gt": "2024-03-01"}}`: "0", `{"at": {"gte": "2024-03-01T11:00:00+01:00"}}`: "0 2",
	} {
		parsed, err := ParseFilter([]byte(filter))
		must(t, err)
		if got := ix.documentIDs(ix.Query("word").Lexical(ix.Scope(10, false, parsed, nil))); got != want {
			t.Errorf("%s admits %q; want %q", filter, got, want)
		}
	}
	for _, filter := range []string{`[]`, `{`, `{"n": {}}`, `{"n": {"eq": 1}}`, `{"n": {"gt": true}}`, `{"n": {"gt": 1, "lt": "z"}}`, `{"n": [[1]]}`} {
		if _, err := ParseFilter([]byte(filter)); err == nil {
			t.Errorf("%s is accepted", filter)
		}
	}
}
