//go:build packages

package conformance

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"rankloop/internal/testbed/stores"
)

// clients/check installs both packages, with their drivers, into this folder.
var installed = os.Getenv("RANKLOOP_TEST_PACKAGES")

func init() {
	drivers["python"] = startProcess(filepath.Join(installed, "python/bin/python"), "driver.py")
	drivers["typescript"] = startProcess("node", "driver.js")
}

// process is a driver that takes commands on its input, and answers on its output.
type process struct {
	t       *testing.T
	cmd     *exec.Cmd
	input   io.WriteCloser
	answers *json.Decoder
}

func startProcess(program, script string) func(*testing.T) driver {
	return func(t *testing.T) driver {
		cmd := exec.CommandContext(t.Context(), program, script)
		cmd.Dir, cmd.Stderr = installed, t.Output()
		input, err := cmd.StdinPipe()
		stores.Must(t, err)
		output, err := cmd.StdoutPipe()
		stores.Must(t, err)
		stores.Must(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
		return &process{t: t, cmd: cmd, input: input, answers: json.NewDecoder(output)}
	}
}

func (p *process) call(command object) (answer any) {
	stores.Must(p.t, json.NewEncoder(p.input).Encode(command))
	stores.Must(p.t, p.answers.Decode(&answer))
	return answer
}

func (p *process) exit() {
	stores.Must(p.t, p.input.Close())
	stores.Must(p.t, p.cmd.Wait())
}
