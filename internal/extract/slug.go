package extract

import (
	"strconv"
	"strings"
	"unicode"
)

// slugs makes one document's anchors as GitHub does. It counts the repeats of each anchor given so far.
type slugs map[string]int

func (s slugs) next(heading string) string {
	base := strings.Map(func(r rune) rune {
		switch {
		case r == ' ' || r == '-':
			return '-'
		case unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
			return unicode.ToLower(r)
		default:
			return -1
		}
	}, heading)
	for slug := base; ; slug = base + "-" + strconv.Itoa(s[base]) {
		if _, taken := s[slug]; !taken {
			s[slug] = 0
			return slug
		}
		s[base]++
	}
}
