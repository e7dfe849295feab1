package inprocess

import (
	"context"
	"runtime"
	"sync"

	"rankloop/internal/inference"
	"rankloop/internal/inference/cores"
)

// pool is one for the process, because the cores are.
var pool = cores.New(runtime.GOMAXPROCS(0))

// spareProcessor gives Go's scheduler one processor more than the pool uses. Runs in Go, unlike runs in C,
// keep theirs; with none idle the network is polled only every 10 ms, and each database call would wait that long.
var spareProcessor = sync.OnceFunc(func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) })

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
