package admission

import "testing"

func TestABusyWorkspaceLeavesRoomForOthers(t *testing.T) {
	a := New(16)
	for workspace, want := range []int{8, 4, 2, 1, 1, 0} {
		entered := 0
		for a.Take(int64(workspace), 1) {
			entered++
		}
		if entered != want {
			t.Errorf("workspace %d got %d places, not %d", workspace, entered, want)
		}
	}
	if a.Return(0, 1); a.Take(0, 1) || !a.Take(5, 1) {
		t.Error("a freed place did not go to the workspace that had none")
	}
}
