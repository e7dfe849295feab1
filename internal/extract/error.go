package extract

import "fmt"

// Class says why a file, or a part of it, gave no text. Its value is stable and may be shown to clients.
type Class string

// The classes of refusal.
const (
	Unsupported Class = "UNSUPPORTED_FORMAT"
	TooLarge    Class = "TOO_LARGE"
	Binary      Class = "BINARY"
	Encoding    Class = "NOT_UTF8"
	Scanned     Class = "SCANNED"
	PartScanned Class = "PARTLY_SCANNED"
	Locked      Class = "LOCKED"
	Broken      Class = "BROKEN"
)

// Error is the refusal of a file, or of a part of it.
type Error struct {
	Class Class
	// Cause is a sentence for the file's owner. It holds none of the file's text.
	Cause string
}

func (e *Error) Error() string { return e.Cause }

// ErrTextTooLarge refuses a file whose text is longer than MaxTextBytes.
var ErrTextTooLarge = &Error{TooLarge, fmt.Sprintf("the text is longer than %d MiB; split the file", MaxTextBytes>>20)}

var (
	errFileTooLarge = &Error{TooLarge, fmt.Sprintf("the file is larger than %d MiB; split it", MaxFileBytes>>20)}
	errUnsupported  = &Error{Unsupported, "the file's type is not supported; save it as Markdown, plain text, HTML, PDF or DOCX"}
	errBinary       = &Error{Binary, "the file holds binary data, not text; check that its extension is right"}
	errEncoding     = &Error{Encoding, "the text is not UTF-8; save the file again with the encoding UTF-8"}
)

// blameFile, deferred, turns a parser's panic into a refusal, so that one file cannot sink a compile.
func blameFile(err *error) {
	if recover() != nil {
		*err = &Error{Broken, "the file could not be parsed; save it again, or in another format"}
	}
}
