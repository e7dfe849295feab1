package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"rankloop/internal/table"
)

type importCommand struct {
	inDataset
	File   string `arg:"" help:"A CSV or JSON Lines file with anchor, positive and optionally negative and tags, or - for standard input."`
	Format string `enum:",csv,jsonl" default:"" placeholder:"csv|jsonl" help:"Default: what the file's name says."`
}

func (*importCommand) Help() string {
	return `It imports all of the file or nothing, and a pair that exists is not made twice.

Examples:

    rankloop import pairs.csv`
}

var mediaTypes = map[table.Format]string{table.CSV: "text/csv", table.JSONLines: "application/x-ndjson"}

func (c *importCommand) Run(ctx context.Context, s *session) error {
	named, _ := table.FormatOf(c.File)
	mediaType, ok := mediaTypes[cmp.Or(table.Format(c.Format), named)]
	if !ok {
		return usage("say what %s holds with --format csv or --format jsonl; from a spreadsheet, save it as CSV UTF-8", c.File)
	}
	file, err := s.open(c.File, "Importing")
	if err != nil {
		return err
	}
	defer file.close()
	dataset, err := c.dataset(ctx, s)
	if err != nil {
		return err
	}
	imported, err := upload[reply[struct {
		Created int `json:"created"`
		Reused  int `json:"reused"`
	}]](ctx, s, dataset.Path+"/examples/import", mediaType, file)
	file.bar.clear()
	if err != nil {
		return err
	}
	return s.show(imported, "%s added, %d there already.", count(imported.v.Created, "pair"), imported.v.Reused)
}

type exportCommand struct {
	inDataset
	Output string `short:"o" placeholder:"FILE" help:"The file to write. Default: standard output."`
	Format string `enum:",jsonl,csv,beir,events" default:"" placeholder:"FORMAT" help:"Pairs as jsonl, csv or beir (a zip), or events: every reported search, as JSON Lines. Default: what the file's name says, or jsonl."`
	Split  string `enum:",train,validation,test" default:"" placeholder:"SPLIT" help:"Only the pairs of train, validation or test."`
}

func (*exportCommand) Help() string {
	return `Examples:

    rankloop export -o pairs.jsonl
    rankloop export --split test -o held-out.csv
    rankloop export --format events`
}

func (c *exportCommand) Run(ctx context.Context, s *session) error {
	byName := map[string]string{".csv": "csv", ".zip": "beir"}[strings.ToLower(filepath.Ext(c.Output))]
	format := cmp.Or(c.Format, byName, "jsonl")
	route := "/examples/export?" + url.Values{"format": {format}, "split": {c.Split}}.Encode()
	switch {
	case format == "events" && c.Split != "":
		return usage("only pairs have a --split")
	case format == "events":
		route = "/retrieval-export"
	case format == "beir" && c.Output == "" && isTerminal(s.out):
		return usage("beir is a zip file: name it with -o")
	}
	dataset, err := c.dataset(ctx, s)
	if err != nil {
		return err
	}
	response, err := s.api.Stream(ctx, http.MethodGet, dataset.Path+route, "", nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if c.Output == "" || c.Output == "-" {
		_, err := io.Copy(s.out, response.Body)
		return err
	}
	if info, err := os.Lstat(c.Output); err == nil && !info.Mode().IsRegular() {
		return usage("%s is not a plain file: leave out -o, and redirect the output", c.Output)
	}
	// An export that breaks off leaves the last one in place.
	file, err := renameio.NewPendingFile(c.Output, renameio.WithTempDir(filepath.Dir(c.Output)), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	bar := s.bar()
	size, err := io.Copy(file, &input{reader: response.Body, label: "Exporting", bar: bar})
	bar.clear()
	if err != nil {
		return fmt.Errorf("the export broke off, and %s is unchanged: %w", c.Output, err)
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return s.show(map[string]any{"file": c.Output, "bytes": size}, "Wrote %s, %s.", c.Output, count(size, "byte"))
}
