package index

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"strings"

	"rankloop/internal/analysis"
)

// A Document is what Build takes, and, less its regions, what a hit gives back.
type Document struct {
	ID, Title, URI   string
	Digest           string          // of the source text that the regions point into
	Metadata         json.RawMessage // a JSON object, or empty
	Entities, Claims []string        // its own, beside those found in its text
	Regions          []Region
}

// A Region is a passage of a document's source text: the unit that search returns.
type Region struct {
	// ID is set by the index. It follows from the document's id and the text, so it outlives edits elsewhere.
	ID         string
	Text       string // the bytes Start..End of the source
	Start, End int
	Headings   []string // outermost first
	Anchor     string
	Page       int         // from 1; 0 if the source has no pages
	Markup     [][2]int    // ascending byte ranges of Text that hold no words
	Vectors    [][]float32 // one for each window of its Passage; none in an index without an embedder
}

// Passage is the text that the embedder and the reranker read for a region: the title and headings
// that place it, then its words without markup.
func (r *Region) Passage(title string) string {
	body := analysis.Unmarked(r.Text, r.Markup)
	var lines []string
	for _, line := range r.context(title) {
		if body != line && !strings.HasPrefix(body, line+" ") {
			lines = append(lines, line)
		}
	}
	return strings.Join(append(lines, body), "\n")
}

// context is the title and the headings, less a heading that repeats the title.
func (r *Region) context(title string) []string {
	var lines []string
	if title != "" {
		lines = append(lines, title)
	}
	for _, heading := range r.Headings {
		if heading != title {
			lines = append(lines, heading)
		}
	}
	return lines
}

const regionIDBytes = 16

// regionID tells equal texts of one document apart by how many came before.
func regionID(documentID, text string, repeat int) []byte {
	sum := sha256.Sum256(record(nil).string(documentID).int(repeat).string(text))
	return sum[:regionIDBytes]
}

// A record is a run of unsigned varints and length-prefixed strings.
type record []byte

func (r record) int(v int) record       { return binary.AppendUvarint(r, uint64(v)) }
func (r record) string(s string) record { return append(r.int(len(s)), s...) }

func (r record) strings(list []string) record {
	r = r.int(len(list))
	for _, s := range list {
		r = r.string(s)
	}
	return r
}

func (r record) document(d *Document) record {
	return r.string(d.ID).string(d.Title).string(d.URI).string(d.Digest).string(string(d.Metadata)).strings(d.Entities).strings(d.Claims)
}

func (r record) region(id []byte, g *Region) record {
	r = append(r, id...).int(g.Start).int(g.End).int(g.Page).string(g.Anchor).strings(g.Headings).int(len(g.Markup))
	for _, m := range g.Markup {
		r = r.int(m[0]).int(m[1])
	}
	return r.string(g.Text)
}

// A cursor reads a record. It copies what it returns, which therefore outlives the mapping; damage reads as empty values.
type cursor []byte

func (c *cursor) int() int {
	v, n := binary.Uvarint(*c)
	if n <= 0 || v > math.MaxInt32 {
		*c = nil
		return 0
	}
	*c = (*c)[n:]
	return int(v)
}

func (c *cursor) take(n int) []byte {
	n = min(n, len(*c))
	head := (*c)[:n]
	*c = (*c)[n:]
	return head
}

func (c *cursor) string() string { return string(c.take(c.int())) }

func (c *cursor) strings() (list []string) {
	for n := c.int(); n > 0 && len(*c) > 0; n-- {
		list = append(list, c.string())
	}
	return list
}

func (c cursor) document() Document {
	d := Document{ID: c.string(), Title: c.string(), URI: c.string(), Digest: c.string()}
	d.Metadata = append(d.Metadata, c.take(c.int())...)
	d.Entities, d.Claims = c.strings(), c.strings()
	return d
}

func (c cursor) region() Region {
	r := Region{ID: hex.EncodeToString(c.take(regionIDBytes)), Start: c.int(), End: c.int(), Page: c.int(), Anchor: c.string(), Headings: c.strings()}
	for n := c.int(); n > 0 && len(c) > 0; n-- {
		r.Markup = append(r.Markup, [2]int{c.int(), c.int()})
	}
	r.Text = c.string()
	return r
}
