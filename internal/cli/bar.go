package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	barWidth = 24
	// Quick work shows no progress at all, and a log gets a line only now and then.
	terminalRefresh = 200 * time.Millisecond
	logRefresh      = 10 * time.Second
)

// A bar shows the progress of long work.
type bar struct {
	// mu is for uploads, which the HTTP client reads on a goroutine of its own.
	mu       sync.Mutex
	to       io.Writer
	terminal bool
	drawn    time.Time
}

func (s *session) bar() *bar { return &bar{to: s.err, terminal: isTerminal(s.err), drawn: time.Now()} }

// set shows how far the work is. A total of 0 is one that is not known.
func (b *bar) set(label string, done, total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	refresh, frame := logRefresh, "%s\n"
	if b.terminal {
		refresh, frame = terminalRefresh, "\r\x1b[K%s"
	}
	if time.Since(b.drawn) < refresh {
		return
	}
	b.drawn = time.Now()
	if total > 0 {
		done = min(done, total)
		filled := int(barWidth * done / total)
		label = fmt.Sprintf("[%s%s] %3d%%  %s", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), 100*done/total, label)
	}
	_, _ = fmt.Fprintf(b.to, frame, label)
}

// clear makes room for other output.
func (b *bar) clear() {
	if b.terminal {
		_, _ = io.WriteString(b.to, "\r\x1b[K")
	}
}
