// Package inprocess runs sentence-transformers models inside the process.
package inprocess

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/edsrzf/mmap-go"

	"rankloop/internal/inference"
	"rankloop/internal/inference/bert"
	"rankloop/internal/inference/cores"
	"rankloop/internal/inference/onnx"
	"rankloop/internal/inference/vnni"
	"rankloop/internal/inference/wordpiece"
)

// pool is one for the process, because the cores are.
var pool = cores.New(runtime.GOMAXPROCS(0))

// spareProcessor gives Go's scheduler one processor more than the pool uses. Runs in Go, unlike runs in C,
// keep theirs; with none idle the network is polled only every 10 ms, and each database call would wait that long.
var spareProcessor = sync.OnceFunc(func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) })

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

// An encoder runs one sequence, and gives rows of the returned width.
type encoder interface {
	Run(ids, types []int64) (rows []float32, width int, err error)
}

// model is what embedders and rerankers share: a tokenizer and an encoder.
type model struct {
	config    bert.Config
	tokenizer *wordpiece.Tokenizer
	encoder   encoder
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
		defer debug.FreeOSMemory() // building a graph leaves several times its size in garbage
		return withMapped(path, func(weights []byte) error {
			m.digest = fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%x %x", sha256.Sum256(weights), sha256.Sum256(vocabulary))))
			if name != safetensors {
				m.precision = ""
				return m.openGraph(onnx.Graph{Path: path})
			}
			checkpoint, err := bert.Read(m.config, weights, result)
			if err != nil {
				return unsupported(err)
			}
			if m.precision == Int8 && canUseKernels(m.config) {
				spareProcessor()
				m.encoder = vnni.New(checkpoint)
				return nil
			}
			return m.openGraph(onnx.Graph{Data: checkpoint.Graph(m.precision == Int8), Output: bert.Output})
		})
	}
	return unsupported(errors.New("it has neither a BERT in model.safetensors nor a model.onnx"))
}

func (m *model) openGraph(graph onnx.Graph) error {
	if err := onnx.Start(m.runtime); err != nil {
		return err
	}
	session, err := onnx.Open(graph)
	if err != nil {
		return unsupported(err)
	}
	m.encoder = session
	return nil
}

func withMapped(path string, use func([]byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	mapped, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return errors.Join(use(mapped), mapped.Unmap())
}

func unsupported(why error) error {
	return inference.Fail(inference.ErrUnavailable, "the model cannot run in process",
		fmt.Errorf("%w; serve it over HTTP instead, as docs/models.md describes", why))
}

// A sequence is one run's input: [CLS] first second [SEP], or for a pair, [CLS] first [SEP] second [SEP].
type sequence struct {
	first, second []int32
	pair          bool
}

func (s sequence) length() int {
	if s.pair {
		return len(s.first) + len(s.second) + 3
	}
	return len(s.first) + len(s.second) + 2
}

// runAll runs each sequence on the pool, and hands its output, as rows of a width, to use.
func (m *model) runAll(ctx context.Context, class cores.Class, sequences []sequence, use func(i int, rows []float32, width int) error) error {
	if inference.IsPatient(ctx) {
		class = cores.Bulk
	}
	costs := make([]int, len(sequences))
	for i, s := range sequences {
		costs[i] = s.length()
	}
	return pool.Run(ctx, class, costs, func(i int) error {
		rows, width, err := m.encoder.Run(m.frame(sequences[i]))
		if err != nil {
			return inference.Fail(inference.ErrUnavailable, "the model failed to run", err)
		}
		return use(i, rows, width)
	})
}

func (m *model) frame(s sequence) (ids, types []int64) {
	ids, types = make([]int64, 0, s.length()), make([]int64, s.length())
	add := func(tokens ...int32) {
		for _, id := range tokens {
			ids = append(ids, int64(id))
		}
	}
	add(m.tokenizer.Start)
	add(s.first...)
	if s.pair {
		add(m.tokenizer.Separator)
		for i := len(ids); i < len(types); i++ {
			types[i] = 1
		}
	}
	add(s.second...)
	add(m.tokenizer.Separator)
	return ids, types
}
