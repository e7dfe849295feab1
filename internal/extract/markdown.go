package extract

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"

	"rankloop/internal/analysis"
)

const characterReference = `&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});`

var (
	oneReference = regexp.MustCompile(`^` + characterReference)
	// headingID is the "{#id}" that site generators accept at a heading's end, with its MDX spelling.
	headingID = regexp.MustCompile(`\\?\{(?:/\* *)?#([\pL\pN_.:-]+)(?: *\*/)?\}\s*$`)
)

// maxLines bounds the parsed tree, which takes far more memory than its text.
const maxLines = 1_000_000

var errTooManyLines = &Error{TooLarge, "the Markdown has more than a million lines; split it"}

// markdown reads one Markdown source. The parser says which bytes a reader sees; all the rest is markup.
type markdown struct {
	outline
	parsed []byte // the source at the same offsets, with what the parser must not see blanked
	shown  []bool // by byte
}

func readMarkdown(source string, mdx bool) (Document, error) {
	m := markdown{outline: outline{source: source}, parsed: []byte(source), shown: make([]bool, len(source))}
	for i, c := range m.parsed {
		if c == '\r' && !strings.HasPrefix(source[i:], "\r\n") {
			m.parsed[i] = '\n'
		}
	}
	if bytes.Count(m.parsed, []byte("\n")) > maxLines {
		return Document{}, errTooManyLines
	}
	front := readFrontMatter(m.parsed)
	copy(m.parsed, strings.Repeat("\n", front.end))
	if mdx {
		blankJSX(m.parsed)
	}
	root := newMarkdownParser(len(source), mdx).Parse(text.NewReader(m.parsed))
	headings := m.showWords(root)
	m.findMarkup(front.end)
	// The first region does not open with the imports of an MDX file.
	start := max(front.end, bytes.LastIndexByte(m.parsed[:len(m.parsed)-len(bytes.TrimLeft(m.parsed, " \t\r\n"))], '\n')+1)
	m.addBlocks(root, span{start, len(source)}, m.nameHeadings(headings))
	if at := strings.Index(source[:front.end], front.title); len(m.blocks) == 0 && at >= 0 {
		m.add(block{span: span{at, at + len(front.title)}})
	}
	doc := m.document(front.title)
	doc.Metadata = front.metadata
	return doc, nil
}

// showWords marks the bytes that a reader sees, and returns the headings.
func (m *markdown) showWords(root ast.Node) (headings []*ast.Heading) {
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // this walker never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Heading:
			headings = append(headings, n)
			if id := m.idOf(n); id != nil {
				copy(m.parsed[linesOf(n).End-len(id[0]):], strings.Repeat("\n", len(id[0])))
			}
		case *ast.Text:
			m.show(span{n.Segment.Start, n.Segment.Stop}, n.Parent().Kind() != ast.KindCodeSpan)
		case *ast.AutoLink:
			start := n.Pos() + len("<")
			m.show(span{start, start + len(n.Label(m.parsed))}, false)
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			for i := range n.Lines().Len() {
				line := n.Lines().At(i)
				m.show(span{line.Start, line.Stop}, false)
			}
		case *ast.HTMLBlock:
			m.showHTML(n)
		}
		return ast.WalkContinue, nil
	})
	return headings
}

// show marks s as words, less what was blanked and, in prose, escapes and character references.
func (m *markdown) show(s span, prose bool) {
	for i := s.Start; i < s.End; i++ {
		c := m.parsed[i]
		if prose && c == '\\' && i+1 < s.End && util.IsPunct(m.parsed[i+1]) {
			i++
		} else if prose && c == '&' {
			if ref := oneReference.FindString(m.source[i:]); html.UnescapeString(ref) != ref {
				i += len(ref) - 1
				continue
			}
		}
		m.shown[i] = m.parsed[i] == m.source[i]
	}
}

// showHTML marks the text between the tags of an HTML block.
func (m *markdown) showHTML(n *ast.HTMLBlock) {
	s := linesOf(n)
	if n.HasClosure() {
		s.End = n.ClosureLine.Stop
	}
	tokens := html.NewTokenizer(bytes.NewReader(m.parsed[s.Start:s.End]))
	inScript := false
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		token := span{s.Start, s.Start + len(tokens.Raw())}
		if kind == html.TextToken && !inScript {
			m.show(token, true)
		}
		name, _ := tokens.TagName()
		inScript = kind == html.StartTagToken && (string(name) == "script" || string(name) == "style")
		s.Start = token.End
	}
}

func linesOf(n ast.Node) span {
	lines := n.Lines()
	if lines.Len() == 0 {
		return span{}
	}
	return span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
}

// findMarkup lists the runs of bytes that are not shown. White space at a run's ends is left out: it parts words.
func (m *markdown) findMarkup(from int) {
	for at := from; at < len(m.shown); at++ {
		start := at
		for at < len(m.shown) && !m.shown[at] {
			at++
		}
		if at == start {
			continue
		}
		if run := m.trim(span{start, at}); run.size() > 0 {
			m.markup = append(m.markup, run)
		}
	}
}

// idOf matches headingID in a heading.
func (m *markdown) idOf(n *ast.Heading) []string {
	s := linesOf(n)
	if !strings.Contains(m.source[s.Start:s.End], "{") {
		return nil
	}
	return headingID.FindStringSubmatch(m.source[s.Start:s.End])
}

func (m *markdown) nameHeadings(nodes []*ast.Heading) map[ast.Node]*heading {
	named := make(map[ast.Node]*heading, len(nodes))
	taken := slugs{}
	for _, n := range nodes {
		s, anchor := linesOf(n), ""
		if id := m.idOf(n); id != nil {
			anchor = label(id[1])
		}
		title := label(analysis.Unmarked(m.source[s.Start:s.End], m.markupIn(s)))
		if anchor == "" {
			anchor = taken.next(title)
		}
		if title != "" {
			named[n] = &heading{n.Level, title, anchor}
		}
	}
	return named
}

// addBlocks shares s among a node's children, each from the start of its first line to the next one's.
// A list, quote or table is one block unless it is too long. A heading inside one opens no section.
func (m *markdown) addBlocks(parent ast.Node, s span, headings map[ast.Node]*heading) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		own := s
		if next := n.NextSibling(); next != nil {
			own.End = min(max(bytes.LastIndexByte(m.parsed[:startOf(next)], '\n')+1, s.Start), s.End)
		}
		if child := n.FirstChild(); own.size() > wholeBytes && child != nil && child.Type() == ast.TypeBlock {
			m.addBlocks(n, own, nil)
		} else {
			m.add(block{span: own, heading: headings[n]})
		}
		s.Start = own.End
	}
}

func startOf(n ast.Node) int {
	if n.Lines().Len() > 0 && n.Kind() != ast.KindFencedCodeBlock {
		return n.Lines().At(0).Start
	}
	return max(n.Pos(), 0)
}
