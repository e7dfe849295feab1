package search

import (
	"context"
	"errors"
	"slices"
	"testing"

	"rankloop/internal/blob"
	"rankloop/internal/compile"
)

func TestWorkOnARememberedPointerCountsOnlyIfThatStillHolds(t *testing.T) {
	current, errAway := compile.Pointer{CollectionID: 1, Run: compile.Run{File: blob.File{ID: 1}}}, errors.New("away")
	var readErr error
	mayGuess := true
	p := pointers{last: map[collectionName]compile.Pointer{}, read: func(context.Context, int64, string) (compile.Pointer, error) {
		return current, readErr
	}}
	// expect names the pointers that are used by their counts of tombstones.
	expect := func(wantErr error, want ...int) {
		t.Helper()
		var used []int
		err := p.with(t.Context(), collectionName{1, "help"}, mayGuess, func(ctx context.Context, pointer compile.Pointer) error {
			if used = append(used, len(pointer.Tombstones)); readErr != nil || len(pointer.Tombstones) != len(current.Tombstones) {
				<-ctx.Done() // a wrong guess is stopped, and its success means nothing
			}
			return nil
		})
		if !errors.Is(err, wantErr) || !slices.Equal(used, want) {
			t.Fatalf("used %v with %v; want %v with %v", used, err, want, wantErr)
		}
	}
	expect(nil, 0)
	expect(nil, 0)
	current.Tombstones = []compile.Tombstone{{DocumentID: "erased"}}
	expect(nil, 0, 1)
	expect(nil, 1)
	current.Tombstones, mayGuess = nil, false
	expect(nil, 0)
	readErr, mayGuess = errAway, true
	expect(errAway, 0)
	if p.forget(nil); len(p.last) != 0 {
		t.Error("a pointer outlives its index")
	}
}
