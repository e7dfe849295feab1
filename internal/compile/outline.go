package compile

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/corpus"
	"rankloop/internal/extract"
	"rankloop/internal/index"
	"rankloop/models"
)

// outline is all of an extraction but its source.
type outline struct {
	Title    string         `json:"title,omitempty"`
	Metadata map[string]any `json:"metadata,omitempty"` // the front matter
	Entities []string       `json:"entities,omitempty"`
	Claims   []string       `json:"claims,omitempty"`
	Spans    []span         `json:"spans,omitempty"`
	// Regions are the Spans with their text.
	Regions []index.Region `json:"-"`
}

// span is an extract.Region as it is stored, under short names since there are millions.
type span struct {
	Start    int      `json:"s,omitzero"`
	End      int      `json:"e"`
	Headings []string `json:"h,omitempty"`
	Anchor   string   `json:"a,omitempty"`
	Page     int      `json:"p,omitzero"`
	Markup   [][2]int `json:"m,omitempty"`
}

func newOutline(document extract.Document, record corpus.Record) outline {
	o := outline{
		Title: document.Title, Metadata: document.Metadata, Entities: record.Entities, Claims: record.Claims,
		Spans: models.Pluck(document.Regions, func(r *extract.Region) span { return span(*r) }),
	}
	o.cut(document.Source)
	return o
}

func (o *outline) cut(source string) {
	o.Regions = models.Pluck(o.Spans, func(s *span) index.Region {
		return index.Region{Text: source[s.Start:s.End], Start: s.Start, End: s.End, Headings: s.Headings, Anchor: s.Anchor, Page: s.Page, Markup: s.Markup}
	})
}

func (o *outline) encode() ([]byte, error) { return json.Marshal(o, jsontext.AllowInvalidUTF8(true)) }

func (o *outline) decode(encoded []byte, source string) error {
	err := json.Unmarshal(encoded, o)
	if err == nil {
		o.cut(source)
	}
	return err
}

// document is the extraction as an entry of a World has it. The entry's metadata wins over the front matter.
func (x *extraction) document(entry corpus.Entry) (d index.Document, err error) {
	d = index.Document{
		ID: entry.DocumentID, Title: x.Title, URI: entry.URI, Digest: corpus.Digest(x.sourceDigest),
		Metadata: []byte(entry.Metadata), Entities: x.Entities, Claims: x.Claims, Regions: x.Regions,
	}
	if len(x.Metadata) == 0 {
		return d, nil
	}
	var given map[string]jsontext.Value
	if entry.Metadata != "" {
		if err := json.Unmarshal(d.Metadata, &given); err != nil {
			return d, err
		}
	}
	for name, value := range given {
		x.Metadata[name] = value
	}
	d.Metadata, err = json.Marshal(x.Metadata, json.Deterministic(true))
	return d, err
}
