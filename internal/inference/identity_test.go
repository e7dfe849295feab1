package inference_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"rankloop/internal/inference"
)

func TestIdentityFollowsWhatShapesVectors(t *testing.T) {
	base := inference.Identity{Model: "a", Probe: []float32{0.6, 0.8}, Dimensions: 2, Window: 256}
	for name, c := range map[string]struct {
		change        func(*inference.Identity)
		same, sameKey bool
	}{
		"name":      {func(id *inference.Identity) { id.Model = "b" }, true, true},
		"languages": {func(id *inference.Identity) { id.Languages = inference.Languages{"de"} }, true, true},
		"noise":     {func(id *inference.Identity) { id.Probe = []float32{0.6008, 0.7994} }, true, false},
		"fine-tune": {func(id *inference.Identity) { id.Probe = []float32{0.66, 0.7513} }, false, false},
		"digest":    {func(id *inference.Identity) { id.Digest = "x" }, false, false},
		"precision": {func(id *inference.Identity) { id.Precision = "fp32" }, false, false},
		"pooling":   {func(id *inference.Identity) { id.Pooling = "cls" }, false, false},
		"query":     {func(id *inference.Identity) { id.QueryPrefix = "q: " }, false, false},
		"document":  {func(id *inference.Identity) { id.DocumentPrefix = "d: " }, false, false},
		"window":    {func(id *inference.Identity) { id.Window = 128 }, false, false},
	} {
		changed := base
		c.change(&changed)
		stored, err := json.Marshal(changed)
		var read inference.Identity
		if err := errors.Join(err, json.Unmarshal(stored, &read)); err != nil {
			t.Fatal(err)
		}
		if same, sameKey := base.Same(read), base.Key() == read.Key(); same != c.same || sameKey != c.sameKey {
			t.Errorf("%s: same %v, same key %v", name, same, sameKey)
		}
	}
}

func TestLanguages(t *testing.T) {
	some := inference.ParseLanguages([]string{"EN", " pt-BR"})
	for code, want := range map[string]bool{"en": true, "en-GB": true, "pt": true, "": true, "und": true, "de": false} {
		if some.Covers(code) != want {
			t.Errorf("Covers(%q) = %v", code, !want)
		}
	}
	if !inference.ParseLanguages([]string{"en", "multilingual"}).Covers("zh") {
		t.Error("a multilingual model does not cover Chinese")
	}
}

func TestReasonLeavesOutDetail(t *testing.T) {
	private := errors.New("/srv/models: denied")
	for want, err := range map[string]error{
		"no network":  fmt.Errorf("search: %w", inference.Fail(inference.ErrUnavailable, "no network", private)),
		"overloaded":  inference.Fail(inference.ErrOverloaded, "", private),
		"timed out":   context.DeadlineExceeded,
		"unavailable": private,
	} {
		if got := inference.Reason(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLikeliestKeepsWindowsThatShareTerms(t *testing.T) {
	got := inference.Likeliest([]string{"a b", "c d", "fog fog fog", "e f", "fog horn"}, func(w string) ([]string, []string) {
		return []string{"fog", "horn"}, strings.Fields(w)
	})
	if want := []string{"fog horn", "fog fog fog", "a b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
