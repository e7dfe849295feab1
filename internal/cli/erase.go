package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type eraseCommand struct {
	Events    eraseEventsCommand    `cmd:"" help:"Erase reported searches."`
	Documents eraseDocumentsCommand `cmd:"" help:"Erase documents from every World, index and cache."`
}

func (*eraseCommand) Help() string {
	return `An erasure cannot be undone. It asks first, unless you add --yes.

Examples:

    rankloop erase events --containing someone@example.com --include-pairs --dry-run
    rankloop erase events --before 2026-01-01 --state skipped --yes
    rankloop erase documents -c handbook hr/salaries.md`
}

type confirmed struct {
	Yes bool `short:"y" help:"Do not ask."`
}

func (c confirmed) confirm(ctx context.Context, s *session, what string) error {
	if c.Yes {
		return nil
	}
	if !isTerminal(s.in) {
		return usage("add --yes to erase %s for good", what)
	}
	_, _ = fmt.Fprintf(s.err, "Erase %s for good? [y/N] ", what)
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.in).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-typed:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was erased")
}

type eraseEventsCommand struct {
	inDataset
	confirmed
	// Pointers, so that an empty shell variable is refused and not taken for an absent flag.
	ID           []string `sep:"none" placeholder:"EVENT" help:"The one with this id. May be repeated."`
	Containing   *string  `placeholder:"TEXT" help:"Those that hold this text, in any letter case."`
	State        *string  `placeholder:"STATE" help:"Those that are unreviewed, skipped or promoted."`
	Before       *string  `placeholder:"TIME" help:"Those received before a date (UTC) or an RFC 3339 time."`
	All          bool     `help:"All of them."`
	IncludePairs bool     `help:"Also their Training pairs, and any pair that holds the text."`
	DryRun       bool     `help:"Only count."`
}

type eventErasure struct {
	All          bool      `json:"all,omitzero"`
	EventIDs     []string  `json:"event_ids,omitzero"`
	Containing   *string   `json:"containing,omitzero"`
	State        *string   `json:"state,omitzero"`
	Before       time.Time `json:"received_before,omitzero"`
	IncludePairs bool      `json:"include_pairs,omitzero"`
	DryRun       bool      `json:"dry_run,omitzero"`
}

type erasedEvents struct {
	Events int `json:"erased_events"`
	Pairs  int `json:"erased_pairs"`
	// KeptPairs came from those events or hold the text.
	KeptPairs int `json:"kept_pairs"`
}

func (e erasedEvents) String() string {
	return count(e.Events, "event") + " and " + count(e.Pairs, "pair")
}

func (c *eraseEventsCommand) Run(ctx context.Context, s *session) (err error) {
	request := eventErasure{All: c.All, EventIDs: c.ID, Containing: c.Containing, State: c.State, IncludePairs: c.IncludePairs}
	if c.All == (len(c.ID) > 0 || c.Containing != nil || c.State != nil || c.Before != nil) {
		return usage("say which events, by --id, --containing, --state and --before, or by --all alone")
	}
	if c.Before != nil {
		if request.Before, err = time.Parse(time.DateOnly, *c.Before); err != nil {
			request.Before, err = time.Parse(time.RFC3339, *c.Before)
		}
		if err != nil || request.Before.IsZero() {
			return usage("--before must look like 2026-09-17 or 2026-09-17T14:00:00Z")
		}
	}
	dataset, err := c.dataset(ctx, s)
	if err != nil {
		return err
	}
	if c.DryRun || !c.Yes {
		preview := request
		preview.DryRun = true
		counted, err := runJob[erasedEvents](ctx, s, "Counting", dataset.Path+"/erasures", preview)
		if err != nil {
			return err
		}
		if c.DryRun {
			return s.show(counted, "This would erase %s.", counted.v)
		}
		if err := c.confirm(ctx, s, fmt.Sprintf("%s of dataset %d", counted.v, c.Dataset)); err != nil {
			return err
		}
	}
	erased, err := runJob[erasedEvents](ctx, s, "Erasing", dataset.Path+"/erasures", request)
	if err != nil {
		return err
	}
	if erased.v.KeptPairs > 0 {
		s.note("Kept %s that may hold the same text, since --include-pairs was not given.", count(erased.v.KeptPairs, "Training pair"))
	}
	return s.show(erased, "Erased %s.", erased.v)
}

type eraseDocumentsCommand struct {
	inCollection
	confirmed
	IDs []string `arg:"" name:"id" help:"A document's id: for a synced file, its path in the folder."`
}

func (c *eraseDocumentsCommand) Run(ctx context.Context, s *session) error {
	collection, err := c.collection(ctx, s)
	if err != nil {
		return err
	}
	if err := c.confirm(ctx, s, count(len(c.IDs), "document")+" of "+c.Collection); err != nil {
		return err
	}
	path := collection.Path + "/erasures"
	started, err := call[struct {
		job
		NotFound []string `json:"notFound"`
	}](ctx, s, http.MethodPost, path, map[string]any{"documentIds": c.IDs})
	if err != nil {
		return err
	}
	receipt, err := awaitJob[struct {
		Erased  map[string]int `json:"erased"`
		Remains []string       `json:"remains"`
	}](ctx, s, "Erasing", path, started.job)
	if err != nil {
		return err
	}
	rows := [][]string{{"ERASED", "COUNT"}}
	for _, store := range slices.Sorted(maps.Keys(receipt.v.Erased)) {
		rows = append(rows, []string{store, fmt.Sprint(receipt.v.Erased[store])})
	}
	if err := s.show(receipt, "%s\n\nWhat remains:\n%s", columns(rows), strings.TrimSpace(listing("-", receipt.v.Remains))); err != nil {
		return err
	}
	if len(started.NotFound) > 0 {
		return fmt.Errorf("%s holds no document with these ids, so check their spelling: %s", c.Collection, strings.Join(started.NotFound, ", "))
	}
	return nil
}
