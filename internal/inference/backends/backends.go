// Package backends holds the models that the operator has set up, by name.
package backends

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"rankloop/internal/inference"
	"rankloop/internal/inference/inprocess"
)

// backendName keeps a name from being a path: it has no separator, and is never "." or "..".
var backendName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`)

// A Set is safe for concurrent use. Make one a process: each loads its own copy of the models.
type Set struct {
	settings  Settings
	embedders map[string]inference.Embedder
	reranker  inference.Reranker
	folders   folders

	// life ends downloads at Close. They outlast the request that starts them.
	life context.Context
	end  context.CancelFunc
}

// New checks the settings. It loads nothing and makes no request.
func New(settings Settings) (*Set, error) {
	settings.Precision = cmp.Or(settings.Precision, inprocess.Int8)
	if settings.Precision != inprocess.Int8 && settings.Precision != inprocess.FP32 {
		return nil, errors.New("RANKLOOP_PRECISION must be int8 or fp32")
	}
	s := &Set{settings: settings, embedders: map[string]inference.Embedder{}, folders: folders{byName: map[string]folder{}}}
	s.life, s.end = context.WithCancel(context.Background())

	err := s.addEmbedder("RANKLOOP_EMBEDDER", Named{Default, cmp.Or(settings.Embedder, DefaultEmbedder), settings.EmbedderOptions})
	for i, named := range settings.Named {
		err = errors.Join(err, s.addEmbedder("RANKLOOP_BACKEND_"+strconv.Itoa(i), named))
	}
	if settings.Reranker != None {
		from, sourceErr := parseSource("RANKLOOP_RERANKER", cmp.Or(settings.Reranker, DefaultReranker), settings.RerankerOptions)
		if err = errors.Join(err, sourceErr); err == nil {
			s.reranker = s.newReranker(from)
		}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Set) addEmbedder(setting string, named Named) error {
	if !backendName.MatchString(named.Name) || s.embedders[named.Name] != nil {
		return fmt.Errorf("%s needs a NAME of its own, of letters, digits, '.', '_' and '-'", setting)
	}
	if named.Source == None {
		return nil
	}
	from, err := parseSource(setting, named.Source, named.Options)
	if err == nil {
		s.embedders[named.Name] = s.newEmbedder(from)
	}
	return err
}

// Embedder returns a backend by name, without loading it, or ErrNotConfigured. The name may come from a tenant.
// Ask each time instead of keeping the result: a folder under ModelsDir can come, change or go.
func (s *Set) Embedder(name string) (inference.Embedder, error) {
	if embedder := s.embedders[name]; embedder != nil {
		return embedder, nil
	}
	if embedder := s.folderEmbedder(name); embedder != nil {
		return embedder, nil
	}
	return nil, inference.Fail(inference.ErrNotConfigured, "no embedder configured", nil)
}

// Reranker returns the reranker, without loading it, or ErrNotConfigured.
func (s *Set) Reranker() (inference.Reranker, error) {
	if s.reranker == nil {
		return nil, inference.Fail(inference.ErrNotConfigured, "no reranker configured", nil)
	}
	return s.reranker, nil
}

// Names lists the embedders, sorted.
func (s *Set) Names() []string {
	names := slices.AppendSeq(s.folderNames(), maps.Keys(s.embedders))
	slices.Sort(names)
	return slices.Compact(names)
}

// Warm starts to fetch and load the default embedder and the reranker, and returns at once.
// Without it, each loads on first use.
func (s *Set) Warm() {
	for _, model := range []any{s.embedders[Default], s.reranker} {
		if lazy, ok := model.(interface{ warm() }); ok {
			lazy.warm()
		}
	}
}

// Close ends any download. Loaded models are freed with the Set.
func (s *Set) Close() { s.end() }
