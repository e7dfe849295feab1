// Package admission shares a server's capacity among workspaces, and refuses
// at once what does not fit.
package admission

import "sync"

// Capacity is counted in any one unit, such as searches or bytes. A workspace may fill
// only about half of what the others leave free, so there is room for one more workspace.
type Capacity struct {
	most int64

	mu          sync.Mutex
	total       int64
	byWorkspace map[int64]int64
}

// New makes a capacity of that many units.
func New(most int64) *Capacity { return &Capacity{most: most, byWorkspace: map[int64]int64{}} }

// Take reports whether the workspace may have n more, which it must then Return.
func (c *Capacity) Take(workspaceID, n int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byWorkspace[workspaceID]+n > c.most-c.total {
		return false
	}
	c.total += n
	c.byWorkspace[workspaceID] += n
	return true
}

// Return gives back what Take granted.
func (c *Capacity) Return(workspaceID, n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total -= n
	if c.byWorkspace[workspaceID] -= n; c.byWorkspace[workspaceID] == 0 {
		delete(c.byWorkspace, workspaceID)
	}
}
