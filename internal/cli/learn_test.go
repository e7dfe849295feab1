package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestEvalGatesOnRanking(t *testing.T) {
	u, dir := newUser(t), handbook(t)
	u.run("sync", dir, "--activate").want(0)
	labels := write(t, t.TempDir(),
		"good.csv", "Query;Document ID\nworking days;billing.md\nforgot password;account/reset password.md\n",
		"half.jsonl", `{"query": "working days", "document": "billing.md"}`+"\n"+`{"query": "espresso", "document": "billing.md"}`,
		"bad.csv", "query,document,relevance\nrefunds,billing.md,high\n",
		"qrels.tsv", "query-id\tcorpus-id\tscore\nq1\tbilling.md\t1\n", "queries.jsonl", `{"_id": "q1", "text": "working days"}`)
	eval := func(file string, flags ...string) outcome {
		return u.run(append([]string{"eval", "--judgments", filepath.Join(labels, file)}, flags...)...)
	}
	eval("good.csv", "--at-least", "0.9").want(0, "on 2 queries: 1.000")
	eval("half.jsonl", "--at-least", "0.9").want(exitGate, "0.5000, below 0.9")
	eval("bad.csv").want(exitFailed, "line 2")
	u.run("eval", "--qrels", filepath.Join(labels, "qrels.tsv"), "--queries", filepath.Join(labels, "queries.jsonl")).want(0, "1.000")

	u.run("sync", write(t, dir, "billing.md", "Under construction.")).want(0)
	eval("good.csv", "--world", "2", "--max-drop", "0.1").want(exitGate, "1.000 active, 0.500 new", "fell by 0.5")
	eval("good.csv", "--world", "2", "--max-drop", "0.5").want(0)
	if u.run("eval").code == 0 {
		t.Error("a gate with no pairs to judge by passed")
	}
}

func TestLearnActivatesOnlyWhatIsProven(t *testing.T) {
	u, dir := newUser(t), t.TempDir()
	// Users call each page by a word that it does not hold.
	const pages, wordings = 20, 15
	pairs := []string{"anchor,positive"}
	for page := range pages {
		text := fmt.Sprintf("The procedure for form%c is described here.", 'a'+page)
		write(t, dir, fmt.Sprint(page, ".txt"), text)
		for wording := range wordings {
			pairs = append(pairs, fmt.Sprintf("nickname%c wording%c,%s", 'a'+page, 'a'+wording, text))
		}
	}
	u.run("sync", dir, "-c", "forms", "--activate").want(0)
	u.pipe(strings.Join(pairs[:4], "\n"), "import", "-", "--format", "csv").want(0)
	u.run("learn", "--activate").want(0, "not_enough_evidence", "Searches are unchanged.")

	u.pipe(strings.Join(pairs, "\n"), "import", "-", "--format", "csv").want(0)
	u.run("learn").want(0, "improved", "--activate")
	u.run("search", "nicknamec").want(0, "Nothing matches")
	u.run("learn", "--activate").want(0, "now follow")
	u.run("search", "nicknamec", "-n", "1").want(0, "formc")
}
