package inprocess

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/goccy/go-yaml"

	"rankloop/internal/inference"
)

// Files finds a model's files on disk by their names in the model. A missing one is fs.ErrNotExist.
type Files interface {
	Path(ctx context.Context, name string) (string, error)
}

// A Folder is a model as sentence-transformers saves it.
type Folder string

// Path implements Files.
func (f Folder) Path(_ context.Context, name string) (string, error) {
	path := filepath.Join(string(f), name)
	_, err := os.Stat(path)
	return path, err
}

func readFile(ctx context.Context, files Files, name string) ([]byte, error) {
	path, err := files.Path(ctx, name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func readJSON(ctx context.Context, files Files, name string, into any) error {
	data, err := readFile(ctx, files, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// optional forgives a missing file.
func optional(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// readLanguages takes the languages from the model card's front matter. A card that does not say covers all.
func readLanguages(ctx context.Context, files Files) (inference.Languages, error) {
	card, err := readFile(ctx, files, "README.md")
	if err != nil {
		return nil, optional(err)
	}
	matter, _, _ := bytes.Cut(card, []byte("\n---"))
	var said struct {
		Language any `yaml:"language"`
	}
	if !bytes.HasPrefix(matter, []byte("---")) || yaml.Unmarshal(matter, &said) != nil {
		return nil, nil //nolint:nilerr // a card is prose for people, and no reason to refuse a model
	}
	list, ok := said.Language.([]any)
	if !ok && said.Language != nil {
		list = []any{said.Language}
	}
	var codes []string
	for _, code := range list {
		codes = append(codes, fmt.Sprint(code))
	}
	return inference.ParseLanguages(codes), nil
}
