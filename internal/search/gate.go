package search

import (
	"rankloop/internal/compile"
	"rankloop/internal/pipeline"
)

// Why the World Gate refuses a region.
const (
	otherWorkspace = "other_workspace"
	otherWorld     = "other_world"
	noEvidence     = "no_evidence"
)

// gate is the last check of a hit. The stages before it should leave it nothing
// to refuse: it is there so that a fault in one of them cannot become a leak.
type gate struct {
	workspaceID int64 // the caller's
	pointer     compile.Pointer
	origin      origin
	erased      map[string]bool // by document id
}

func newGate(workspaceID int64, pointer compile.Pointer, from origin) gate {
	g := gate{workspaceID: workspaceID, pointer: pointer, origin: from, erased: make(map[string]bool, len(pointer.Tombstones))}
	for _, tombstone := range pointer.Tombstones {
		g.erased[tombstone.DocumentID] = true
	}
	return g
}

// refusal is empty for a hit that may be shown.
func (g gate) refusal(hit *pipeline.Hit) string {
	switch {
	case g.origin.WorkspaceID != g.workspaceID:
		return otherWorkspace
	case g.origin.CollectionID != g.pointer.CollectionID, g.origin.Version != g.pointer.World.Version:
		return otherWorld
	case hit.Document.Digest == "", hit.Region.End-hit.Region.Start != len(hit.Region.Text), g.erased[hit.Document.ID]:
		return noEvidence
	}
	return ""
}

func (g gate) admits(hit *pipeline.Hit) bool {
	reason := g.refusal(hit)
	if reason != "" {
		gateRefusals.WithLabelValues(reason).Inc()
	}
	return reason == ""
}
