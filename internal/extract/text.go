package extract

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readWritten reads the formats that people type, whose source is the file itself.
func readWritten(format Format, data []byte) (Document, error) {
	source, err := decode(data)
	if err != nil {
		return Document{}, err
	}
	if format != Text {
		return readMarkdown(source, format == MDX)
	}
	o := outline{source: source}
	o.addParagraphs()
	return o.document(""), nil
}

// decode leaves UTF-8 as it is, byte order mark included, so that evidence offsets hold in the user's own file.
func decode(data []byte) (string, error) {
	if !utf8.Valid(data) {
		decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		switch {
		case err == nil && utf8.Valid(decoded):
			data = decoded
		case bytes.IndexByte(data, 0) >= 0:
			return "", errBinary
		default:
			return "", errEncoding
		}
	}
	if len(data) > MaxTextBytes {
		return "", ErrTextTooLarge
	}
	return storable(string(data)), nil
}

// addParagraphs adds the runs of lines that blank lines part.
func (o *outline) addParagraphs() {
	start := 0
	for at := 0; at < len(o.source); {
		line := span{at, at + lineEnd(o.source[at:])}
		if strings.HasPrefix(o.source[line.End-1:], "\r\n") {
			line.End++
		}
		if at = line.End; at == len(o.source) || o.trim(line).size() == 0 {
			o.add(block{span: span{start, at}})
			start = at
		}
	}
}
