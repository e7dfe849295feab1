package stores

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

// Line is a way to the shared Postgres that one test can cut: a link to the folder of its socket.
type Line struct {
	// URL names the same schema as the one that the line was made from.
	URL string

	t            testing.TB
	link, folder string
}

// NewLine makes a line that is open.
func NewLine(t testing.TB, databaseURL string) Line {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	Must(t, err)
	dir, err := os.MkdirTemp("", "line") //nolint:usetesting // t.TempDir's name is too long for a socket
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	l := Line{t: t, link: filepath.Join(dir, "postgres"), folder: parsed.Query().Get("host")}
	l.URL = withParameter(t, databaseURL, "host", l.link)
	l.Mend()
	return l
}

// Cut makes new connections fail, as they do when Postgres is down.
func (l Line) Cut() { Must(l.t, os.Remove(l.link)) }

// Mend undoes Cut.
func (l Line) Mend() { Must(l.t, os.Symlink(l.folder, l.link)) }
