package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	rankloop "rankloop/clients/go"
)

type retrievalIndex struct {
	Status       string `json:"status"`
	ErrorClass   string `json:"errorClass"`
	ErrorMessage string `json:"errorMessage"`
}

func (i retrievalIndex) failure() error {
	return fmt.Errorf("the index did not compile: %s (%s)", i.ErrorMessage, i.ErrorClass)
}

type world struct {
	Version        int            `json:"version"`
	Status         string         `json:"status"`
	Label          string         `json:"label"`
	CreatedAt      time.Time      `json:"createdAt"`
	Documents      int            `json:"documents"`
	RetrievalIndex retrievalIndex `json:"retrievalIndex"`
	Progress       progress       `json:"progress"`
	Changes        struct {
		Added   int `json:"added"`
		Changed int `json:"changed"`
		Removed int `json:"removed"`
	} `json:"changes"`
	Problems []struct {
		ID    string `json:"id"`
		Cause string `json:"cause"`
	} `json:"problems"`
	Erased []string `json:"erased"`
}

// worlds lists a collection's Worlds, newest first.
func (f *inCollection) worlds(ctx context.Context, s *session) ([]reply[world], error) {
	collection, err := f.collection(ctx, s)
	if err != nil {
		return nil, err
	}
	return pages[reply[world]](ctx, s, collection.Path+"/worlds?limit=100&")
}

// newestWorld is a version, or 0 if the collection has no World.
func (s *session) newestWorld(ctx context.Context, collection *rankloop.Collection) (int, error) {
	newest, err := call[list[world]](ctx, s, http.MethodGet, collection.Path+"/worlds?limit=1", nil)
	if err != nil || len(newest.Data) == 0 {
		return 0, err
	}
	return newest.Data[0].Version, nil
}

func worldPath(collection *rankloop.Collection, version int) string {
	return fmt.Sprintf("%s/worlds/%d", collection.Path, version)
}

// activate returns once searches follow the World. With expected, it is refused
// if another than that version has become active.
func (s *session) activate(ctx context.Context, collection *rankloop.Collection, version int, expected *int) (reply[world], error) {
	path := worldPath(collection, version)
	_, refused := call[any](ctx, s, http.MethodPost, path+"/activate", struct {
		Expected *int `json:"expectedActiveVersion,omitzero"`
	}{expected})
	// Whoever was first may have activated this very World.
	if refused != nil && refusal(refused).Code != "ACTIVE_WORLD_CHANGED" {
		return reply[world]{}, refused
	}
	w, err := s.awaitWorld(ctx, path)
	switch {
	case err != nil:
		return w, err
	case w.v.Status != "active" && refused != nil:
		return w, refused
	case w.v.RetrievalIndex.Status == "failed" || w.v.Status == "failed":
		return w, fmt.Errorf("in World %d, %w", version, w.v.RetrievalIndex.failure())
	case w.v.Status != "active":
		return w, fmt.Errorf("another World was activated after World %d: see `rankloop worlds`", version)
	}
	return w, nil
}

// awaitWorld follows a compile to its end, and names the files that could not be read in full.
func (s *session) awaitWorld(ctx context.Context, path string) (reply[world], error) {
	bar := s.bar()
	w, err := poll(ctx, s, path, func(w world) bool {
		bar.set("Compiling: "+cmp.Or(w.Progress.Stage, "waiting for a worker"), w.Progress.Done, w.Progress.Total)
		return w.Status != "activating" && (w.Status != "active" || w.RetrievalIndex.Status != "compiling")
	})
	bar.clear()
	for _, problem := range w.v.Problems {
		s.note("Not read in full, %s: %s", oneLine(problem.ID), oneLine(problem.Cause))
	}
	return w, err
}

type worldsCommand struct{ inCollection }

func (*worldsCommand) Help() string {
	return `Examples:

    rankloop worlds -c handbook`
}

func (c *worldsCommand) Run(ctx context.Context, s *session) error {
	worlds, err := c.worlds(ctx, s)
	if err != nil {
		return err
	}
	rows := [][]string{{"WORLD", "STATUS", "MADE", "DOCUMENTS", "CHANGES", "LABEL"}}
	for _, entry := range worlds {
		w := entry.v
		rows = append(rows, []string{
			fmt.Sprint(w.Version), w.Status, w.CreatedAt.Local().Format("2006-01-02 15:04"), fmt.Sprint(w.Documents),
			fmt.Sprintf("+%d ~%d -%d", w.Changes.Added, w.Changes.Changed, w.Changes.Removed), w.Label,
		})
	}
	return s.show(list[reply[world]]{worlds}, "%s", columns(rows))
}

type activateCommand struct {
	inCollection
	World int `arg:"" optional:"" help:"The World's version. Default: the newest."`
}

func (*activateCommand) Help() string {
	return `The old World answers until the new index is whole. This waits for that, and fails if the compile does.

Examples:

    rankloop activate -c handbook 3`
}

func (c *activateCommand) Run(ctx context.Context, s *session) error {
	collection, err := c.collection(ctx, s)
	if err != nil {
		return err
	}
	if c.World == 0 {
		if c.World, err = s.newestWorld(ctx, collection); err != nil {
			return err
		} else if c.World == 0 {
			return errors.New("the collection has no World yet: `rankloop sync` makes one")
		}
	}
	w, err := s.activate(ctx, collection, c.World, nil)
	if err != nil {
		return err
	}
	return s.show(w, "World %d is active.", c.World)
}

type rollbackCommand struct{ inCollection }

func (*rollbackCommand) Help() string {
	return `It activates the newest older World that has been active. Run it again to go further back.

Examples:

    rankloop rollback -c handbook`
}

func (c *rollbackCommand) Run(ctx context.Context, s *session) error {
	worlds, err := c.worlds(ctx, s)
	if err != nil {
		return err
	}
	active := slices.IndexFunc(worlds, func(w reply[world]) bool { return w.v.Status == "active" })
	older := worlds[active+1:]
	back := slices.IndexFunc(older, func(w reply[world]) bool { return w.v.Status == "retired" })
	if active < 0 || back < 0 {
		return errors.New("no older World has been active: `rankloop worlds` lists them, and `rankloop activate` takes any")
	}
	from := worlds[active].v.Version
	w, err := s.activate(ctx, s.api.Collection(c.Collection), older[back].v.Version, &from)
	if err != nil {
		return err
	}
	return s.show(w, "World %d is active again, in place of World %d.", w.v.Version, from)
}
