package remote

import (
	"strings"
	"unicode/utf8"
)

// windows cuts text into stretches of at most size bytes, of about equal length, and at a space where one is near.
// There is always at least one. Size is at least ShortestWindow.
func windows(text string, size int) []string {
	var parts []string
	text = strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD"))
	for len(text) > size {
		count := (len(text) + size - 1) / size
		cut := (len(text) + count - 1) / count
		if space := strings.LastIndexAny(text[:cut+1], " \n\t"); space > cut/2 {
			cut = space
		}
		for !utf8.RuneStart(text[cut]) {
			cut--
		}
		parts, text = append(parts, text[:cut]), strings.TrimSpace(text[cut:])
	}
	return append(parts, text)
}
