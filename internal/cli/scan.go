package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"rankloop/internal/extract"
)

// A document is an entry of a World's manifest.
type document struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	URI    string `json:"uri"`
}

type scannedFile struct {
	document
	path string
	size int64
}

// A folder is the files that a collection should hold.
type folder struct {
	fs.FS
	exclude []string
	baseURL string
}

// excluded reads patterns as .gitignore does: one with no slash but at its end
// matches at any depth, and a folder takes all that is in it.
func (f folder) excluded(name string, isDir bool) bool {
	if base := path.Base(name); strings.HasPrefix(base, ".") || base == "node_modules" {
		return true
	}
	for _, pattern := range f.exclude {
		pattern, onlyDirs := strings.CutSuffix(norm.NFC.String(pattern), "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if (isDir || !onlyDirs) && doublestar.MatchUnvalidated(strings.TrimPrefix(path.Clean(pattern), "/"), norm.NFC.String(name)) {
			return true
		}
	}
	return false
}

// scan hashes the documents, and names the files that are none. What cannot be
// read is an error: it must not pass for a document that is gone.
func (f folder) scan(bar *bar) (files []scannedFile, skipped []string, err error) {
	err = fs.WalkDir(f, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		_, readable := extract.FormatOf(name)
		switch excluded := f.excluded(name, entry.IsDir()); {
		case excluded && entry.IsDir():
			return fs.SkipDir
		case excluded:
			return nil
		// Word keeps a lock file beside an open document.
		case !entry.IsDir() && (!readable || strings.HasPrefix(entry.Name(), "~$")):
			skipped = append(skipped, strings.ToValidUTF8(name, "\uFFFD"))
			return nil
		case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
			return fmt.Errorf("the name %q is not plain UTF-8 text: rename it, or leave it out with --exclude", name)
		case entry.IsDir():
			return nil
		}
		info, err := fs.Stat(f, name)
		switch {
		case err != nil && entry.Type() != fs.ModeSymlink:
			return err
		// A link may be broken, or lead outside.
		case err != nil || !info.Mode().IsRegular():
			skipped = append(skipped, name)
			return nil //nolint:nilerr // such a link is skipped
		case info.Size() > extract.MaxFileBytes:
			return fmt.Errorf("%s is over %d MiB: split it, or leave it out with --exclude", name, extract.MaxFileBytes>>20)
		}
		bar.set(fmt.Sprintf("Reading, %s so far", count(len(files), "file")), 0, 0)
		digest := sha256.New()
		if err := f.copy(digest, name); err != nil {
			return err
		}
		// macOS spells accents apart from their letters, and the id must be the same everywhere.
		id := norm.NFC.String(name)
		files = append(files, scannedFile{document{id, fmt.Sprintf("sha256:%x", digest.Sum(nil)), f.uri(id)}, name, info.Size()})
		return nil
	})
	return files, skipped, err
}

func (f folder) copy(to io.Writer, name string) error {
	file, err := f.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(to, file)
	return err
}

func (f folder) uri(id string) string {
	if f.baseURL == "" {
		return ""
	}
	return strings.TrimRight(f.baseURL, "/") + (&url.URL{Path: "/" + id}).EscapedPath()
}
