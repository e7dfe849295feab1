package console

import (
	"errors"
	"math"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
)

// scopeUses says what each scope allows, beside its checkbox.
var scopeUses = map[access.Scope]string{
	access.FeedbackReport:     "Report searches",
	access.FeedbackReview:     "Read, review, export and erase searches and pairs",
	access.ModelsUse:          "Embed text",
	access.CollectionsRead:    "Search collections",
	access.CollectionsWrite:   "Upload documents and make Worlds",
	access.CollectionsCompile: "Activate Worlds, tune and erase documents",
	access.AccountManage:      "Manage keys, members, projects and models",
}

func (s *console) keys(v *visit) (err error) {
	v.data["Scopes"], v.data["ScopeUses"] = access.Scopes, scopeUses
	v.data["Keys"], err = s.Access.Keys(v.ctx, v.caller)
	return err
}

func (s *console) account(v *visit) (err error) {
	v.data["Sessions"], err = s.Access.Sessions(v.ctx, v.caller)
	return err
}

func (s *console) members(v *visit) (err error) {
	v.data["Members"], err = s.Access.Members(v.ctx, v.caller, v.caller.Workspace)
	return err
}

type project struct {
	catalog.Project
	Datasets []catalog.DatasetEntry
	Models   []catalog.Revision
}

// ownProjects are those of the caller's own workspace, whichever it is in now, with all that they hold.
func (s *console) ownProjects(v *visit) ([]project, error) {
	found, err := s.Catalog.Projects(v.ctx, v.caller)
	if err != nil {
		return nil, err
	}
	all := make([]project, len(found))
	for i, p := range found {
		all[i].Project = p
		if all[i].Datasets, err = s.Catalog.Datasets(v.ctx, p); err != nil {
			return nil, err
		}
		if all[i].Models, err = s.Catalog.Models(v.ctx, p); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *console) projects(v *visit) (err error) {
	v.data["Capability"] = catalog.SearchFeedback
	if v.data["Backends"], err = s.Catalog.BackendNames(v.caller); err != nil {
		return err
	}
	v.data["Projects"], err = s.ownProjects(v)
	return err
}

func (s *console) operators(v *visit) (err error) {
	v.data["QueuesPath"] = s.QueuesPath
	if v.data["Accounts"], err = s.Access.Accounts(v.ctx, v.caller); err != nil {
		return err
	}
	v.data["Dataset"] = nil
	id := v.query.Int("dataset_id", 0, 1, math.MaxInt)
	if err := v.query.Err(); err != nil || id == 0 {
		return err
	}
	dataset, err := s.Catalog.DatasetAsOperator(v.ctx, v.caller, catalog.DatasetRef{ID: int64(id)})
	if errors.Is(err, catalog.ErrDatasetNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	v.data["Dataset"], v.data["API"] = dataset, datasetAPI(dataset)
	v.data["Settings"], err = s.Feedback.Settings(v.ctx, dataset)
	return err
}
