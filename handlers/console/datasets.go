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

func datasetAPI(d catalog.Dataset) string {
	return fmt.Sprintf("/api/v1/projects/%s/%s/datasets/%d", d.Owner, d.Project, d.ID)
}

// datasetChoice is a dataset in a menu.
type datasetChoice struct {
	ID                 int64
	Name, Project, API string
	Preferred          bool
}

// offerDatasets gives the template the caller's datasets, and returns the id of the preferred one, or else of the first, or 0.
func (s *console) offerDatasets(v *visit, preferredID string) (id int64, err error) {
	own, err := s.Catalog.OwnDatasets(v.ctx, v.caller)
	preferred := max(slices.IndexFunc(own, func(d catalog.Dataset) bool { return strconv.FormatInt(d.ID, 10) == preferredID }), 0)
	choices := make([]datasetChoice, len(own))
	for i, d := range own {
		choices[i] = datasetChoice{ID: d.ID, Name: d.Name, Project: d.Project, API: datasetAPI(d), Preferred: i == preferred}
	}
	if v.data["Datasets"] = choices; len(own) == 0 {
		return 0, err
	}
	return own[preferred].ID, err
}

// offerModels gives the template the models of a dataset's project.
func (s *console) offerModels(v *visit, dataset catalog.Dataset) error {
	project, err := s.Catalog.Project(v.ctx, v.caller, dataset.Owner, dataset.Project)
	if err == nil {
		v.data["Models"], err = s.Catalog.Models(v.ctx, project)
	}
	return err
}

// toDataset leads to a page of the dataset last seen, if the caller has any.
func (s *console) toDataset(subpage string) loader {
	return func(v *visit) error {
		last, err := s.offerDatasets(v, v.recall("dataset"))
		if err != nil || last == 0 {
			return err
		}
		return v.redirect(fmt.Sprintf("/datasets/%d%s", last, subpage))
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
		if _, err := s.offerDatasets(v, id); err != nil {
			return err
		}
		v.remember("dataset", id)
		v.data["Dataset"], v.data["API"], v.data["Home"] = dataset, datasetAPI(dataset), "/datasets/"+id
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
