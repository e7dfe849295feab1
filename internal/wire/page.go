package wire

// Page is one page of a list.
type Page[T any] struct {
	Data       []T     `json:"data"`
	NextCursor *string `json:"next_cursor"`
	TotalCount int64   `json:"total_count"`
}

// All is a list short enough to be its own only page.
func All[T any](rows []T) Page[T] {
	return Page[T]{Data: rows, TotalCount: int64(len(rows))}
}
