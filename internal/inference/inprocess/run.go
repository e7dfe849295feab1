package inprocess

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"rankloop/internal/inference"
	"rankloop/internal/inference/cores"
	"rankloop/internal/inference/vnni"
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
	lengths := make([]int, len(sequences))
	for i, s := range sequences {
		lengths[i] = s.length()
	}
	packs := m.pack(class, lengths)
	costs := make([]int, len(packs))
	for p, pack := range packs {
		for _, i := range pack {
			costs[p] += lengths[i]
		}
	}
	return pool.Run(ctx, class, costs, func(p int) error {
		inputs := make([]vnni.Input, len(packs[p]))
		for j, i := range packs[p] {
			inputs[j].IDs, inputs[j].Types = m.frame(sequences[i])
		}
		outputs, width, err := m.run(inputs)
		if err != nil {
			return inference.Fail(inference.ErrUnavailable, "the model failed to run", err)
		}
		for j, i := range packs[p] {
			err = cmp.Or(err, use(i, outputs[j], width))
		}
		return err
	})
}

// pack deals sequences into runs. A live search's run alone, which spreads them over more cores.
func (m *model) pack(class cores.Class, lengths []int) [][]int {
	if m.kernels != nil && class == cores.Bulk {
		return vnni.Pack(lengths)
	}
	packs := make([][]int, len(lengths))
	for i := range packs {
		packs[i] = []int{i}
	}
	return packs
}

func (m *model) run(inputs []vnni.Input) (outputs [][]float32, width int, err error) {
	if m.kernels == nil {
		rows, width, err := m.graph.Run(inputs[0].IDs, inputs[0].Types)
		return [][]float32{rows}, width, err
	}
	if outputs, err = m.kernels.Run(inputs...); err != nil {
		return nil, 0, err
	}
	return outputs, len(outputs[0]), nil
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
