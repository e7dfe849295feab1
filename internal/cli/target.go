package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	rankloop "rankloop/clients/go"
)

type list[T any] struct {
	Data []T `json:"data"`
}

// inCollection is the flag of the commands that work on a collection.
type inCollection struct {
	Collection string `short:"c" env:"RANKLOOP_COLLECTION" placeholder:"ID" help:"The collection. Default: the only one, besides the sample."`
}

type collectionEntry struct {
	ID             string         `json:"id"`
	ActiveVersion  int            `json:"activeVersion"`
	RetrievalIndex retrievalIndex `json:"retrievalIndex"`
}

const collectionsPath = "/api/v1/collections"

func (f *inCollection) collection(ctx context.Context, s *session) (*rankloop.Collection, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	if f.Collection == "" {
		all, err := call[list[collectionEntry]](ctx, s, http.MethodGet, collectionsPath, nil)
		if err != nil {
			return nil, err
		}
		var ids []string
		for _, c := range all.Data {
			if c.ID != sampleCollection || len(all.Data) == 1 {
				ids = append(ids, c.ID)
			}
		}
		if len(ids) == 0 {
			return nil, errors.New("there is no collection yet: `rankloop sync DIR --activate` makes one")
		} else if len(ids) > 1 {
			return nil, usage("name a collection (-c), one of: %s", strings.Join(ids, ", "))
		}
		f.Collection = ids[0]
	}
	return s.api.Collection(f.Collection), nil
}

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

type collectionsCommand struct{}

func (*collectionsCommand) Run(ctx context.Context, s *session) error {
	all, err := call[reply[list[collectionEntry]]](ctx, s, http.MethodGet, collectionsPath, nil)
	if err != nil {
		return err
	}
	rows := [][]string{{"COLLECTION", "ACTIVE WORLD", "INDEX"}}
	for _, c := range all.v.Data {
		active := "none"
		if c.ActiveVersion != 0 {
			active = fmt.Sprint(c.ActiveVersion)
		}
		rows = append(rows, []string{c.ID, active, c.RetrievalIndex.Status + " " + c.RetrievalIndex.ErrorClass})
	}
	return s.show(all, "%s", columns(rows))
}

type datasetsCommand struct{}

func (*datasetsCommand) Run(ctx context.Context, s *session) error {
	all, err := s.datasets(ctx)
	if err != nil {
		return err
	}
	return s.show(list[datasetEntry]{all}, "%s", datasetTable(all))
}
