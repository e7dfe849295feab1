// Package inprocess runs sentence-transformers models inside the process.
package inprocess

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"

	"rankloop/internal/inference"
	"rankloop/internal/inference/bert"
	"rankloop/internal/inference/onnx"
	"rankloop/internal/inference/vnni"
	"rankloop/internal/inference/wordpiece"
)

// canUseKernels is a variable so that tests can take the other path on any machine.
var canUseKernels = vnni.Supports

// The precisions of a model read from safetensors. An ONNX file runs as it was exported.
const (
	Int8 = "int8"
	FP32 = "fp32"
)

// shortestWindow refuses a model, or a prefix, that leaves no useful room for text.
const shortestWindow = 16

// Options says how to run a model. Empty prefixes and nil Languages take what the model's files say.
type Options struct {
	Name                        string // for people
	Runtime                     string // the path of the ONNX Runtime library
	Precision                   string
	QueryPrefix, DocumentPrefix string
	Languages                   []string
}

// model is what embedders and rerankers share: a tokenizer, and either kernels or a graph.
type model struct {
	config    bert.Config
	tokenizer *wordpiece.Tokenizer
	kernels   *vnni.Encoder
	graph     *onnx.Session
	runtime   string
	length    int // the most tokens in a run
	languages inference.Languages
	precision string
	digest    string
}

// describe reads all but the weights, so that a model which cannot run is refused before its large download.
func describe(ctx context.Context, files Files, options Options) (*model, []byte, error) {
	m := &model{runtime: options.Runtime, precision: options.Precision, languages: inference.ParseLanguages(options.Languages)}
	if err := readJSON(ctx, files, "config.json", &m.config); err != nil {
		return nil, nil, err
	}
	vocabulary, err := readFile(ctx, files, "tokenizer.json")
	if err != nil {
		return nil, nil, err
	}
	if m.tokenizer, err = wordpiece.Parse(vocabulary); err != nil {
		return nil, nil, unsupported(err)
	}
	if m.tokenizer.Size() > m.config.Words {
		return nil, nil, unsupported(errors.New("its tokenizer has more words than its weights"))
	}
	var limit struct {
		Length float64 `json:"model_max_length"` // 1e30 stands for none
	}
	if err := optional(readJSON(ctx, files, "tokenizer_config.json", &limit)); err != nil {
		return nil, nil, err
	}
	m.length = m.config.Positions
	if limit.Length > 0 {
		m.length = int(min(limit.Length, float64(m.length)))
	}
	if options.Languages == nil {
		m.languages, err = readLanguages(ctx, files)
	}
	return m, vocabulary, err
}

// load opens the weights: safetensors if they are a BERT's, else the model's own ONNX export.
func (m *model) load(ctx context.Context, files Files, vocabulary []byte, result bert.Result) error {
	const safetensors = "model.safetensors"
	for _, name := range []string{safetensors, "onnx/model.onnx", "model.onnx"} {
		if name == safetensors && !m.config.Supported() {
			continue
		}
		path, err := files.Path(ctx, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		loading.Lock()
		defer loading.Unlock()
		defer debug.FreeOSMemory()
		if name == safetensors {
			return m.openCheckpoint(path, vocabulary, result)
		}
		return m.openExport(path, vocabulary)
	}
	return unsupported(errors.New("it has neither a BERT in model.safetensors nor a model.onnx"))
}

// loading admits one load at a time, since each briefly needs several times its model's memory.
var loading sync.Mutex

func (m *model) openCheckpoint(path string, vocabulary []byte, result bert.Result) error {
	weights, err := os.ReadFile(path) // not mapped: a file replaced in mid-load must not crash the process
	if err != nil {
		return err
	}
	m.digest = digest(vocabulary, weights)
	checkpoint, err := bert.Read(m.config, weights, result)
	if err != nil {
		return unsupported(err)
	}
	format := bert.Float
	if m.precision == Int8 {
		if canUseKernels(m.config) {
			spareProcessor()
			m.kernels = vnni.New(checkpoint)
			return nil
		}
		format = bert.Int8Format()
	}
	return m.openGraph(onnx.Graph{Data: checkpoint.Graph(format), Output: bert.Output})
}

func (m *model) openExport(path string, vocabulary []byte) error {
	parts := [][]byte{vocabulary}
	for _, suffix := range []string{"", ".data", "_data"} { // exporters may put the weights beside the graph
		part, err := os.ReadFile(path + suffix)
		if optional(err) != nil {
			return err
		}
		parts = append(parts, part)
	}
	m.digest, m.precision = digest(parts...), ""
	return m.openGraph(onnx.Graph{Path: path})
}

func digest(parts ...[]byte) string {
	var sums []byte
	for _, part := range parts {
		sums = fmt.Appendf(sums, "%x ", sha256.Sum256(part))
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(sums))
}

func (m *model) openGraph(graph onnx.Graph) (err error) {
	if err := onnx.Start(m.runtime); err != nil {
		return err
	}
	if m.graph, err = onnx.Open(graph); err != nil {
		return unsupported(err)
	}
	return nil
}

func unsupported(why error) error {
	return inference.Fail(inference.ErrUnavailable, "the model cannot run in process",
		fmt.Errorf("%w; serve it over HTTP instead, as docs/models.md describes", why))
}
