package inprocess

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rankloop/internal/inference"
	"rankloop/internal/inference/hub"
)

// folder links to the default embedder's files, but for those given. An empty one is left out.
func folder(t *testing.T, files map[string]string) Folder {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "1_Pooling"), 0o700))
	for _, name := range []string{"config.json", "tokenizer.json", "modules.json", "1_Pooling/config.json", "model.safetensors"} {
		if _, replaced := files[name]; !replaced {
			must(t, os.Symlink(get(defaultEmbedder.Path(t.Context(), name))(t), filepath.Join(dir, name)))
		}
	}
	for name, content := range files {
		if content != "" {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
	}
	return Folder(dir)
}

func TestCLSPoolingAndPrompts(t *testing.T) {
	want := readGolden(t).CLS
	e := get(OpenEmbedder(t.Context(), folder(t, map[string]string{
		"1_Pooling/config.json":             `{"pooling_mode": "cls", "include_prompt": true}`,
		"config_sentence_transformers.json": `{"prompts": {"query": "query: ", "document": "passage: "}, "default_prompt_name": null}`,
		"tokenizer_config.json":             `{"model_max_length": 128}`,
		"README.md":                         "---\r\nlanguage:\r\n- de\r\n- no\r\n---\r\n# Card",
	}), options(Int8)))(t)
	for role, vector := range map[inference.Role][]byte{inference.Query: want.Query, inference.Document: want.Document} {
		got := get(e.Embed(t.Context(), role, []string{want.Text, e.identity.Prefix(role) + want.Text}))(t)
		if c := cosine(got[0].Pooled(), vector); c < 0.99 || got[0].Tokens != got[1].Tokens {
			t.Errorf("role %d: cosine %.4f; %d tokens, and %d when already prefixed", role, c, got[0].Tokens, got[1].Tokens)
		}
	}
	if id := e.identity; id.Window != 128 || id.Pooling != poolCLS || !id.Languages.Covers("no") || id.Languages.Covers("en") {
		t.Errorf("identity %+v", id)
	}
}

func TestONNXExport(t *testing.T) {
	export := hub.Open("Xenova/all-MiniLM-L6-v2")
	dir := folder(t, map[string]string{"model.safetensors": ""})
	must(t, os.Symlink(get(export.Path(t.Context(), "onnx/model_quantized.onnx"))(t), filepath.Join(string(dir), "model.onnx")))
	want := readGolden(t).Texts[2]
	got := get(get(OpenEmbedder(t.Context(), dir, options(Int8)))(t).Embed(t.Context(), inference.Query, []string{want.Text}))(t)
	if c := cosine(got[0].Pooled(), want.Vector); c < 0.98 { // this export is coarser than our own int8
		t.Errorf("cosine %.4f", c)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for cause, files := range map[string]map[string]string{
		"not BERT's WordPiece": {"tokenizer.json": `{"model": {"type": "Unigram", "vocab": [["a", 0.5]]}, "normalizer": null}`},
		"a Dense module":       {"modules.json": `[{"type": "sentence_transformers.models.Dense"}]`},
		"neither mean nor CLS": {"1_Pooling/config.json": `{"pooling_mode_mean_tokens": true, "pooling_mode_max_tokens": true}`},
		"incomplete":           {"model.safetensors": "half a file"},
		"nor a model.onnx":     {"model.safetensors": ""},
	} {
		_, err := OpenEmbedder(t.Context(), folder(t, files), options(Int8))
		if !errors.Is(err, inference.ErrUnavailable) || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "HTTP") {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
	if _, err := OpenReranker(t.Context(), defaultEmbedder, options(Int8)); err == nil || !strings.Contains(err.Error(), "classifier") {
		t.Errorf("an embedder as the reranker: %v", err)
	}
}
