//go:build linux

package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"
)

// secretPattern matches the words that stand for text to be erased. No stemmer changes them.
var secretPattern = regexp.MustCompile(`zqx\d{6}q`)

// record holds the run's figures, and what has been erased.
type record struct {
	mu      sync.Mutex
	counts  map[string]int
	longest map[string]time.Duration
	secrets int
	erased  map[string]bool
}

func newRecord() *record {
	return &record{counts: map[string]int{}, longest: map[string]time.Duration{}, erased: map[string]bool{}}
}

func (r *record) count(what string, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[what] += n
}

// within notes a time, and holds it to its promise.
func (r *record) within(what string, took, promised time.Duration) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.longest[what] = max(r.longest[what], took)
	return expect(took <= promised, "%s took %v, and %v is promised", what, took, promised)
}

func (r *record) newSecret() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.secrets++
	return fmt.Sprintf("zqx%06dq", r.secrets)
}

// markErased is called once a secret's erasure has completed.
func (r *record) markErased(secret string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.erased[secret] = true
}

func (r *record) erasedSoFar() map[string]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.erased)
}

func (r *record) print() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, what := range slices.Sorted(maps.Keys(r.counts)) {
		fmt.Printf("%10d  %s\n", r.counts[what], what)
	}
	for _, what := range slices.Sorted(maps.Keys(r.longest)) {
		fmt.Printf("%10v  longest: %s\n", r.longest[what].Round(time.Millisecond), what)
	}
}
