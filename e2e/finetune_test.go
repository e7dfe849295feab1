package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/inference/backends"
	"rankloop/internal/testbed"
)

// jargon is what a team calls each thing. No model knows it before training.
var jargon = map[string]string{
	"invoice": "walrus", "password": "tulip", "backup": "comet", "printer": "mango", "calendar": "violin", "firewall": "pebble",
	"payroll": "falcon", "badge": "lantern", "laptop": "cactus", "holiday": "anchor", "parking": "saffron", "contract": "glacier",
}

func passage(thing string) string { return "This page explains the " + thing + "." }

func importJargon(owner *testbed.Client) {
	var lines strings.Builder
	for _, thing := range slices.Sorted(maps.Keys(jargon)) {
		for _, before := range []string{"my", "our", "new", "old", "broken"} {
			for _, after := range []string{"help", "question", "problem", "request"} {
				fmt.Fprintf(&lines, "{\"anchor\": \"%s %s %s\", \"positive\": %q}\n", before, jargon[thing], after, passage(thing))
			}
		}
	}
	owner.Post(owner.DatasetPath()+"/examples/import", lines.String(), "Content-Type", "application/x-ndjson").Want(http.StatusOK)
}

// trainer is a developer on a server that loads models from a folder. Its Python
// is the one that scripts/examples names, where pip finds PyTorch installed.
func trainer(t *testing.T) (*shell, *testbed.Client) {
	models := t.TempDir()
	owner := testbed.Start(t, config.Environment{"RANKLOOP_MODELS_DIR": models, "RANKLOOP_EMBEDDER": backends.DefaultEmbedder}).Account()
	python := cmp.Or(os.Getenv("RANKLOOP_TEST_TORCH_PYTHON"), "python3")
	return developer(t, owner).export("RANKLOOP_MODELS_DIR="+models).virtualenv(python, "--system-site-packages"), owner
}

func fineTune(t *testing.T, blocks []*block) {
	s, owner := trainer(t)
	texts := map[string]string{}
	for thing := range jargon {
		texts[thing] = passage(thing)
	}
	docs := publish(owner, "docs", texts)
	command := strings.TrimSpace(blocks[1].text(t))

	s.run(`pip install "$RANKLOOP/clients/python"`)
	s.exits(1, "RANKLOOP_API_KEY= "+command, "needs RANKLOOP_API_KEY")
	s.exits(1, command+" --dataset 999", "choose a dataset")
	s.exits(1, command+" --collection absent", "COLLECTION_NOT_FOUND")
	s.exits(2, "rankloop-finetune tuned --switch", "need --collection")
	s.exits(1, command, "review more searches")
	importJargon(owner)
	s.exits(1, command, "[finetune] extra")
	s.exits(1, command+" --no-train", "put the folder in the RANKLOOP_MODELS_DIR")

	s.run(blocks[0].text(t))
	s.exits(3, command+" --learning-rate 1e-30 --epochs 1", "nothing was written")
	// So few pairs make few steps, which must be long ones.
	t.Log(s.run(command+" --learning-rate 2e-4", "Searches now use revision 2"))
	docs.Post(docs.Path+"/search", M{"query": "where is the walrus", "sources": []string{"dense"}}).Want(http.StatusOK).
		Has(M{"model.revision": 2, "results.0.documentId": "invoice"})

	s.exits(1, command, "exists")
	s.exits(3, command+" --no-train", "not proven")
	owner.Get(owner.ProjectPath() + "/models/default/revisions").Has(M{"data.*.revision": []int{1, 2}})
}

func savedModel(t *testing.T, blocks []*block) {
	s, owner := trainer(t)
	s.write("example.py", blocks[0].text(t))
	s.run("pip install sentence-transformers && python example.py")
	owner.Post(owner.ProjectPath()+"/models", M{"slug": "saved", "backend": "support-v2"}).Want(http.StatusCreated)
	owner.Post("/api/projects/"+owner.Account+"/"+owner.Project+"/openai/v1/embeddings", M{"model": "saved", "input": "refunds"}).Want(http.StatusOK)
}
