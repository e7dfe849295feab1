package search

import "testing"

func TestABusyWorkspaceLeavesRoomForOthers(t *testing.T) {
	a := admission{most: 16, byWorkspace: map[int64]int{}}
	for workspace, want := range []int{8, 4, 2, 1, 1, 0} {
		entered := 0
		for a.enter(int64(workspace)) {
			entered++
		}
		if entered != want {
			t.Errorf("workspace %d got %d places, not %d", workspace, entered, want)
		}
	}
	if a.leave(0); a.enter(0) || !a.enter(5) {
		t.Error("a freed place did not go to the workspace that had none")
	}
}
