package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// errEnd is kept apart from io.EOF, which a broken upload's own error may wrap.
var errEnd = errors.New("end of file")

// lines reads checked UTF-8 lines that end in LF, CRLF or CR.
type lines struct {
	scanner  *bufio.Scanner
	number   int // of the line last read
	searched int // bytes of the coming line that hold no line break, so that a long one is searched once
}

func newLines(r io.Reader) *lines {
	l := &lines{scanner: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
	l.scanner.Buffer(nil, MaxRecordBytes)
	l.scanner.Split(l.split)
	return l
}

func (l *lines) split(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	if i := bytes.IndexAny(data[l.searched:], "\r\n"); i >= 0 {
		end = l.searched + i
	}
	if len(data) == 0 || !atEOF && (end == len(data) || string(data[end:]) == "\r") {
		l.searched = end
		return 0, nil, nil
	}
	if bytes.HasPrefix(data[end:], []byte("\r\n")) {
		end++
	}
	end, l.searched = min(end+1, len(data)), 0
	return end, data[:end], nil
}

// next gives a line with its line break.
func (l *lines) next() (string, error) {
	l.number++
	more := l.scanner.Scan()
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", errTooLong(l.number)
	case err != nil:
		return "", err
	case !more:
		return "", errEnd
	}
	line := l.scanner.Text()
	if hasNUL := strings.Contains(line, "\x00"); !utf8.ValidString(line) || hasNUL && l.number == 1 {
		return "", errorAt(l.number, `the text is not UTF-8; save the file with that encoding (in a spreadsheet, as "CSV UTF-8")`)
	} else if hasNUL {
		return "", errNUL(l.number)
	}
	return line, nil
}

// nextFilled gives the next line that is not blank. Files that were joined have a byte order mark at each seam.
func (l *lines) nextFilled() (string, error) {
	for {
		line, err := l.next()
		if line = strings.TrimPrefix(line, "\uFEFF"); err != nil || strings.Trim(line, " \t\r\n\x1a") != "" {
			return line, err
		}
	}
}

func errTooLong(line int) error {
	return errorAt(line, "the record is longer than %d MiB", MaxRecordBytes>>20)
}

func errNUL(line int) error {
	return errorAt(line, "the record holds a NUL character, which cannot be stored")
}
