package console

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/erasure"
	"rankloop/internal/pairs"
	"rankloop/internal/wire"
)

func (s *console) datasetPages() []page {
	return []page{
		{"/feedback", "feedback", "no-dataset", s.toDataset("/feedback")},
		{"/datasets/:dataset/feedback", "feedback", "feedback", s.inFeedback(s.events)},
		{"/datasets/:dataset/review", "feedback", "review", s.inFeedback(s.review)},
		{"/pairs", "pairs", "no-dataset", s.toDataset("/pairs")},
		{"/datasets/:dataset/pairs", "pairs", "pairs", s.inDataset(s.pairs)},
		{"/data", "settings", "no-dataset", s.toDataset("/data")},
		{"/datasets/:dataset/data", "settings", "data", s.inDataset(s.limitsAndErasure)},
	}
}

// datasetChoice is a dataset in a menu.
type datasetChoice struct {
	ID        int64
	Name      string
	Project   project
	Preferred bool
}

// API is the dataset's address in the API.
func (d datasetChoice) API() string { return datasetAPI(d.Project.Owner, d.Project.Slug, d.ID) }

func datasetAPI(owner, project string, id int64) string {
	return fmt.Sprintf("/api/v1/projects/%s/%s/datasets/%d", owner, project, id)
}

// offerDatasets gives the template the caller's datasets, and returns the preferred one, or else the first, or nil.
func (s *console) offerDatasets(v *visit, preferredID string) (*datasetChoice, error) {
	projects, err := s.ownProjects(v)
	var all []datasetChoice
	preferred := 0
	for _, p := range projects {
		for _, d := range p.Datasets {
			if strconv.FormatInt(d.ID, 10) == preferredID {
				preferred = len(all)
			}
			all = append(all, datasetChoice{ID: d.ID, Name: d.Name, Project: p})
		}
	}
	if v.data["Datasets"] = all; len(all) == 0 {
		return nil, err
	}
	all[preferred].Preferred = true
	return &all[preferred], nil
}

// toDataset leads to a page of the dataset last seen, if the caller has any.
func (s *console) toDataset(subpage string) loader {
	return func(v *visit) error {
		last, err := s.offerDatasets(v, v.recall("dataset"))
		if last == nil {
			return err
		}
		return v.redirect(fmt.Sprintf("/datasets/%d%s", last.ID, subpage))
	}
}

type datasetLoader func(*visit, catalog.Dataset) error

// inDataset finds the path's dataset for a page that works without the project's capability.
func (s *console) inDataset(load datasetLoader) loader {
	return func(v *visit) error {
		dataset, err := s.Catalog.Dataset(v.ctx, v.caller, catalog.DatasetRef{ID: s.PathID(v.Context, "dataset")}, access.FeedbackReview)
		if err != nil {
			return err
		}
		id := strconv.FormatInt(dataset.ID, 10)
		if v.data["Choice"], err = s.offerDatasets(v, id); err != nil {
			return err
		}
		v.remember("dataset", id)
		v.data["Dataset"], v.data["API"], v.data["Home"] = dataset, datasetAPI(dataset.Owner, dataset.Project, dataset.ID), "/datasets/"+id
		return load(v, dataset)
	}
}

// inFeedback is inDataset for a page that needs the capability.
func (s *console) inFeedback(load datasetLoader) loader {
	return s.inDataset(func(v *visit, dataset catalog.Dataset) error {
		if errors.Is(dataset.RequireFeedback(), catalog.ErrFeedbackUnavailable) {
			v.template, v.data["Capability"] = "feedback-off", catalog.SearchFeedback
			return nil
		}
		return load(v, dataset)
	})
}

// pairs lists Training pairs, or with ?id= shows just one.
func (s *console) pairs(v *visit, dataset catalog.Dataset) error {
	id := v.query.Int("id", 0, 1, math.MaxInt)
	filter, err := pairs.ParseFilter(v.query)
	if err != nil {
		return err
	}
	if id != 0 {
		pair, err := s.Pairs.Get(v.ctx, dataset, int64(id))
		v.data["Pairs"] = wire.All([]pairs.Pair{pair})
		return err
	}
	v.data["Pairs"], err = s.Pairs.List(v.ctx, dataset, filter)
	return err
}

func (s *console) limitsAndErasure(v *visit, dataset catalog.Dataset) (err error) {
	if v.data["Settings"], err = s.Feedback.Settings(v.ctx, dataset); err != nil {
		return err
	}
	receipts, err := s.DatasetErasure.List(v.ctx, dataset)
	receipts = slices.DeleteFunc(receipts, func(r erasure.DatasetReceipt) bool { return r.DryRun })
	v.data["Erasures"], v.data["Now"] = receipts, time.Now()
	v.data["Erasing"] = slices.ContainsFunc(receipts, func(r erasure.DatasetReceipt) bool { return working(r.Status) && r.DueAt.Before(time.Now()) })
	return err
}
