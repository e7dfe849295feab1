package search

import "sync"

// admission bounds the searches in flight. A workspace may fill only half of
// what the others leave free, so there is always room for one more workspace.
type admission struct {
	most int

	mu          sync.Mutex
	total       int
	byWorkspace map[int64]int
}

// enter reports whether the search may run, in which case it must leave.
func (a *admission) enter(workspaceID int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byWorkspace[workspaceID] >= a.most-a.total {
		return false
	}
	a.total++
	a.byWorkspace[workspaceID]++
	return true
}

func (a *admission) leave(workspaceID int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.total--
	if a.byWorkspace[workspaceID]--; a.byWorkspace[workspaceID] == 0 {
		delete(a.byWorkspace, workspaceID)
	}
}
