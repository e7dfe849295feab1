//go:build linux

package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// Every tenant's collection has the same name.
	collection = "/api/v1/collections/manual"
	// pages is within every stage's depth, so a whole answer ranks all of them in each.
	pages = 12
	// commonWord is in every document.
	commonWord = "harbour"
)

// shelf publishes one account's Worlds, and remembers what each holds.
type shelf struct {
	*account
	record *record
	// edition and draft belong to the one goroutine that publishes.
	edition int
	draft   map[string]string

	mu sync.Mutex
	// accepted holds the texts, by document id, of each World whose activation has been asked for.
	accepted map[int]map[string]string
	erasures map[string]erasure // by document id
}

type erasure struct{ asked, acknowledged time.Time }

// steadyText is in every World, so that a tuning's labels always find it.
func (s *shelf) steadyText() string { return "The " + commonWord + " of " + s.Name + " never closes." }

// snapshot rewrites some pages, and makes a candidate of them and the extra documents.
func (s *shelf) snapshot(ctx context.Context, random *rand.Rand, extra map[string]string) (int, map[string]string, error) {
	s.edition++
	s.draft["steady"] = s.steadyText()
	for page := range pages {
		if id := fmt.Sprint("page-", page); page == 0 || s.draft[id] == "" || random.IntN(2) == 0 {
			s.draft[id] = fmt.Sprintf("The %s of %s has berth %d in edition %d.", commonWord, s.Name, page, s.edition)
		}
	}
	texts := maps.Clone(s.draft)
	maps.Copy(texts, extra)
	var documents, manifest []object
	for id, text := range texts {
		documents = append(documents, object{"id": id, "text": text})
		manifest = append(manifest, object{"id": id, "digest": fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, `{"text":%q}`, text)))})
	}
	if err := s.call(ctx, http.MethodPost, collection+"/documents", object{"documents": documents}).want(http.StatusOK); err != nil {
		return 0, nil, err
	}
	var world struct {
		Version int `json:"version"`
	}
	err := s.call(ctx, http.MethodPost, collection+"/worlds", object{"manifest": manifest}).into(&world, http.StatusCreated, http.StatusOK)
	return world.Version, texts, err
}

func (s *shelf) activate(ctx context.Context, version int, texts map[string]string) error {
	s.mu.Lock()
	s.accepted[version] = texts
	s.mu.Unlock()
	if err := s.call(ctx, http.MethodPost, fmt.Sprint(collection, "/worlds/", version, "/activate"), nil).want(http.StatusAccepted); err != nil {
		return err
	}
	s.record.count("activations", 1)
	return nil
}

// publish activates a new World that has a secret, and returns the secret without waiting for the compile.
func (s *shelf) publish(ctx context.Context, random *rand.Rand) (secret string, err error) {
	secret = s.record.newSecret()
	version, texts, err := s.snapshot(ctx, random, map[string]string{secret: "The " + commonWord + " gate opens to " + secret + "."})
	if err != nil {
		return "", err
	}
	return secret, s.activate(ctx, version, texts)
}

func (s *shelf) compiled(ctx context.Context) error {
	completed, err := s.settle(ctx, collection)
	if err == nil && !completed {
		s.record.count("activations that failed and left the old World", 1)
	}
	return err
}

func (s *shelf) eraseSecret(ctx context.Context, secret string) error {
	note := func(e erasure) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.erasures[secret] = e
	}
	asked := time.Now()
	note(erasure{asked: asked})
	err := s.erase(ctx, collection, object{"documentIds": []string{secret}}, func() { note(erasure{asked, time.Now()}) })
	if err == nil {
		s.record.markErased(secret)
		s.record.count("documents erased", 1)
	}
	return err
}

// work publishes a World, leaves a candidate, erases a document and sometimes rolls back.
func (s *shelf) work(ctx context.Context, random *rand.Rand) error {
	secret, err := s.publish(ctx, random)
	if err == nil {
		_, _, err = s.snapshot(ctx, random, nil)
	}
	// Otherwise the erasure races the compile.
	if err == nil && random.IntN(2) == 0 {
		err = s.compiled(ctx)
	}
	if err == nil {
		err = s.eraseSecret(ctx, secret)
	}
	if err == nil && random.IntN(3) == 0 {
		versions := slices.Sorted(maps.Keys(s.accepted))
		old := versions[random.IntN(len(versions))]
		err = s.activate(ctx, old, s.accepted[old])
	}
	if err != nil {
		return err
	}
	return s.compiled(ctx)
}

type answer struct {
	World struct {
		Version int `json:"version"`
	} `json:"world"`
	Results []struct {
		DocumentID string         `json:"documentId"`
		Text       string         `json:"text"`
		Ranks      map[string]int `json:"ranks"`
	} `json:"results"`
	TuningID     string   `json:"tuningId"`
	Degradations []string `json:"degradations"`
}

func (a answer) admits(stage string) bool {
	return slices.ContainsFunc(a.Degradations, func(d string) bool { return strings.HasPrefix(d, stage) })
}

// search asks for every document, and checks a 200 against the record. Other replies are the caller's to judge.
func (s *shelf) search(ctx context.Context, call caller) (r reply, found answer, err error) {
	began := time.Now()
	// The second word would show up in the search for erased text if a query were ever kept or logged.
	r = call(ctx, http.MethodPost, collection+"/search", object{"query": commonWord + " " + querySecret, "limit": 100})
	if r.status != http.StatusOK {
		return r, found, nil
	}
	if err = r.into(&found, http.StatusOK); err == nil {
		err = s.judge(found, began)
	}
	s.record.count("answers checked", 1)
	s.record.count("answers that named a degradation", min(len(found.Degradations), 1))
	if err != nil {
		err = fmt.Errorf("%s for %s, World %d: %w", r.request, s.Name, found.World.Version, err)
	}
	return r, found, err
}

// mustSearch takes nothing but a right answer.
func (s *shelf) mustSearch(ctx context.Context, call caller) (answer, error) {
	r, found, err := s.search(ctx, call)
	if err != nil {
		return found, err
	}
	return found, r.want(http.StatusOK)
}

func (s *shelf) judge(found answer, began time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	texts, accepted := s.accepted[found.World.Version]
	if !accepted {
		return errors.New("it is only a candidate")
	}
	missing := maps.Clone(texts)
	for _, result := range found.Results {
		switch erased := s.erasures[result.DocumentID].acknowledged; {
		case missing[result.DocumentID] != result.Text:
			return fmt.Errorf("%q is repeated, or of another World or tenant", result.Text)
		case !erased.IsZero() && erased.Before(began):
			return fmt.Errorf("%s was erased", result.DocumentID)
		case result.Ranks["lexical"] == 0, result.Ranks["dense"] == 0 && !found.admits("dense"), result.Ranks["reranker"] == 0 && !found.admits("reranking"):
			return fmt.Errorf("a stage is missing from %v, with degradations %q", result.Ranks, found.Degradations)
		}
		delete(missing, result.DocumentID)
	}
	for id := range missing {
		if s.erasures[id].asked.IsZero() {
			return fmt.Errorf("%s is missing", id)
		}
	}
	return nil
}
