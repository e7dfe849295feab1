package console

import (
	"fmt"
	"strconv"

	"rankloop/internal/catalog"
)

func (s *console) datasetPages() []page {
	return []page{
		{"/feedback", "feedback", "no-dataset", s.toDataset("/feedback")},
		{"/pairs", "pairs", "no-dataset", s.toDataset("/pairs")},
	}
}

// datasetChoice is a dataset in a menu.
type datasetChoice struct {
	ID      int64
	Name    string
	Project project
	// Last is set on one of them: the one last seen, or else the first.
	Last bool
}

// API is the dataset's address in the API.
func (d datasetChoice) API() string {
	return fmt.Sprintf("/api/v1/projects/%s/%s/datasets/%d", d.Project.Owner, d.Project.Slug, d.ID)
}

// offerDatasets gives the template the caller's datasets, and returns the one to start from, or nil.
func (s *console) offerDatasets(v *visit) (*datasetChoice, error) {
	projects, err := s.ownProjects(v)
	var all []datasetChoice
	last, lastID := 0, v.recall("dataset")
	for _, p := range projects {
		for _, d := range p.Datasets {
			if strconv.FormatInt(d.ID, 10) == lastID {
				last = len(all)
			}
			all = append(all, datasetChoice{ID: d.ID, Name: d.Name, Project: p})
		}
	}
	if v.data["Datasets"] = all; len(all) == 0 {
		return nil, err
	}
	all[last].Last = true
	return &all[last], nil
}

// toDataset leads to a page of the dataset last seen, if the caller has any.
func (s *console) toDataset(subpage string) loader {
	return func(v *visit) error {
		last, err := s.offerDatasets(v)
		if last == nil {
			return err
		}
		return v.redirect(fmt.Sprintf("/datasets/%d%s", last.ID, subpage))
	}
}

var _ = catalog.Default
