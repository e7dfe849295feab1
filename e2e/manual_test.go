package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"rankloop/internal/config"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

var slow = flag.Bool("slow", false, "run the examples that need Python, Node.js or a build, as scripts/examples does")

// An example takes all the blocks under one heading. The sh blocks that none
// takes are run by TestShellExamples, and any other is a failure.
type example struct {
	page, heading string
	// fences are the blocks' languages, in order.
	fences string
	test   func(*testing.T, []*block)
}

var quickExamples = []example{
	{"docs/cli.md", "MCP", "json", mcpSettings},
	{"docs/documents.md", "CSV and JSON Lines", "csv", csvUpload},
	{"docs/models.md", "Over HTTP", "dotenv dotenv", httpModels},
	{"docs/operating.md", "On your own servers", "sh", ownServers},
	{"docs/search.md", "The answer", "json", searchAnswer},
}

var slowExamples = []example{
	{"README.md", "Rankloop", "sh", runFromAClone},
	{"docs/install.md", "From a clone", "sh", runFromAClone},
	{"docs/install.md", "From an archive, or with Go", "sh sh sh", installElsewhere},
	{"docs/clients.md", "Python", "sh python", pythonClient},
	{"docs/clients.md", "TypeScript", "sh typescript", typeScriptClient},
	{"docs/clients.md", "Go", "sh go", goClient},
	{"docs/accounts.md", "Hosted models", "sh python", openAIClient},
	{"docs/fine-tuning.md", "Running it", "sh sh", fineTune},
	{"docs/models.md", "From a folder", "python", savedModel},
	{"docs/operating.md", "Fixtures", "sh", newFixture},
	{"docs/ranking.md", "Results", "sh", rankingBenchmark},
	{"docs/speed.md", "The vector scan", "sh", vectorScan},

	// These are only validated, by the programs that would read them.
	{"docs/install.md", "With Docker Compose", "sh", composeCommands},
	{"docs/operating.md", "The soak", "sh", soakFlags},
	{"docs/speed.md", "Speed", "sh", benchFlags},
	{"docs/architecture.md", "Architecture", "mermaid mermaid", diagrams},
}

type block struct {
	page, heading, fence, code string
	line                       int
	used                       bool
}

// text is the block's code, with each placeholder replaced by the word after it.
func (b *block) text(t *testing.T, replacements ...string) string {
	t.Helper()
	for pair := range slices.Chunk(replacements, 2) {
		if !strings.Contains(b.code, pair[0]) {
			t.Fatalf("%s:%d no longer holds %q", b.page, b.line, pair[0])
		}
	}
	b.used = true
	return strings.NewReplacer(replacements...).Replace(b.code)
}

// manual is every code block, fenced or indented, of the READMEs and docs/.
func manual(t *testing.T) (blocks []*block) {
	for _, pattern := range []string{"*.md", "docs/*.md", "clients/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		stores.Must(t, err)
		for _, path := range paths {
			source, err := os.ReadFile(path)
			stores.Must(t, err)
			blocks = append(blocks, readBlocks(strings.TrimPrefix(path, root+"/"), source)...)
		}
	}
	return blocks
}

func readBlocks(page string, source []byte) (blocks []*block) {
	heading := ""
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch kind := node.Kind(); {
		case !entering:
		case kind == ast.KindHeading:
			heading = string(node.Lines().Value(source))
		case kind == ast.KindFencedCodeBlock || kind == ast.KindCodeBlock:
			b := &block{page: page, heading: heading, code: string(node.Lines().Value(source)), line: 1 + strings.Count(string(source[:node.Pos()]), "\n")}
			if fenced, ok := node.(*ast.FencedCodeBlock); ok {
				b.fence = string(fenced.Language(source))
			}
			blocks = append(blocks, b)
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

func section(t *testing.T, page, heading string) []*block {
	return slices.DeleteFunc(manual(t), func(b *block) bool { return b.page != page || b.heading != heading })
}

func (b *block) taken() bool {
	return slices.ContainsFunc(slices.Concat(quickExamples, slowExamples), func(e example) bool { return e.page == b.page && e.heading == b.heading })
}

func TestEveryBlockHasATest(t *testing.T) {
	for _, b := range manual(t) {
		if b.fence != "sh" && !b.taken() {
			t.Errorf("%s:%d: nothing runs this %q block: add an example for %q", b.page, b.line, b.fence, b.heading)
		}
	}
	for _, e := range slices.Concat(quickExamples, slowExamples) {
		var fences []string
		for _, b := range section(t, e.page, e.heading) {
			fences = append(fences, b.fence)
		}
		if found := strings.Join(fences, " "); found != e.fences {
			t.Errorf("%s has the blocks %q under %q, and its test runs %q", e.page, found, e.heading, e.fences)
		}
	}
	if !isCIStep(t, "scripts/examples") {
		t.Error(".ci/run must run the slow examples")
	}
}

// isCIStep reports whether .ci/run runs a line of the manual, with at most a timeout added.
func isCIStep(t *testing.T, line string) bool {
	script, err := os.ReadFile(filepath.Join(root, ".ci/run"))
	stores.Must(t, err)
	command, _, _ := strings.Cut(line, "#")
	step := "\nstep " + strings.TrimSpace(command)
	return strings.Contains(string(script), step+"\n") || strings.Contains(string(script), step+" -timeout ")
}

func TestExamples(t *testing.T) {
	t.Parallel()
	examples := quickExamples
	if *slow {
		examples = slowExamples
	}
	for _, e := range examples {
		t.Run(filepath.Base(e.page)+":"+e.heading, func(t *testing.T) {
			t.Parallel()
			blocks := section(t, e.page, e.heading)
			e.test(t, blocks)
			for _, b := range blocks {
				if !b.used {
					t.Errorf("%s:%d was left out", b.page, b.line)
				}
			}
		})
	}
}

// Each page's sh blocks run in order, as one script, in an empty folder and as a new account.
func TestShellExamples(t *testing.T) {
	t.Parallel()
	scripts := map[string]string{}
	for _, b := range manual(t) {
		if b.fence == "sh" && !b.taken() {
			scripts[b.page] += b.code
		}
	}
	server := newShell(t)
	server.up()
	for page, script := range scripts {
		t.Run(filepath.Base(page), func(t *testing.T) {
			reader := newShell(t)
			reader.data = server.data
			account := printedAccount(t, reader.run("rankloop account create --operator "+testbed.Fresh("reader")))
			account.URL = server.credentials().URL
			// A curl that meets a refusal must fail the page.
			reader.signIn(account).run(`curl() { command curl --fail-with-body "$@"; }; set -x` + "\n" + script)
		})
	}
}

var indentedObject = regexp.MustCompile(`(?ms)^\{$.*?^\}$`)

// printedAccount finds what `account create` printed, among lines of log.
func printedAccount(t *testing.T, output string) (account config.Credentials) {
	stores.Must(t, json.Unmarshal([]byte(indentedObject.FindString(output)), &account))
	return account
}

// followTheLoop runs the README's loop.
func followTheLoop(s *shell) {
	s.t.Helper()
	s.run(section(s.t, "README.md", "The loop")[0].code, "World 1 is active", "refunds.md", "Reported as")
}
