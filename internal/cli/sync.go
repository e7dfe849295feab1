package cli

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	rankloop "rankloop/clients/go"
)

type syncCommand struct {
	Dir           string   `arg:"" help:"A folder of Markdown, text, HTML, PDF and Word files."`
	Collection    string   `short:"c" env:"RANKLOOP_COLLECTION" placeholder:"ID" help:"The collection, which is made if need be. Default: the folder's name."`
	Exclude       []string `sep:"none" placeholder:"PATTERN" help:"Leave out what matches, as in .gitignore. May be repeated."`
	BaseURL       string   `placeholder:"URL" help:"Where the folder is published: results link to this, plus the file's path."`
	Activate      bool     `help:"Make searches follow: wait for the index, and fail if it does."`
	DryRun        bool     `help:"List what would change, and change nothing."`
	AllowRemovals bool     `help:"Go on even if most of the collection's documents would go."`
}

func (*syncCommand) Help() string {
	return `It uploads only what changed, and makes a World of exactly the folder's files. Hidden files and node_modules are left out.

Examples:

    rankloop sync handbook --activate
    rankloop sync site/docs -c handbook --exclude drafts/ --base-url https://example.com/docs --dry-run`
}

// A syncReport compares the folder with the World that answers, or the newest if none does.
type syncReport struct {
	Collection string   `json:"collection"`
	Added      []string `json:"added"`
	Changed    []string `json:"changed"`
	Removed    []string `json:"removed"`
	Unchanged  int      `json:"unchanged"`
	Skipped    []string `json:"skipped"`
	Uploaded   int      `json:"uploaded"`
	// World is absent from a dry run.
	World *reply[world] `json:"world,omitzero"`

	// activeVersion is what answered when the sync began.
	activeVersion int
}

var notInSlug = regexp.MustCompile(`[^a-z0-9._-]+`)

func (c *syncCommand) check() error {
	for _, pattern := range c.Exclude {
		if !doublestar.ValidatePattern(pattern) || strings.HasPrefix(pattern, "!") {
			return usage("--exclude %s is not a pattern such as drafts/, '*.txt' or 'api/**/old'", quoted(pattern))
		}
	}
	if u, err := url.Parse(c.BaseURL); c.BaseURL != "" && (err != nil || u.Host == "" || !strings.HasPrefix(u.Scheme, "http")) {
		return usage("--base-url must look like https://example.com/docs")
	}
	if c.Collection == "" {
		dir, err := filepath.Abs(c.Dir)
		if err != nil {
			return err
		}
		if c.Collection = strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(filepath.Base(dir)), "-"), "._-"); c.Collection == "" {
			return usage("name the collection with -c")
		}
	}
	return nil
}

func (c *syncCommand) Run(ctx context.Context, s *session) error {
	if err := c.check(); err != nil {
		return err
	}
	// A root follows no link out of the folder.
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	defer func() { _ = root.Close() }()
	report, err := c.sync(ctx, s, folder{root.FS(), c.Exclude, c.BaseURL})
	if err != nil {
		return err
	}
	if len(report.Skipped) > 0 {
		s.note("Skipped %s of other kinds, such as %s.", count(len(report.Skipped), "file"), oneLine(report.Skipped[0]))
	}
	text := fmt.Sprintf("%s: %d added, %d changed, %d removed, %d unchanged.", c.Collection, len(report.Added), len(report.Changed), len(report.Removed), report.Unchanged)
	if c.DryRun {
		return s.show(report, "%s%s Nothing was sent.", listing("+", report.Added)+listing("~", report.Changed)+listing("-", report.Removed), text)
	}
	for _, id := range report.World.v.Erased {
		s.note("Left out %s: this content was erased.", oneLine(id))
	}
	version := report.World.v.Version
	if c.Activate {
		active, err := s.activate(ctx, s.api.Collection(c.Collection), version, &report.activeVersion)
		if err != nil {
			return err
		}
		report.World = &active
	}
	if report.World.v.Status == "active" {
		return s.show(report, "%s\nWorld %d is active.", text, version)
	}
	return s.show(report, "%s\nWorld %d does not answer searches until: rankloop activate -c %s %[2]d", text, version, c.Collection)
}

// sync makes a World of the folder, and leaves activating it to the caller.
func (c *syncCommand) sync(ctx context.Context, s *session, from folder) (*syncReport, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	bar := s.bar()
	defer bar.clear()
	files, skipped, err := from.scan(bar)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no Markdown, text, HTML, PDF or Word file to sync; nothing was changed", c.Dir)
	}
	collection := s.api.Collection(c.Collection)
	report := &syncReport{Collection: c.Collection, Skipped: skipped}
	before, err := report.baseline(ctx, s, collection)
	isNew := refusal(err).Code == "COLLECTION_NOT_FOUND"
	if err != nil && !isNew {
		return nil, err
	}
	total := len(before)
	report.compare(files, before)
	if c.DryRun {
		return report, nil
	}
	if 2*len(report.Removed) > total && !c.AllowRemovals {
		return nil, fmt.Errorf("this would remove %d of the %s in %s, so nothing was changed: check the folder with --dry-run, and add --allow-removals if it is right",
			len(report.Removed), count(total, "document"), c.Collection)
	}
	if isNew {
		_, err := call[any](ctx, s, http.MethodPost, collectionsPath, map[string]string{"id": c.Collection})
		if err != nil && refusal(err).Code != "COLLECTION_EXISTS" {
			return nil, err
		}
	}
	return report, report.snapshot(ctx, s, collection, from, files, bar)
}

func (r *syncReport) baseline(ctx context.Context, s *session, collection *rankloop.Collection) (map[string]document, error) {
	state, err := call[collectionEntry](ctx, s, http.MethodGet, collection.Path, nil)
	if err != nil {
		return nil, err
	}
	r.activeVersion = state.ActiveVersion
	version := state.ActiveVersion
	if version == 0 {
		if version, err = s.newestWorld(ctx, collection); err != nil || version == 0 {
			return nil, err
		}
	}
	all, err := pages[document](ctx, s, fmt.Sprintf("%s/documents?version=%d&limit=10000&", collection.Path, version))
	byID := make(map[string]document, len(all))
	for _, d := range all {
		byID[d.ID] = d
	}
	return byID, err
}

// compare uses before up.
func (r *syncReport) compare(files []scannedFile, before map[string]document) {
	for _, file := range files {
		switch old, had := before[file.ID]; {
		case !had:
			r.Added = append(r.Added, file.ID)
		case old != file.document:
			r.Changed = append(r.Changed, file.ID)
		default:
			r.Unchanged++
		}
		delete(before, file.ID)
	}
	r.Removed = slices.Sorted(maps.Keys(before))
}
