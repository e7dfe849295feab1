package cli

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	rankloop "rankloop/clients/go"
)

// inDataset is the flag of the commands that work on a dataset.
type inDataset struct {
	Dataset int64 `short:"d" env:"RANKLOOP_DATASET" placeholder:"ID" help:"The dataset. Default: the only one, or the local server's first."`
}

type datasetEntry struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Owner   string `json:"owner"`
	Project string `json:"project"`
}

func (s *session) datasets(ctx context.Context) ([]datasetEntry, error) {
	projects, err := call[list[struct {
		Owner string `json:"owner_slug"`
		Slug  string `json:"slug"`
	}]](ctx, s, http.MethodGet, "/api/v1/projects", nil)
	var all []datasetEntry
	for _, project := range projects.Data {
		datasets, err := call[list[datasetEntry]](ctx, s, http.MethodGet, "/api/v1/projects/"+project.Owner+"/"+project.Slug+"/datasets", nil)
		if err != nil {
			return nil, err
		}
		for _, d := range datasets.Data {
			all = append(all, datasetEntry{d.ID, d.Name, project.Owner, project.Slug})
		}
	}
	return all, err
}

func datasetTable(all []datasetEntry) string {
	rows := [][]string{{"DATASET", "PROJECT", "NAME"}}
	for _, d := range all {
		rows = append(rows, []string{strconv.FormatInt(d.ID, 10), d.Owner + "/" + d.Project, d.Name})
	}
	return columns(rows)
}

func (f *inDataset) dataset(ctx context.Context, s *session) (*rankloop.Dataset, error) {
	all, err := s.datasets(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return nil, errors.New("this key's account owns no dataset: make a project in the console")
	case f.Dataset == 0 && len(all) == 1:
		f.Dataset = all[0].ID
	case f.Dataset == 0:
		f.Dataset = s.saved.DatasetID
	}
	at := slices.IndexFunc(all, func(d datasetEntry) bool { return d.ID == f.Dataset })
	if at < 0 {
		return nil, usage("choose one of your datasets with -d:\n%s", datasetTable(all))
	}
	return s.api.Dataset(all[at].Owner, all[at].Project, f.Dataset), nil
}

type datasetsCommand struct{}

func (*datasetsCommand) Run(ctx context.Context, s *session) error {
	all, err := s.datasets(ctx)
	if err != nil {
		return err
	}
	return s.show(list[datasetEntry]{all}, "%s", datasetTable(all))
}
