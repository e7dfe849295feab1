package extract

import (
	"encoding/xml"
	"errors"
	"strconv"
	"strings"
)

// unreadWordElements hold a second copy of a text box, text that was moved or deleted, an earlier format, or a
// pronunciation guide.
var unreadWordElements = setOf("Fallback moveFrom del pPrChange rt")

func readDOCX(data []byte) (Document, error) {
	a, err := openArchive(data)
	if err != nil {
		return Document{}, err
	}
	top, err := a.related("")
	if err != nil {
		return Document{}, err
	}
	parts, err := a.related(top["officeDocument"])
	if err != nil {
		return Document{}, err
	}
	var (
		title strings.Builder
		notes = map[string]string{}
		body  = wordText{styles: wordStyles{}, notes: notes}
	)
	if err := errors.Join(
		a.walk(top["core-properties"], textOfElement("title", &title)),
		a.walk(parts["styles"], body.styles.reader()),
		a.walk(parts["footnotes"], (&wordText{notes: notes}).visit),
		a.walk(parts["endnotes"], (&wordText{notes: notes}).visit),
		a.walk(top["officeDocument"], body.visit),
	); err != nil {
		first, _ := errors.AsType[*Error](err)
		return Document{}, first
	}
	if !body.found {
		return Document{}, errBrokenDOCX
	}
	return body.document(title.String())
}

func textOfElement(name string, text *strings.Builder) func(xml.Token) {
	inside := false
	return func(token xml.Token) {
		if data, ok := token.(xml.CharData); ok && inside {
			text.Write(data)
			return
		}
		e, ok := token.(xml.StartElement)
		inside = ok && e.Name.Local == name
	}
}

// wordText reads the paragraphs of a document's body, or of its notes.
type wordText struct {
	composer
	styles wordStyles
	notes  map[string]string // by kind and id, until the body cites them

	found    bool     // the body was seen
	skipping int      // depth inside an unread element
	inText   bool     // inside <t>
	level    int      // of the open paragraph
	note     string   // key of the open note
	cited    []string // notes to write after the open paragraph, where they share its heading
}

func (w *wordText) visit(token xml.Token) {
	switch t := token.(type) {
	case xml.StartElement:
		if w.skipping > 0 || unreadWordElements[t.Name.Local] {
			w.skipping++
		} else {
			w.start(t)
		}
	case xml.EndElement:
		if w.skipping > 0 {
			w.skipping--
		} else {
			w.end(t.Name.Local)
		}
	case xml.CharData:
		if w.inText && w.level != contentsLevel {
			w.write(string(t))
		}
	}
}

func (w *wordText) start(e xml.StartElement) {
	switch name := e.Name.Local; name {
	case "body":
		w.found = true
	case "p": // a text box opens one inside another
		w.endWordParagraph()
	case "pStyle":
		w.level = w.styles.level(xmlAttribute(e, "val"))
	case "outlineLvl":
		w.level = outlineLevel(e)
	case "t":
		w.inText = true
	case "tab", "ptab":
		w.write(" ")
	case "br", "cr":
		w.write("\n")
	case "noBreakHyphen":
		w.write("-")
	case "tr":
		w.startRow()
	case "tc":
		w.startCell()
	case "footnote", "endnote":
		w.note = name + xmlAttribute(e, "id")
	case "footnoteReference", "endnoteReference":
		key := strings.TrimSuffix(name, "Reference") + xmlAttribute(e, "id")
		w.cited = append(w.cited, w.notes[key])
		delete(w.notes, key)
	}
}

func (w *wordText) end(name string) {
	switch name {
	case "t":
		w.inText = false
	case "p":
		w.endWordParagraph()
	case "tr":
		w.endRow()
		w.endWordParagraph()
	case "footnote", "endnote":
		w.notes[w.note] = w.source.String()
		w.composer = composer{tooLong: w.tooLong}
	}
}

func (w *wordText) endWordParagraph() {
	if w.level > 0 && w.rows == 0 {
		w.endHeading(w.level, "")
	} else {
		w.endParagraph()
	}
	if w.level = 0; w.rows == 0 {
		for _, note := range w.cited {
			w.add(note, nil)
		}
		w.cited = nil
	}
}

// A paragraph's level is 1 for the title, 2 and up for headings, 0 for body text, or contentsLevel.
const contentsLevel = -1 // an entry in the table of contents

// outlineLevel reads Word's outline levels: 0 to 8 are headings, and 9 is body text.
func outlineLevel(e xml.StartElement) int {
	if level, err := strconv.Atoi(xmlAttribute(e, "val")); err == nil && level >= 0 && level < 9 {
		return level + 2
	}
	return 0
}

// wordStyles holds paragraph styles by id. Ids are translated with Word's language, but built-in names are not.
type wordStyles map[string]wordStyle

type wordStyle struct {
	level   int
	basedOn string
	set     bool // the level is the style's own
}

func (s wordStyles) reader() func(xml.Token) {
	var id string
	return func(token xml.Token) {
		e, ok := token.(xml.StartElement)
		if !ok {
			return
		}
		value := xmlAttribute(e, "val")
		switch {
		case e.Name.Local == "style":
			id = xmlAttribute(e, "styleId")
		case s[id].set:
		case e.Name.Local == "name" && builtInLevel(value) != 0:
			s[id] = wordStyle{level: builtInLevel(value), set: true}
		case e.Name.Local == "outlineLvl":
			s[id] = wordStyle{level: outlineLevel(e), set: true}
		case e.Name.Local == "basedOn":
			s[id] = wordStyle{basedOn: value}
		}
	}
}

func (s wordStyles) level(id string) int {
	const maxAncestors = 16 // ends a cycle
	for i := 0; i < maxAncestors && s[id].basedOn != ""; i++ {
		id = s[id].basedOn
	}
	return s[id].level
}

func builtInLevel(name string) int {
	kind, number, _ := strings.Cut(strings.ToLower(name), " ")
	n, err := strconv.Atoi(number)
	switch {
	case kind == "title" && number == "":
		return 1
	case kind == "heading" && err == nil && n >= 1 && n <= 9:
		return n + 1
	case kind == "toc" && err == nil:
		return contentsLevel
	default:
		return 0
	}
}
