package extract

import (
	"bytes"
	"regexp"
)

var (
	moduleStatement = regexp.MustCompile(`^(?:import\s+(?:['"{*]|[\w$]+(?:\s+from\b|\s*,))|export\s+(?:[{*]|(?:const|let|var|default|function|async|class)\b))`)
	blankLine       = regexp.MustCompile(`\n[ \t\r]*\n`)
	jsxTag          = regexp.MustCompile(`^</?(?:>|[A-Za-z][\w.-]*[\s/>])`)
)

// blankJSX overwrites MDX's imports, exports, tags, comments and expressions with spaces, so that what is left
// parses as Markdown. Code is passed over.
func blankJSX(source []byte) {
	unclosed := 0 // each one cost a scan to the end; a few are typos, and many mean that this is no MDX
	for at := 0; at < len(source) && unclosed < 16; {
		rest := source[at:]
		size, blank := 1, false
		switch c := rest[0]; {
		case c == '\\':
			size = 2
		case c == '`' || bytes.HasPrefix(rest, []byte("~~~")):
			size = codeSize(rest)
		case (c == 'i' || c == 'e') && (at == 0 || source[at-1] == '\n') && moduleStatement.Match(rest):
			size, blank = statementSize(rest), true
		case bytes.HasPrefix(rest, []byte("{#")) || bytes.HasPrefix(rest, []byte("{/* #")):
			// A heading's id.
		case bytes.HasPrefix(rest, []byte("<!--")):
			size, blank = sizeThrough(rest, "-->"), true
		case c == '{' || c == '<' && jsxTag.Match(rest):
			size, blank = jsxSize(rest), true
		}
		if size == 0 {
			unclosed++
			at += len(rest) - len(bytes.TrimLeft(rest, string(rest[:1])))
			continue
		}
		for i := 0; blank && i < size; i++ {
			if rest[i] != '\n' {
				rest[i] = ' '
			}
		}
		at += size
	}
}

// sizeThrough gives the length of source up to and with the closing mark, or 0 if there is none.
func sizeThrough(source []byte, closing string) int {
	if i := bytes.Index(source, []byte(closing)); i >= 0 {
		return i + len(closing)
	}
	return 0
}

// codeSize measures a code span or fence, or gives 0 if nothing closes it. A span ends with its paragraph.
func codeSize(source []byte) int {
	marks := len(source) - len(bytes.TrimLeft(source, string(source[:1])))
	size := sizeThrough(source[marks:], string(source[:marks]))
	if size == 0 || marks < 3 && blankLine.Match(source[:marks+size]) {
		return 0
	}
	return marks + size
}

// statementSize measures an import or export, which runs to the first blank line outside its braces.
func statementSize(source []byte) int {
	for at := 0; at < len(source); at++ {
		switch {
		case source[at] == '{':
			size := jsxSize(source[at:])
			if size == 0 {
				return 0
			}
			at += size - 1
		case bytes.HasPrefix(source[at:], []byte("\n\n")) || bytes.HasPrefix(source[at:], []byte("\n\r\n")):
			return at
		}
	}
	return len(source)
}

// jsxSize measures the tag or expression that source starts with, or gives 0 if nothing closes it.
func jsxSize(source []byte) int {
	depth := 0
	for at := 0; at < len(source); at++ {
		switch c := source[at]; {
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 && source[0] == '{' {
				return at + 1
			}
		case depth == 0 && c == '>':
			return at + 1
		case depth == 0 && (c == '"' || c == '\'') && source[at-1] == '=':
			size := sizeThrough(source[at+1:], string(c))
			if size == 0 {
				return 0
			}
			at += size
		}
	}
	return 0
}
