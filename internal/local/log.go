package local

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

const (
	// maxLogBytes is the size at which a log becomes NAME.log.1.
	maxLogBytes = 32 << 20
	quotedLines = 8
)

// A logFile keeps a child's output, in at most two files. It never fails a
// write: a full disk must not stop the child as well.
type logFile struct {
	path string
	// progress gets the lines that are not JSON records, which the two Go
	// servers write for people.
	progress io.Writer

	mu      sync.Mutex
	file    *os.File
	size    int64
	partial []byte
	last    []string
}

func (f *Folder) log(name string, progress io.Writer) *logFile {
	return &logFile{path: f.path("logs", name+".log"), progress: progress}
}

func (l *logFile) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.store(p)
	rest := append(l.partial, p...) //nolint:gocritic // partial is replaced below
	for {
		line, after, whole := bytes.Cut(rest, []byte("\n"))
		if !whole {
			break
		}
		rest = after
		if len(l.last) == quotedLines {
			l.last = l.last[1:]
		}
		l.last = append(l.last, string(line))
		if !bytes.HasPrefix(line, []byte("{")) {
			_, _ = fmt.Fprintf(l.progress, "%s\n", line)
		}
	}
	l.partial = append(l.partial[:0], rest...)
	return len(p), nil
}

func (l *logFile) store(p []byte) {
	if l.file != nil && l.size >= maxLogBytes {
		_ = l.file.Close()
		_ = os.Rename(l.path, l.path+".1")
		l.file = nil
	}
	if l.file == nil {
		file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return
		}
		l.file = file
		l.size, _ = file.Seek(0, io.SeekEnd)
	}
	n, _ := l.file.Write(p)
	l.size += int64(n)
}

// explain adds the last lines to err.
func (l *logFile) explain(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.last) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThe end of %s:\n  %s", err, l.path, strings.Join(l.last, "\n  "))
}

func (l *logFile) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_ = l.file.Close()
	}
}
