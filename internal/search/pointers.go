package search

import (
	"context"
	"maps"
	"reflect"
	"sync"

	"rankloop/internal/compile"
)

type collectionName struct {
	workspaceID int64
	slug        string
}

// pointers remembers what each collection's pointer last was, so that a search need not wait for Postgres to begin.
type pointers struct {
	read func(ctx context.Context, workspaceID int64, slug string) (compile.Pointer, error)

	mu   sync.Mutex
	last map[collectionName]compile.Pointer
}

// with calls use with the pointer as it was at some instant since with was called. With mayGuess it first
// tries the remembered one while it reads the true one, so use must have no effect but its results, and may be called twice.
func (p *pointers) with(ctx context.Context, name collectionName, mayGuess bool, use func(context.Context, compile.Pointer) error) error {
	p.mu.Lock()
	guess, known := p.last[name]
	p.mu.Unlock()
	if !mayGuess {
		guess, known = compile.Pointer{}, false
	}

	guessing, wrong := context.WithCancel(ctx)
	defer wrong()
	var (
		current compile.Pointer
		readErr error
		reading sync.WaitGroup
	)
	reading.Go(func() {
		if current, readErr = p.read(ctx, name.workspaceID, name.slug); readErr != nil || !reflect.DeepEqual(current, guess) {
			wrong()
			p.remember(name, current)
		}
	})
	var err error
	if known {
		err = use(guessing, guess)
	}
	reading.Wait()
	switch {
	case readErr != nil:
		return readErr
	case guessing.Err() == nil:
		return err
	}
	return use(ctx, current)
}

// remember keeps only a pointer with an index, whose end then tells when to forget it.
func (p *pointers) remember(name collectionName, pointer compile.Pointer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last[name] = pointer; pointer.Run.File.ID == 0 {
		delete(p.last, name)
	}
}

// forget drops the pointers whose index files are not named.
func (p *pointers) forget(alive map[string]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.last, func(_ collectionName, pointer compile.Pointer) bool { return !alive[fileName(pointer.Run.File)] })
}
