package compile

import (
	"context"

	"rankloop/models"
)

// The classes of a run's failure, beside the job service's INTERNAL and WORKER_LOST.
const (
	classEmptyWorld  = "EMPTY_WORLD"
	classTooLarge    = "WORLD_TOO_LARGE"
	classUnavailable = "EMBEDDER_UNAVAILABLE"
	classBadReply    = "EMBEDDER_BAD_REPLY"
	classSwapped     = "EMBEDDER_CHANGED"
	classCorrupt     = "INDEX_CORRUPT"
	classUnservable  = "PROFILE_NOT_SERVABLE"
	classCompiling   = "STILL_COMPILING"
)

// lasting reports whether another run of the same World would fail in the same way.
func lasting(class string) bool { return class == classEmptyWorld || class == classTooLarge }

// RetrievalIndex is a run as clients see it.
type RetrievalIndex struct {
	Status       string   `json:"status"`
	ErrorClass   *string  `json:"errorClass"`
	ErrorMessage *string  `json:"errorMessage"`
	RunID        *string  `json:"runId"`
	Profile      *Profile `json:"profile"`
}

// View is the run as it is stored, whether or not its profile can be served.
func (r Run) View() RetrievalIndex {
	view := RetrievalIndex{Status: r.Status, ErrorClass: orNull(r.ErrorClass), ErrorMessage: orNull(r.ErrorMessage), RunID: orNull(r.ID), Profile: r.Profile}
	if r.Profile != nil && r.Profile.Embedder != nil {
		// Hundreds of numbers say nothing to a reader; their hash does as well as a digest.
		profile, identity := *r.Profile, *r.Profile.Embedder
		if identity.Probe != nil {
			identity.Digest, identity.Probe = "probe:"+identity.Key(), nil
		}
		profile.Embedder, view.Profile = &identity, &profile
	}
	return view
}

func (r Run) unservable() RetrievalIndex {
	r.Status, r.ErrorClass = models.RunFailed, classUnservable
	r.ErrorMessage = "The index was made by another version of Rankloop, or with another model than now answers under this name."
	return r.View()
}

// RetrievalIndex is the state of the active World's index. It is compiled only if it can be searched here.
func (s *Service) RetrievalIndex(ctx context.Context, p Pointer) RetrievalIndex {
	if p.Run.Status == models.RunCompiled && !s.Servable(ctx, p.Revision, p.Run.Profile) {
		return p.Run.unservable()
	}
	return p.Run.View()
}

// notice says what to do about an index that cannot be searched.
func (v RetrievalIndex) notice() string {
	switch {
	case v.Status == models.RunCompiling:
		return "The index is compiling. Try again shortly, or POST to the collection's retrieval-index to wait for it."
	case v.ErrorClass != nil && lasting(*v.ErrorClass):
		return *v.ErrorMessage + " Change the documents, make a new World and activate it."
	case v.ErrorMessage != nil:
		return *v.ErrorMessage + " A rebuild will start by itself; POST to the collection's retrieval-index to start it now."
	}
	return "The index is missing. POST to the collection's retrieval-index to rebuild it."
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
