package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	rankloop "rankloop/clients/go"
)

// inCollection is the flag of the commands that work on a collection.
type inCollection struct {
	Collection string `short:"c" env:"RANKLOOP_COLLECTION" placeholder:"ID" help:"The collection. Default: the only one, besides the sample."`
}

type collectionEntry struct {
	ID             string         `json:"id"`
	ActiveVersion  int            `json:"activeVersion"`
	RetrievalIndex retrievalIndex `json:"retrievalIndex"`
}

const collectionsPath = "/api/v1/collections"

func (s *session) collections(ctx context.Context) ([]reply[collectionEntry], error) {
	return pages[reply[collectionEntry]](ctx, s, collectionsPath+"?")
}

func (f *inCollection) collection(ctx context.Context, s *session) (*rankloop.Collection, error) {
	if err := s.connect(); err != nil {
		return nil, err
	}
	if f.Collection == "" {
		all, err := s.collections(ctx)
		if err != nil {
			return nil, err
		}
		var ids []string
		for _, c := range all {
			if c.v.ID != sampleCollection || len(all) == 1 {
				ids = append(ids, c.v.ID)
			}
		}
		if len(ids) == 0 {
			return nil, errors.New("there is no collection yet: `rankloop sync DIR --activate` makes one")
		} else if len(ids) > 1 {
			return nil, usage("name a collection (-c), one of: %s", strings.Join(ids, ", "))
		}
		f.Collection = ids[0]
	}
	return s.api.Collection(f.Collection), nil
}

type collectionsCommand struct{}

func (*collectionsCommand) Run(ctx context.Context, s *session) error {
	all, err := s.collections(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"COLLECTION", "ACTIVE WORLD", "INDEX"}}
	for _, entry := range all {
		c := entry.v
		active := "none"
		if c.ActiveVersion != 0 {
			active = fmt.Sprint(c.ActiveVersion)
		}
		rows = append(rows, []string{c.ID, active, c.RetrievalIndex.Status + " " + c.RetrievalIndex.ErrorClass})
	}
	return s.show(list[reply[collectionEntry]]{all}, "%s", columns(rows))
}
