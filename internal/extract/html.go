package extract

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// maxTags bounds the parsed tree, which takes far more memory than its markup.
const maxTags = 1_000_000

var (
	errTooManyTags = &Error{TooLarge, "the page has more than a million tags; split it"}
	errBrokenHTML  = &Error{Broken, "the page's elements are nested too deeply to be read"}

	headingElements   = setOf("h1 h2 h3 h4 h5 h6")
	paragraphElements = setOf("address article aside blockquote caption dd details div dl dt fieldset figcaption figure " +
		"footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p section summary table ul")
	unreadElements = setOf("audio button canvas dialog head iframe nav noscript rp rt script select style svg template title video")
	unreadRoles    = setOf("banner complementary contentinfo menu menubar navigation search")
	// frameElements surround a page's content, unless they are inside it.
	frameElements = setOf("aside footer header")
	// navigationNames are the classes and ids of navigation in pages that do not use <nav>.
	navigationNames = setOf("breadcrumb breadcrumbs footer headerlink nav navbar navfooter navheader navigation sidebar " +
		"skip-link sphinxsidebar toc")
	// calloutNames are the classes of boxes whose heading covers only the box, and so opens no section.
	calloutNames = setOf("admonition alert callout caution important note tip warning")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func readHTML(data []byte) (Document, error) {
	if bytes.Count(data, []byte("<")) > maxTags {
		return Document{}, errTooManyTags
	}
	// The library falls back on Windows-1252 when the first kilobyte is ASCII and declares nothing.
	if encoding, name, _ := charset.DetermineEncoding(data, ""); name != "windows-1252" || !utf8.Valid(data) {
		decoded, err := encoding.NewDecoder().Bytes(data)
		if err != nil {
			return Document{}, errEncoding
		}
		if bytes.IndexByte(decoded, 0) >= 0 && !utf8.Valid(data) {
			return Document{}, errBinary
		}
		data = decoded
	}
	root, err := html.Parse(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	if err != nil {
		return Document{}, errBrokenHTML
	}
	title := ""
	if n := find(root, func(n *html.Node) bool { return n.DataAtom == atom.Title && n.Namespace == "" }); n != nil {
		title = textIn(n)
	}
	content := find(root, func(n *html.Node) bool { return isMain(n) && !isHidden(n) })
	if content == nil {
		content = root
	}
	page := htmlPage{aroundTitle: map[*html.Node]bool{}}
	for n := find(content, func(n *html.Node) bool { return n.DataAtom == atom.H1 }); n != nil; n = n.Parent {
		page.aroundTitle[n] = true
	}
	page.children(content, content != root)
	// <title> often adds the site's name to the heading, and that would match on every page.
	if top := topHeading(page.blocks); top != "" && strings.HasPrefix(label(title), top+" ") {
		title = top
	}
	return page.document(title)
}

type htmlPage struct {
	composer
	aroundTitle map[*html.Node]bool // the first <h1> and its ancestors, which are content whatever they are called
	lastID      string              // the last id with no text after it: generators put a heading's id on its section
	inHeading   bool
}

func (p *htmlPage) children(parent *html.Node, inContent bool) {
	callout := hasName(attribute(parent, "class"), calloutNames) && !p.aroundTitle[parent]
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			p.write(strings.ReplaceAll(n.Data, "\n", " "))
			if !p.inHeading && strings.TrimSpace(n.Data) != "" {
				p.lastID = ""
			}
		case n.Type != html.ElementNode || p.skips(n, inContent):
		case headingElements[n.Data] && !callout && !p.inHeading:
			p.heading(n)
		default:
			p.element(n, inContent || n.DataAtom == atom.Article || n.DataAtom == atom.Section)
		}
	}
}

func (p *htmlPage) element(n *html.Node, inContent bool) {
	if id := idOf(n); id != "" {
		p.lastID = id
	}
	if p.inHeading && isPermalink(n) {
		return
	}
	switch n.DataAtom {
	case atom.Pre:
		p.flush()
		p.add(textIn(n), nil)
		p.lastID = ""
	case atom.Br:
		p.write("\n")
	case atom.Img:
		p.write(" " + attribute(n, "alt") + " ")
	case atom.Tr:
		p.startRow()
		p.children(n, inContent)
		p.endRow()
	case atom.Td, atom.Th:
		p.startCell()
		p.children(n, inContent)
	default:
		parts := paragraphElements[n.Data] && !p.inHeading
		if parts {
			p.endParagraph()
		}
		p.children(n, inContent)
		if parts {
			p.endParagraph()
		}
	}
}

func (p *htmlPage) heading(n *html.Node) {
	p.flush()
	p.inHeading = true
	p.children(n, true)
	p.endHeading(int(n.Data[1]-'0'), cmp.Or(idOf(n), p.lastID))
	p.inHeading, p.lastID = false, ""
}

func (p *htmlPage) skips(n *html.Node, inContent bool) bool {
	switch {
	case unreadElements[n.Data] && !p.inHeading || isHidden(n):
		return true
	case p.inHeading: // an accordion's heading is a button
		return unreadElements[n.Data] && n.DataAtom != atom.Button
	case p.aroundTitle[n] || n.DataAtom == atom.Body || n.DataAtom == atom.Html:
		return false
	case unreadRoles[attribute(n, "role")] || frameElements[n.Data] && !inContent:
		return true
	}
	names := attribute(n, "class")
	if !inContent && n.DataAtom == atom.Div { // elsewhere an id is more likely a heading's slug
		names += " " + attribute(n, "id")
	}
	return hasName(names, navigationNames)
}

func hasName(names string, among map[string]bool) bool {
	for name := range strings.FieldsSeq(strings.ToLower(names)) {
		if among[name] {
			return true
		}
	}
	return false
}

// isPermalink finds the lone sign, such as "¶", that links to a heading.
func isPermalink(n *html.Node) bool {
	return n.DataAtom == atom.A && strings.HasPrefix(attribute(n, "href"), "#") && !strings.ContainsFunc(textIn(n), isWordRune)
}

func isMain(n *html.Node) bool { return n.DataAtom == atom.Main || attribute(n, "role") == "main" }

// isHidden leaves tab panels in, since a click shows them.
func isHidden(n *html.Node) bool {
	for _, a := range n.Attr {
		if a.Key == "hidden" && a.Val != "until-found" || a.Key == "aria-hidden" && a.Val == "true" {
			return attribute(n, "role") != "tabpanel"
		}
	}
	return false
}

func idOf(n *html.Node) string {
	if id := attribute(n, "id"); id != "" || n.DataAtom != atom.A {
		return id
	}
	return attribute(n, "name")
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func find(root *html.Node, matches func(*html.Node) bool) *html.Node {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && matches(n) {
			return n
		}
	}
	return nil
}

// textIn gives an element's text with its white space as written.
func textIn(root *html.Node) string {
	var text strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		} else if n.DataAtom == atom.Br {
			text.WriteByte('\n')
		}
	}
	return text.String()
}
