package cli

import (
	"cmp"
	"io"

	"rankloop/internal/local"
)

// A session holds the flags of every command, and the streams.
type session struct {
	Data string `env:"RANKLOOP_DATA" placeholder:"DIR" help:"The data folder of a local Rankloop. Default: ~/.local/share/rankloop/data."`
	JSON bool   `help:"Print the result as JSON."`

	in       io.Reader
	out, err io.Writer
}

func (s *session) dataFolder() string { return cmp.Or(s.Data, local.DefaultFolder()) }
