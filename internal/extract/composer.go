package extract

import (
	"strings"
)

// composer writes the source text of a format that has none of its own: paragraphs with a blank line between them,
// and a table row to a paragraph, with pipes between its cells.
type composer struct {
	source  strings.Builder
	blocks  []block
	pending strings.Builder // the paragraph under way
	page    int
	rows    int // table rows that are open
	tooLong bool
}

func (c *composer) write(text string) { c.pending.WriteString(text) }

// endParagraph keeps a table row together, unless the table lays out whole passages.
func (c *composer) endParagraph() {
	if c.rows > 0 && c.pending.Len() < mergedBytes {
		c.write(" ")
		return
	}
	c.flush()
}

func (c *composer) startRow() {
	c.flush()
	c.rows++
}

func (c *composer) startCell() {
	if c.pending.Len() > 0 && c.trimPending() {
		c.write(" | ")
	}
}

// trimPending drops a pending paragraph that is only white space, and says whether one is left.
func (c *composer) trimPending() bool {
	if strings.TrimSpace(c.pending.String()) == "" {
		c.pending.Reset()
	}
	return c.pending.Len() > 0
}

func (c *composer) endRow() {
	c.rows--
	c.flush()
}

func (c *composer) flush() { c.add(c.take(), nil) }

// endHeading makes a heading of the pending text. What is too long for one is a paragraph in a heading's style.
func (c *composer) endHeading(level int, anchor string) {
	if text := c.take(); len(text) > maxLabelBytes {
		c.add(text, nil)
	} else {
		c.add(text, &heading{level, label(text), label(anchor)})
	}
}

// take empties the pending paragraph. Its line breaks stay, and other white space becomes single spaces.
func (c *composer) take() string {
	var lines []string
	for line := range strings.Lines(c.pending.String()) {
		if line = squeeze(line); line != "" {
			lines = append(lines, line)
		}
	}
	c.pending.Reset()
	return strings.Join(lines, "\n")
}

// add appends a block as it is, but for soft hyphens, which would hide a word from search.
func (c *composer) add(text string, h *heading) {
	text = strings.ReplaceAll(storable(text), "\u00AD", "")
	if text = strings.TrimFunc(text, isBlank); text == "" {
		return
	}
	if c.tooLong = c.tooLong || c.source.Len()+len(text) > MaxTextBytes; c.tooLong {
		return
	}
	if c.source.Len() > 0 {
		c.source.WriteString("\n\n")
	}
	start := c.source.Len()
	c.source.WriteString(text)
	c.blocks = append(c.blocks, block{span{start, c.source.Len()}, c.page, h})
}

func (c *composer) document(title string) (Document, error) {
	if c.flush(); c.tooLong {
		return Document{}, ErrTextTooLarge
	}
	o := outline{source: c.source.String(), blocks: c.blocks}
	return o.document(title), nil
}
