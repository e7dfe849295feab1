package catalog

import (
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// baseBuilds holds what the base models' cards say of them.
var baseBuilds = map[string]jsontext.Value{
	"ReOpenly/Qwen3-Embedding-0.6B": []byte(`{"model":"Qwen/Qwen3-Embedding-0.6B","pooling":"last_token","dimensions":1024}`),
	"ReOpenly/Qwen3-Embedding-4B":   []byte(`{"model":"Qwen/Qwen3-Embedding-4B","pooling":"last_token","dimensions":2560}`),
}

// BaseModel finds a public base model by its name or its older Qwen/ name. It has only
// revision 1, and embeds if the operator has a backend of its name, less the owner.
func BaseModel(name string) (Revision, bool) {
	if rest, older := strings.CutPrefix(name, "Qwen/"); older {
		name = "ReOpenly/" + rest
	}
	build, ok := baseBuilds[name]
	return Revision{Slug: name, Revision: 1, Backend: path.Base(name), Build: build}, ok
}
