// Package pdf reads the text of PDF files with PDFium, which runs as WebAssembly with no files and no network.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"rankloop/internal/extract"
)

// Limits for one file.
const (
	maxPages       = 10_000
	maxMemoryBytes = 512 << 20
	maxTime        = 2 * time.Minute
)

var errTooSlow = &extract.Error{Class: extract.TooLarge, Cause: "the PDF took more than two minutes to read; split it"}

// Reader is an extract.PDFReader for concurrent use. It starts PDFium with the first file, and gives each file a
// fresh instance, so that one tenant's file cannot reach another's.
type Reader struct {
	cacheDir string
	timeout  time.Duration

	mu   sync.Mutex
	pool pdfium.Pool
}

// NewReader keeps PDFium's machine code in cacheDir, which saves seconds at each later start. Only this program may
// write there. With "" nothing is kept.
func NewReader(cacheDir string) *Reader { return &Reader{cacheDir: cacheDir, timeout: maxTime} }

// Close frees PDFium. No file may be under way.
func (r *Reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pool == nil {
		return nil
	}
	return r.pool.Close()
}

// Read implements extract.PDFReader.
func (r *Reader) Read(ctx context.Context, data []byte) (extract.Pages, error) {
	pool, err := r.start()
	if err != nil {
		return extract.Pages{}, fmt.Errorf("start PDFium: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return extract.Pages{}, fmt.Errorf("get a PDFium instance: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, errTooSlow)
	defer cancel()
	// Kill interrupts a call that is under way. It is also the cheapest end for an instance that is not used again.
	kill := sync.OnceValue(instance.Kill)
	defer context.AfterFunc(ctx, func() { _ = kill() })() // the call below reports its error
	pages, err := readPages(instance, data)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err := errors.Join(err, kill()); err != nil {
		return extract.Pages{}, err
	}
	return pages, nil
}

func (r *Reader) start() (pdfium.Pool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pool != nil {
		return r.pool, nil
	}
	const wasmPageBytes = 64 << 10
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemoryBytes / wasmPageBytes).
		WithCloseOnContextDone(true)
	if r.cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(r.cacheDir)
		if err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(cache)
	}
	cores := runtime.GOMAXPROCS(0)
	var err error
	r.pool, err = webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), cores),
		MaxTotal:      min(cores, 4),
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(), // the default mounts the whole disk
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	return r.pool, err
}
