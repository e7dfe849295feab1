package pairs

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// The keys are stored, so they may not change.

var caseFolder = cases.Fold()

func foldCase(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(caseFolder.String(text))
}

func compose(text string) string {
	if isASCII(text) {
		return text
	}
	return norm.NFC.String(text)
}

// isASCII looks at eight bytes at a time.
func isASCII(text string) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= binary.LittleEndian.Uint64([]byte(text[:8]))
	}
	for i := range len(text) {
		seen |= uint64(text[i])
	}
	return seen&0x8080808080808080 == 0
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// key is 63 bits of SHA-256, and never the zero that stands for no text.
func key(text string) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]) | 1)
}

// QueryKey is equal for the same query: NFC text that differs only in case and runs of white space.
func QueryKey(query string) int64 { return key(collapse(foldCase(query))) }

// PassageKey is equal for the same passage: NFC text that differs only in runs of white space. It is zero for none.
func PassageKey(passage string) int64 {
	if passage == "" {
		return 0
	}
	return key(collapse(passage))
}
