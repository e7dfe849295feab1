package wire

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
)

var errNUL = errors.New("NUL")

// whole reads an integer, which may be spelled 1.0.
func whole[T int | int64](dec *jsontext.Decoder, n *T) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if exact, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		*n = T(exact)
		return nil
	}
	f, err := strconv.ParseFloat(string(raw), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		return strconv.ErrRange
	}
	*n = T(f)
	return nil
}

// text reads a string without NUL.
func text(dec *jsontext.Decoder, s *string) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if *s = unescape(raw[1 : len(raw)-1]); strings.IndexByte(*s, 0) >= 0 {
		return errNUL
	}
	return nil
}

// unescape takes the inside of a string that the decoder has found valid. The library's
// own would check each byte again and copy it twice, which is a tenth of a batch's cost.
func unescape(inside []byte) string {
	var s strings.Builder
	s.Grow(len(inside))
	for {
		plain, escape, found := bytes.Cut(inside, []byte(`\`))
		if s.Write(plain); !found {
			return s.String()
		}
		if escape[0] != 'u' {
			s.WriteByte("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, escape[0])])
			inside = escape[1:]
			continue
		}
		r := hexRune(escape[1:5])
		if inside = escape[5:]; utf16.IsSurrogate(r) {
			r, inside = utf16.DecodeRune(r, hexRune(inside[2:6])), inside[6:]
		}
		s.WriteRune(r)
	}
}

func hexRune(digits []byte) rune {
	n, _ := strconv.ParseUint(string(digits), 16, 16)
	return rune(n)
}
