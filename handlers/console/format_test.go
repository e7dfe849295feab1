package console

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMarkingKeepsTheTextAndCoversExactlyTheHighlights(t *testing.T) {
	const text = "Déjà vu: 请先重置密码, كلمة المرور"
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		want, highlights := make([]bool, len(text)), make([][2]int, random.IntN(5))
		for i := range highlights {
			start := random.IntN(len(text))
			highlights[i] = [2]int{start, start + random.IntN(12)}
			for at := start; at < min(highlights[i][1], len(text)); at++ {
				want[at] = true
			}
		}
		slices.SortFunc(highlights, func(a, b [2]int) int { return a[0] - b[0] })
		var joined string
		var got []bool
		for _, span := range marked(text, highlights) {
			joined, got = joined+span.Text, append(got, slices.Repeat([]bool{span.Marked}, len(span.Text))...)
		}
		if joined != text || !slices.Equal(got, want) {
			t.Fatalf("%v gives %v", highlights, marked(text, highlights))
		}
	}
}

func TestOnlyWebAddressesBecomeLinks(t *testing.T) {
	for address, linked := range map[string]bool{
		"https://example.com/a#b": true, "HTTP://example.com": true,
		"javascript:alert(1)": false, "data:text/html,x": false, "//example.com": false, "/settings": false, "https:/settings": false, "": false,
	} {
		if got := webLink(address); (got != "") != linked {
			t.Errorf("%q gives %q", address, got)
		}
	}
}
