// Package coalesce lets calls that wait for the same thing share one trip to a
// store. Unlike a cache or singleflight, a call joins only a round that starts
// after it arrived, so it never sees anything older than itself.
package coalesce

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// roundTimeout bounds a round, which no one caller's context may cancel.
const roundTimeout = 30 * time.Second

// Group runs one round at a time for each key. A lone call waits for nothing.
type Group[K comparable, In, Out any] struct {
	most int
	run  func(ctx context.Context, key K, inputs []In) ([]Out, error)

	mu sync.Mutex
	// waiting has a key exactly while a goroutine serves it.
	waiting map[K][]*round[In, Out]
}

type round[In, Out any] struct {
	inputs  []In
	outputs []Out
	err     error
	done    chan struct{}
}

// New makes a group whose rounds take at most that many calls. run returns an
// output for each input, or an error for them all.
func New[K comparable, In, Out any](most int, run func(ctx context.Context, key K, inputs []In) ([]Out, error)) *Group[K, In, Out] {
	return &Group[K, In, Out]{most: most, run: run, waiting: map[K][]*round[In, Out]{}}
}

// Lookup makes a group for a read, whose one result goes to every call of the round.
func Lookup[K comparable, Out any](read func(ctx context.Context, key K) (Out, error)) func(context.Context, K) (Out, error) {
	const most = 1024
	group := New(most, func(ctx context.Context, key K, calls []struct{}) ([]Out, error) {
		found, err := read(ctx, key)
		return slices.Repeat([]Out{found}, len(calls)), err
	})
	return func(ctx context.Context, key K) (Out, error) { return group.Do(ctx, key, struct{}{}) }
}

// Do joins the key's next round. If ctx ends first, the round still takes the input.
func (g *Group[K, In, Out]) Do(ctx context.Context, key K, input In) (output Out, err error) {
	g.mu.Lock()
	rounds, served := g.waiting[key]
	if len(rounds) == 0 || len(rounds[len(rounds)-1].inputs) == g.most {
		rounds = append(rounds, &round[In, Out]{done: make(chan struct{})})
		g.waiting[key] = rounds
	}
	mine := rounds[len(rounds)-1]
	place := len(mine.inputs)
	mine.inputs = append(mine.inputs, input)
	g.mu.Unlock()
	if !served {
		go g.serve(key)
	}

	select {
	case <-ctx.Done():
		return output, ctx.Err()
	case <-mine.done:
	}
	if mine.err != nil {
		return output, mine.err
	}
	return mine.outputs[place], nil
}

func (g *Group[K, In, Out]) serve(key K) {
	for {
		g.mu.Lock()
		rounds := g.waiting[key]
		if len(rounds) == 0 {
			delete(g.waiting, key)
			g.mu.Unlock()
			return
		}
		next := rounds[0]
		g.waiting[key] = slices.Delete(rounds, 0, 1)
		g.mu.Unlock()
		g.play(key, next)
	}
}

func (g *Group[K, In, Out]) play(key K, r *round[In, Out]) {
	ctx, cancel := context.WithTimeout(context.Background(), roundTimeout)
	defer cancel()
	defer close(r.done)
	defer func() {
		// The panic's value may hold a user's text; the stack does not.
		if cause := recover(); cause != nil {
			r.err = fmt.Errorf("panic of type %T: %s", cause, debug.Stack())
		}
	}()
	r.outputs, r.err = g.run(ctx, key, r.inputs)
}
