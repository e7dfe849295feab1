package extract

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLabelBytes bounds a title, a heading and an anchor, which every region under them repeats.
const maxLabelBytes = 300

// outline is what each format's reader finds in a source, and all that regions are made from.
type outline struct {
	source string
	blocks []block // in order
	markup []span  // in order, as offsets in source
}

// span is a range of bytes; End is exclusive.
type span struct{ Start, End int }

func (s span) size() int { return s.End - s.Start }

// block is a heading, or a paragraph or anything else that is best kept whole.
type block struct {
	span
	page    int
	heading *heading
}

type heading struct {
	level  int // 1 is outermost
	text   string
	anchor string
}

// document splits the outline into regions. With no title given, the top heading serves.
func (o *outline) document(title string) Document {
	return Document{Source: o.source, Title: cmp.Or(label(title), topHeading(o.blocks)), Regions: o.regions()}
}

// topHeading gives the heading that opens a document, or else its first of level 1.
func topHeading(blocks []block) string {
	for i, b := range blocks {
		if b.heading != nil && (i == 0 || b.heading.level == 1) {
			return b.heading.text
		}
	}
	return ""
}

// add appends a block without the white space around it, unless it has nothing to read.
func (o *outline) add(b block) {
	if b.span = o.trim(b.span); o.readable(b.span) {
		o.blocks = append(o.blocks, b)
	}
}

// section is a run of blocks on one page under one heading, with the headings that lead into it.
type section struct {
	lead, body []span
	place      Region // Headings, Anchor and Page
}

func (o *outline) regions() []Region {
	var (
		regions []Region
		open    []*heading
		current section
	)
	for _, b := range o.blocks {
		if b.page != current.place.Page || b.heading != nil && len(current.body) > 0 {
			regions = o.appendSection(regions, current)
			current.lead, current.body, current.place.Page = nil, nil, b.page
		}
		if b.heading == nil {
			current.body = append(current.body, b.span)
			continue
		}
		open = append(slices.DeleteFunc(open, func(h *heading) bool { return h.level >= b.heading.level }), b.heading)
		if len(current.lead) > 0 && b.End-current.lead[0].Start > mergedBytes {
			// A long run of headings is content in itself, such as a list of questions.
			regions = o.appendSection(regions, current)
			current.lead = nil
		}
		current.lead = append(current.lead, b.span)
		current.place.Headings, current.place.Anchor = make([]string, len(open)), ""
		for i, h := range open {
			current.place.Headings[i], current.place.Anchor = h.text, cmp.Or(h.anchor, current.place.Anchor)
		}
	}
	regions = o.appendSection(regions, current)
	for i, r := range regions {
		regions[i].Markup = o.markupIn(span{r.Start, r.End})
	}
	return regions
}

// appendSection joins a section's headings to its first passage or, if it has none, to the region before it.
func (o *outline) appendSection(regions []Region, s section) []Region {
	passages := o.passages(s.body)
	if len(s.lead) > 0 {
		lead := span{s.lead[0].Start, s.lead[len(s.lead)-1].End}
		last := len(regions) - 1
		switch {
		case len(passages) > 0 && passages[0].End-lead.Start <= MaxRegionBytes:
			passages[0].Start = lead.Start
		case last >= 0 && regions[last].Page == s.place.Page && lead.End-regions[last].Start <= MaxRegionBytes:
			regions[last].End = lead.End
		default:
			passages = append(o.passages(s.lead), passages...)
		}
	}
	for _, p := range passages {
		s.place.Start, s.place.End = p.Start, p.End
		regions = append(regions, s.place)
	}
	return regions
}

// markupFrom gives the markup that ends after an offset.
func (o *outline) markupFrom(offset int) []span {
	return o.markup[sort.Search(len(o.markup), func(i int) bool { return o.markup[i].End > offset }):]
}

// markupIn gives the markup inside s, counted from its start.
func (o *outline) markupIn(s span) [][2]int {
	var inside [][2]int
	for _, m := range o.markupFrom(s.Start) {
		if m.Start >= s.End {
			break
		}
		inside = append(inside, [2]int{max(m.Start, s.Start) - s.Start, min(m.End, s.End) - s.Start})
	}
	return inside
}

// readable says whether s holds anything but markup and white space.
func (o *outline) readable(s span) bool {
	for _, m := range o.markupFrom(s.Start) {
		if m.Start >= s.End {
			break
		}
		if m.Start > s.Start && o.trim(span{s.Start, m.Start}).size() > 0 {
			return true
		}
		s.Start = min(m.End, s.End)
	}
	return o.trim(s).size() > 0
}

func (o *outline) trim(s span) span {
	text := strings.TrimLeftFunc(o.source[s.Start:s.End], isBlank)
	start := s.End - len(text)
	return span{start, start + len(strings.TrimRightFunc(text, isBlank))}
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

// label makes text fit to stand as a title, a heading or an anchor.
func label(text string) string {
	text = squeeze(storable(text))
	return text[:runeStart(text, maxLabelBytes)]
}

// storable drops what Postgres cannot hold as text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}

// runeStart gives the last rune boundary at or before an offset.
func runeStart(text string, offset int) int {
	if offset >= len(text) {
		return len(text)
	}
	for !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}
