package cli

import (
	"fmt"
	"io"
	"os"
)

// An input is a user's file, or standard input, with a bar for how much is read.
type input struct {
	reader     io.Reader
	label      string
	bar        *bar
	read, size int64
	close      func()
}

func (s *session) open(path, label string) (*input, error) {
	in := &input{reader: s.in, label: label, bar: s.bar(), close: func() {}}
	if path == "-" {
		return in, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder, and this takes one file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	in.reader, in.size, in.close = file, info.Size(), func() { _ = file.Close() }
	return in, nil
}

func (in *input) Read(p []byte) (int, error) {
	n, err := in.reader.Read(p)
	in.read += int64(n)
	in.progress(in.label)
	return n, err
}

func (in *input) progress(label string) { in.bar.set(label, in.read, in.size) }
