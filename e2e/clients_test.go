package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
)

// The manual's programs, each after the page's own install from a new clone.

// developer is a shell in an empty project, with $RANKLOOP as the manual means it.
func developer(t *testing.T, owner *testbed.Client) *shell {
	return newShell(t).as(owner).export("RANKLOOP=" + clone(t))
}

// virtualenv makes one and enters it.
func (s *shell) virtualenv(python string, flags string) *shell {
	s.t.Helper()
	s.run(python + " -m venv " + flags + " venv")
	return s.export("PATH="+filepath.Join(s.dir, "venv/bin")+":"+os.Getenv("PATH"), "PIP_CONSTRAINT="+filepath.Join(root, ".ci/constraints.txt"))
}

// searchReportAndReview installs a client with the first block, saves the second as file, and checks what it does.
func searchReportAndReview(t *testing.T, blocks []*block, prepare func(*shell), file, run string) {
	owner := testbed.Start(t).Account()
	publish(owner, "docs", map[string]string{"a": "Pause a run at any step."})
	s := developer(t, owner)
	prepare(s)
	s.run(blocks[0].text(t))
	s.write(file, blocks[1].text(t, `"acme", "support", 42`, fmt.Sprintf("%q, %q, %d", owner.Account, owner.Project, owner.DatasetID)))
	s.run(run, "a Pause a run at any step.")
	owner.Get(owner.DatasetPath() + "/examples").Has(M{
		"data.*.positive": []string{"Resume continues a run."}, "data.*.negative": []string{"Cancel ends a run."},
	})
}

func pythonClient(t *testing.T, blocks []*block) {
	searchReportAndReview(t, blocks, func(s *shell) { s.virtualenv("python3", "") }, "example.py", "python example.py")
}

func typeScriptClient(t *testing.T, blocks []*block) {
	searchReportAndReview(t, blocks, func(s *shell) { s.write("package.json", `{"type": "module"}`) }, "example.ts",
		`tools=$RANKLOOP/clients/typescript/node_modules
		"$tools/.bin/tsc" --strict --skipLibCheck --module nodenext --target es2023 --typeRoots "$tools/@types" --types node example.ts
		node example.js`)
}

func goClient(t *testing.T, blocks []*block) {
	searchReportAndReview(t, blocks, func(s *shell) { s.run("go mod init example") }, "main.go", "go run .")
}

func openAIClient(t *testing.T, blocks []*block) {
	owner := testbed.Start(t, config.Environment{"RANKLOOP_EMBEDDER": modelService(t).URL}).Account()
	s := newShell(t).as(owner).virtualenv("python3", "")
	s.run(blocks[0].text(t))
	s.write("example.py", blocks[1].text(t))
	s.run("python example.py", fmt.Sprintln(inferencetest.Dimensions))
}
