package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"

	rankloop "rankloop/clients/go"
	"rankloop/internal/config"
	"rankloop/internal/local"
)

// A session holds the flags of every command, the streams and the server.
type session struct {
	URL  string `env:"RANKLOOP_URL" placeholder:"URL" help:"The server. Default: the local one."`
	Key  string `env:"RANKLOOP_API_KEY" placeholder:"KEY" help:"An API key. Prefer the variable: other users can read arguments."`
	Data string `env:"RANKLOOP_DATA" placeholder:"DIR" help:"The local server's data folder. Default: ~/.local/share/rankloop/data."`
	JSON bool   `help:"Print the result as JSON."`

	in       io.Reader
	out, err io.Writer
	api      *rankloop.Client
	// saved is zero unless the server was found through the data folder.
	saved config.Credentials
}

func (s *session) dataFolder() string { return cmp.Or(s.Data, local.DefaultFolder()) }

// connect finds the server. The data folder's key goes to no other address
// than the one that was saved with it.
func (s *session) connect() error {
	if s.api != nil {
		return nil
	}
	if s.URL == "" {
		saved, err := local.ReadCredentials(s.dataFolder())
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is missing: start a server with `rankloop up`, name another data folder with --data, or set RANKLOOP_URL and RANKLOOP_API_KEY",
				local.CredentialsPath(s.dataFolder()))
		} else if err != nil {
			return err
		}
		// Another program may have its port by now.
		if local.Stopped(s.dataFolder()) {
			return fmt.Errorf("no Rankloop is running on %s: start it with `rankloop up`", s.dataFolder())
		}
		s.saved, s.URL, s.Key = saved, saved.URL, cmp.Or(s.Key, saved.APIKey)
	}
	if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return usage("the server's URL must look like https://search.example.com")
	}
	if s.Key == "" {
		return usage("a server named by its URL needs a key: set RANKLOOP_API_KEY")
	}
	s.api = rankloop.New(s.URL, s.Key)
	return nil
}
