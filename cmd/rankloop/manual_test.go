package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"rankloop/internal/testbed/stores"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")
	// What builds, tests or starts the product, or needs Python or Node.js, cannot run in here.
	outerCommand = regexp.MustCompile(`(?m)^(\w+=\S+ )*(scripts/|\.ci/|bench/|go |git |pip |npm |rankloop up|rankloop-finetune)`)
)

// Each page's sh blocks run in order, as one script, in an empty folder and as
// a new account. Put what cannot be run in a console block.
func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	server := newShell(t)
	server.up()
	pages, err := filepath.Glob("../../docs/*.md")
	stores.Must(t, err)
	front, err := filepath.Glob("../../*.md")
	stores.Must(t, err)
	for i, page := range append(pages, front...) {
		text, err := os.ReadFile(page)
		stores.Must(t, err)
		script := ""
		for _, block := range shellBlock.FindAllSubmatch(text, -1) {
			if !outerCommand.Match(block[1]) {
				script += string(block[1])
			}
		}
		if script == "" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			reader := &shell{t, t.TempDir(), server.data}
			reader.run(fmt.Sprintf("rankloop account create reader%d --operator > credentials.json", i))
			account := (&shell{t: t, data: reader.dir}).credentials()
			// A curl that meets a refusal must fail the page.
			reader.run(fmt.Sprintf(`export RANKLOOP_URL=%s RANKLOOP_API_KEY=%s OWNER=%s PROJECT=%s DATASET=%d
				curl() { command curl --fail-with-body "$@"; }
				set -x
				%s`, server.credentials().URL, account.APIKey, account.Account, account.Project, account.DatasetID, script))
		})
	}
}
