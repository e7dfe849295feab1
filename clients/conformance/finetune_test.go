//go:build packages

package conformance

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/testbed"
)

// fineTuning is an account with the collection "docs", on a server that loads models from a folder.
type fineTuning struct {
	*testbed.Client
	t      *testing.T
	models string
}

// jargon is what a team calls each thing. No model knows it before training.
var jargon = map[string]string{
	"invoice": "walrus", "password": "tulip", "backup": "comet", "printer": "mango", "calendar": "violin", "firewall": "pebble",
	"payroll": "falcon", "badge": "lantern", "laptop": "cactus", "holiday": "anchor", "parking": "saffron", "contract": "glacier",
}

func startFineTuning(t *testing.T, embedder string) fineTuning {
	models := t.TempDir()
	owner := testbed.Start(t, config.Environment{"RANKLOOP_MODELS_DIR": models, "RANKLOOP_EMBEDDER": embedder}).Account()
	var documents []object
	for thing := range jargon {
		documents = append(documents, object{"id": thing, "text": passage(thing)})
	}
	owner.Post("/api/v1/collections", object{"id": "docs"}).Want(http.StatusCreated)
	owner.Post(collection+"/documents", object{"documents": documents}).Want(http.StatusOK)
	activate(t, owner)
	return fineTuning{owner, t, models}
}

func passage(thing string) string { return "This page explains the " + thing + "." }

func (f fineTuning) addPairs() {
	var lines strings.Builder
	for thing, word := range jargon {
		for _, before := range []string{"my", "our", "new", "old", "broken"} {
			for _, after := range []string{"help", "question", "problem", "request"} {
				fmt.Fprintf(&lines, "{\"anchor\": \"%s %s %s\", \"positive\": %q}\n", before, word, after, passage(thing))
			}
		}
	}
	f.Post(f.DatasetPath()+"/examples/import", lines.String(), "Content-Type", "application/x-ndjson").Want(http.StatusOK)
}

// run wants a shell command to end with that status, having said that.
func (f fineTuning) run(command string, status int, says string) {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "sh", "-c", command)
	cmd.Env = append(os.Environ(), "RANKLOOP_URL="+f.URL, "RANKLOOP_API_KEY="+f.APIKey, "RANKLOOP_MODELS_DIR="+f.models)
	output, _ := cmd.CombinedOutput()
	f.t.Logf("%s\n%s", command, output)
	if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), says) {
		f.t.Fatalf("want status %d and %q, got %v", status, says, cmd.ProcessState)
	}
}

func TestFineTuneSaysWhatIsMissing(t *testing.T) {
	f := startFineTuning(t, "none")
	command := filepath.Join(installed, "python/bin/rankloop-finetune") + ` "$RANKLOOP_MODELS_DIR/tuned"`
	f.run("RANKLOOP_API_KEY= "+command, 1, "needs RANKLOOP_API_KEY")
	f.run(command+" --dataset 999", 1, "choose a dataset")
	f.run(command+" --collection absent", 1, "COLLECTION_NOT_FOUND")
	f.run(command+" --switch", 2, "need --collection")
	f.run(command, 1, "review more searches")
	f.addPairs()
	f.run(command, 1, "[finetune] extra")
	f.run(command+" --no-train --collection docs", 1, "put the folder in the RANKLOOP_MODELS_DIR")
}
