package extract

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxNesting is how many lists, items and quotes may be open at once. Deeper marks are read as text.
const maxNesting = 32

// newMarkdownParser gives goldmark's CommonMark parser, with tables, and held to linear time for a source of that size.
func newMarkdownParser(size int, mdx bool) parser.Parser {
	work := allowance(1<<28 + 128*size)
	blocks := []parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(),
		shallow{parser.NewListParser(), &work}, parser.NewListItemParser(), shallow{parser.NewBlockquoteParser(), &work},
		parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), tableParser{},
	}
	if !mdx {
		blocks = append(blocks, parser.NewCodeBlockParser(), parser.NewHTMLBlockParser())
	}
	var options []parser.Option
	for i, p := range append(blocks, parser.NewParagraphParser()) {
		if mdx {
			p = indentable{p}
		}
		options = append(options, parser.WithBlockParsers(util.Prioritized(p, i)))
	}
	for _, p := range append(parser.DefaultInlineParsers(), util.Prioritized(extension.NewStrikethroughParser(), 500)) {
		if inline, ok := p.Value.(parser.InlineParser); ok {
			options = append(options, parser.WithInlineParsers(util.Prioritized(meteredInline{inline, &work}, p.Priority)))
		}
	}
	return parser.NewParser(append(options, parser.WithParagraphTransformers(util.Prioritized(meteredReferences{&work}, 0)))...)
}

// allowance is how many more bytes the parser may scan. Each inline mark can cost a scan of its whole paragraph,
// which is quadratic in a huge paragraph of marks. Marks that the allowance does not cover are read as text.
type allowance int

// nodeCost is charged for each node, so that the allowance bounds the tree's memory too.
const nodeCost = 512

func (a *allowance) spend(cost int) bool {
	if cost > int(*a) {
		return false
	}
	*a -= allowance(cost)
	return true
}

type meteredInline struct {
	parser.InlineParser
	work *allowance
}

func (p meteredInline) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if !p.work.spend(nodeCost + linesOf(parent).size()) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

func (p meteredInline) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// meteredReferences finds link reference definitions, which goldmark does by copying the later lines for each one.
type meteredReferences struct{ work *allowance }

func (t meteredReferences) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if lines := node.Lines().Len(); t.work.spend(8 * lines * lines) {
		parser.LinkReferenceParagraphTransformer.Transform(node, reader, pc)
	}
}

// shallow opens a list or a quote within maxNesting and the allowance.
type shallow struct {
	parser.BlockParser
	work *allowance
}

func (p shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxNesting || !p.work.spend(nodeCost) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// indentable accepts a block at any indentation, as MDX does.
type indentable struct{ parser.BlockParser }

func (indentable) CanAcceptIndentedLine() bool { return true }

func (p indentable) Continue(node ast.Node, reader text.Reader, pc parser.Context) parser.State {
	line, _ := reader.PeekLine()
	if bare := util.TrimLeftSpace(line); node.Kind() == ast.KindFencedCodeBlock &&
		(bytes.HasPrefix(bare, []byte("```")) || bytes.HasPrefix(bare, []byte("~~~"))) {
		reader.Advance(len(line) - len(bare))
	}
	return p.BlockParser.Continue(node, reader, pc)
}

// tableParser reads lines that start with a pipe as rows, and leaves out the rule under the header. The pipes stay,
// since they tell a model where cells end. goldmark's own table drops the cells that outnumber the header's.
type tableParser struct{}

func (tableParser) Trigger() []byte                             { return []byte{'|'} }
func (tableParser) CanInterruptParagraph() bool                 { return true }
func (tableParser) CanAcceptIndentedLine() bool                 { return false }
func (tableParser) Close(ast.Node, text.Reader, parser.Context) {}

func (p tableParser) Open(_ ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	table := ast.NewTextBlock()
	if p.Continue(table, reader, pc) == parser.Close {
		return nil, parser.NoChildren
	}
	return table, parser.NoChildren
}

func (tableParser) Continue(table ast.Node, reader text.Reader, _ parser.Context) parser.State {
	line, segment := reader.PeekLine()
	if !bytes.HasPrefix(util.TrimLeftSpace(line), []byte("|")) {
		return parser.Close
	}
	if len(bytes.Trim(line, "|:- \t\r\n")) > 0 {
		row := ast.NewTextBlock()
		row.Lines().Append(segment.TrimLeftSpace(reader.Source()))
		table.AppendChild(table, row)
	}
	reader.AdvanceToEOL()
	return parser.Continue | parser.NoChildren
}
