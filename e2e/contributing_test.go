package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// The manual's commands for those who work on Rankloop: benchmarks, the soak and fixtures.

// contributor is a shell in the checkout, for commands that change no tracked file.
func contributor(t *testing.T) *shell {
	s := newShell(t)
	s.dir = root
	return s
}

func newFixture(t *testing.T, blocks []*block) {
	s := newShell(t)
	s.dir = clone(t)
	s.run(blocks[0].text(t) + "test -s internal/app/testdata/NAME/rankloop.dump")
}

// rankingBenchmark runs the default models on a collection of two documents.
func rankingBenchmark(t *testing.T, blocks []*block) {
	s := newShell(t).export("RANKLOOP_EMBEDDER=", "RANKLOOP_RERANKER=")
	s.write("beir/corpus.jsonl", `{"_id": "a", "text": "Refunds go back to the card that paid."}`+"\n"+`{"_id": "b", "text": "Book the train early."}`)
	s.write("beir/queries.jsonl", `{"_id": "1", "text": "refunds"}`)
	s.write("beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\n1\ta\t1\n")
	script := blocks[0].text(t, "FOLDER...", "-cache "+filepath.Join(s.dir, "cache")+" "+filepath.Join(s.dir, "beir"))
	s.dir = root
	for line := range strings.Lines(script) {
		s.run(line, "| 1.0000 |")
	}
}

func vectorScan(t *testing.T, blocks []*block) {
	contributor(t).run(blocks[0].text(t, "-bench .", "-bench . -benchtime 1x"), "BenchmarkSearch/1000000")
}

// soakFlags stops each run that is not CI's own once its flags are parsed.
func soakFlags(t *testing.T, blocks []*block) {
	for line := range strings.Lines(blocks[0].text(t)) {
		if command, _, _ := strings.Cut(line, "#"); !isCIStep(t, line) {
			contributor(t).run(strings.TrimSpace(command)+" -help", "-faults")
		}
	}
}

func benchFlags(t *testing.T, blocks []*block) {
	s := newShell(t).export("PYTHONPATH="+filepath.Join(root, "bench"), "RANKLOOP_BENCH_CACHE="+t.TempDir())
	s.run("mkdir scifact && touch paragraphs.jsonl.gz")
	parse := "python3 -B " + filepath.Join(root, "e2e/testdata/bench_flags.py")
	s.run(blocks[0].text(t, "scripts/bench", parse, "~/", "./"))
	s.exits(2, parse+" no-such-row", "there is no row")
}

func diagrams(t *testing.T, blocks []*block) {
	s := newShell(t)
	s.run(`cp "` + root + `"/e2e/testdata/mermaid/{package*.json,parse.mjs} . && npm ci`)
	for _, b := range blocks {
		s.write("diagram", b.text(t))
		s.run("node parse.mjs < diagram")
	}
	s.exits(1, "echo 'flowchart LR; a --> [' | node parse.mjs", "Parse error")
}
