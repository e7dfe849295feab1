//go:build packages

package conformance

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// examples say how to save and run each program of the manual, in the folder of the installed packages.
var examples = map[string]struct{ file, script string }{
	"python":     {"example.py", "python/bin/python example.py"},
	"typescript": {"example.ts", "npm run --silent compile -- example.ts && node example.js"},
	"go": {"example/main.go", `cd example && go mod init example &&
		go mod edit -require rankloop@v0.0.0 -replace "rankloop=$RANKLOOP" && go mod tidy && go run .`},
}

func TestManual(t *testing.T) {
	root, err := filepath.Abs("../..")
	stores.Must(t, err)
	manual, err := os.ReadFile(filepath.Join(root, "docs/clients.md"))
	stores.Must(t, err)
	blocks := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	if len(blocks) != len(examples) {
		t.Fatalf("the manual has %d programs", len(blocks))
	}
	bed := testbed.Start(t)
	for _, block := range blocks {
		t.Run(block[1], func(t *testing.T) {
			owner, example := bed.Account().In(t), examples[block[1]]
			owner.Post("/api/v1/collections", object{"id": "docs"}).Want(http.StatusCreated)
			owner.Post(collection+"/documents", object{"documents": []object{{"id": "a", "text": "Pause a run at any step."}}}).Want(http.StatusOK)
			activate(t, owner)

			path := filepath.Join(installed, example.file)
			program := strings.ReplaceAll(block[2], `"acme", "support", 42`, fmt.Sprintf("%q, %q, %d", owner.Account, owner.Project, owner.DatasetID))
			stores.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			stores.Must(t, os.WriteFile(path, []byte(program), 0o600))
			cmd := exec.CommandContext(t.Context(), "sh", "-c", example.script)
			cmd.Dir, cmd.Env = installed, append(os.Environ(), "RANKLOOP="+root, "RANKLOOP_URL="+bed.URL, "RANKLOOP_API_KEY="+owner.APIKey)
			if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "a Pause a run at any step.") {
				t.Fatalf("%v: %s", err, output)
			}
			owner.Get(owner.DatasetPath() + "/examples").Has(object{
				"data.*.positive": []string{"Resume continues a run."}, "data.*.negative": []string{"Cancel ends a run."},
			})
		})
	}
}
