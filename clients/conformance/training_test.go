//go:build packages && training

package conformance

import (
	"net/http"
	"os"
	"regexp"
	"testing"

	"rankloop/internal/testbed/stores"
)

// TestTraining runs the manual's command. It needs rankloop-finetune, with its extra, on the PATH.
func TestTraining(t *testing.T) {
	manual, err := os.ReadFile("../../docs/fine-tuning.md")
	stores.Must(t, err)
	command := regexp.MustCompile("```sh\n(.*)").FindStringSubmatch(string(manual))[1]
	f := startFineTuning(t, "sentence-transformers/all-MiniLM-L6-v2")
	f.addPairs()

	f.run(command+" --learning-rate 1e-30 --epochs 1", 3, "nothing was written")
	// So few pairs make few steps, which must be long ones.
	f.run(command+" --learning-rate 2e-4", 0, "Searches now use revision 2")
	f.Post(collection+"/search", object{"query": "where is the walrus", "sources": []string{"dense"}}).Want(http.StatusOK).
		Has(object{"model.revision": 2, "results.0.documentId": "invoice"})

	f.run(command, 1, "exists")
	f.run(command+" --no-train", 3, "not proven")
	f.Get(f.ProjectPath() + "/models/default/revisions").Has(object{"data.*.revision": []int{1, 2}})
}
