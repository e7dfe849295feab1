// Package openapi holds the API's description: written by hand, one YAML file
// a subject, and served as one document.
package openapi

import (
	"embed"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/goccy/go-yaml"
)

//go:embed *.yaml
var files embed.FS

// Document is the whole description as JSON.
var Document = sync.OnceValues(func() ([]byte, error) {
	entries, err := files.ReadDir(".")
	if err != nil {
		return nil, err
	}
	whole := map[string]any{}
	for _, entry := range entries {
		source, err := files.ReadFile(entry.Name())
		if err != nil {
			return nil, err
		}
		var part map[string]any
		if err := yaml.Unmarshal(source, &part); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		// Three levels down lie the operations of paths and the components by name.
		if err := merge(whole, part, 3); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	return json.Marshal(whole, json.Deterministic(true))
})

func merge(whole, part map[string]any, depth int) error {
	for key, value := range part {
		held, taken := whole[key]
		if !taken {
			whole[key] = value
			continue
		}
		into, _ := held.(map[string]any)
		from, _ := value.(map[string]any)
		if depth == 1 || into == nil || from == nil {
			return fmt.Errorf("%s is described twice", key)
		}
		if err := merge(into, from, depth-1); err != nil {
			return err
		}
	}
	return nil
}
