package compile

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"rankloop/internal/analysis"
	"rankloop/internal/catalog"
	"rankloop/internal/extract"
	"rankloop/internal/index"
	"rankloop/internal/inference"
)

// identityWait bounds what a stalled embedder adds to a request that only asks who it is.
const identityWait = 500 * time.Millisecond

// Profile names all that shapes an index.
type Profile struct {
	Format   int    `json:"format"`
	Analyser int    `json:"analyser"`
	Splitter int    `json:"splitter"`
	Language string `json:"language"`
	// Embedder is nil for an index without vectors, and NoVectors then says why, in a degradation's words.
	Embedder  *inference.Identity `json:"embedder"`
	NoVectors string              `json:"noVectors,omitempty"`
}

func currentProfile(language string) Profile {
	return Profile{Format: index.FormatVersion, Analyser: analysis.Version, Splitter: extract.Version, Language: language}
}

// decodeProfile gives nil for a run that has none yet.
func decodeProfile(encoded string) (profile *Profile, err error) {
	if encoded != "" {
		err = json.Unmarshal([]byte(encoded), &profile)
	}
	return profile, err
}

// Servable reports whether this installation can search an index of that profile. An embedder
// that is absent, loading or down only degrades a search; another model behind its name would mislead it.
func (s *Service) Servable(ctx context.Context, revision catalog.Revision, profile *Profile) bool {
	if profile.Format != index.FormatVersion || profile.Analyser != analysis.Version {
		return false
	}
	if profile.Embedder == nil {
		return true
	}
	live, known := s.glimpse(ctx, revision)
	return !known || profile.Embedder.Same(live)
}

// outdated reports whether a new run would give a better index. What a newer Rankloop
// built is not outdated, or the two would undo each other's work during an upgrade.
func (s *Service) outdated(ctx context.Context, revision catalog.Revision, profile *Profile) bool {
	if profile.Format < index.FormatVersion || profile.Analyser < analysis.Version || profile.Splitter < extract.Version {
		return true
	}
	live, known := s.glimpse(ctx, revision)
	if profile.Embedder == nil {
		return known && live.Languages.Covers(profile.Language)
	}
	return known && !profile.Embedder.Same(live)
}

// glimpse is the identity of a revision's embedder, if that can be had at once.
func (s *Service) glimpse(ctx context.Context, revision catalog.Revision) (inference.Identity, bool) {
	ctx, cancel := context.WithTimeout(ctx, identityWait)
	defer cancel()
	identity, err := s.identify(ctx, revision)
	return identity, err == nil
}

func (s *Service) identify(ctx context.Context, revision catalog.Revision) (inference.Identity, error) {
	embedder, err := s.catalog.Embedder(revision)
	if err != nil {
		return inference.Identity{}, err
	}
	return embedder.Identity(ctx)
}

// chooseProfile waits for the embedder. Only one that is not configured, or lacks the language, is left out.
func (s *Service) chooseProfile(ctx context.Context, revision catalog.Revision, language string) (Profile, error) {
	profile := currentProfile(language)
	identity, err := s.identify(inference.Patient(ctx), revision)
	switch {
	case errors.Is(err, inference.ErrNotConfigured):
		profile.NoVectors = inference.Reason(err)
	case err != nil:
		return profile, err
	case !identity.Languages.Covers(language):
		profile.NoVectors = "the model does not cover the language " + language
	default:
		profile.Embedder = &identity
	}
	return profile, nil
}
