package fault

import "regexp"

var slugPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// Slug requires a name that can stand in a URL's path as it is.
func (p *Problems) Slug(loc Loc, slug string) {
	if !slugPattern.MatchString(slug) {
		p.Add(loc, "string_pattern_mismatch", "Must be 1 to 64 lower-case letters, digits, '.', '_' or '-', and start with a letter or digit.")
	}
}
