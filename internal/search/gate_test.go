package search

import (
	"testing"

	"rankloop/internal/compile"
	"rankloop/internal/index"
	"rankloop/internal/pipeline"
)

func TestTheGatesThreeRefusals(t *testing.T) {
	pointer := compile.Pointer{CollectionID: 5, World: compile.WorldName{Version: 2}, Tombstones: []compile.Tombstone{{DocumentID: "erased"}}}
	for name, test := range map[string]struct {
		spoil func(*origin, *pipeline.Hit)
		want  string
	}{
		"a sound hit":        {func(*origin, *pipeline.Hit) {}, ""},
		"another tenant":     {func(o *origin, _ *pipeline.Hit) { o.WorkspaceID++ }, otherWorkspace},
		"another collection": {func(o *origin, _ *pipeline.Hit) { o.CollectionID++ }, otherWorld},
		"a candidate":        {func(o *origin, _ *pipeline.Hit) { o.Version++ }, otherWorld},
		"no source":          {func(_ *origin, h *pipeline.Hit) { h.Document.Digest = "" }, noEvidence},
		"wrong offsets":      {func(_ *origin, h *pipeline.Hit) { h.Region.End++ }, noEvidence},
		"an erased source":   {func(_ *origin, h *pipeline.Hit) { h.Document.ID = "erased" }, noEvidence},
	} {
		from := origin{WorkspaceID: 1, CollectionID: 5, Version: 2}
		hit := pipeline.Hit{Document: index.Document{ID: "kept", Digest: "sha256:00"}, Region: index.Region{Text: "text", Start: 3, End: 7}}
		test.spoil(&from, &hit)
		if got := newGate(1, pointer, from).refusal(&hit); got != test.want {
			t.Errorf("%s: want %q, got %q", name, test.want, got)
		}
	}
}
