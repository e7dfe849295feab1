package console

import (
	"errors"
	"math"

	"rankloop/internal/access"
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
)

const (
	listLength = 25
	// menuLength bounds the menu of collections, which ends in a link to all of them.
	menuLength = 12
	// changesShown bounds each of a World's lists of added, changed and removed documents.
	changesShown = 200
)

func (s *console) collections(v *visit) (err error) {
	cursor := v.query.String("cursor", 64)
	if err := v.query.Err(); err != nil {
		return err
	}
	if v.data["Projects"], err = s.Catalog.Projects(v.ctx, v.caller); err != nil {
		return err
	}
	v.data["Collections"], err = s.Compile.Collections(v.ctx, v.caller, cursor, listLength)
	return err
}

// toCollection leads to a page of the collection last seen, or else of the first, if the workspace has any.
func (s *console) toCollection(subpage string) loader {
	return func(v *visit) error {
		slug := v.recall("collection")
		_, err := s.Corpus.Find(v.ctx, v.caller, slug, access.CollectionsRead)
		if errors.Is(err, corpus.ErrCollectionNotFound) {
			first, err := s.Compile.Collections(v.ctx, v.caller, "", 1)
			if err != nil || len(first.Data) == 0 {
				return err
			}
			slug = first.Data[0].ID
		} else if err != nil {
			return err
		}
		return v.redirect("/collections/" + slug + subpage)
	}
}

// inCollection finds the path's collection for a loader.
func (s *console) inCollection(load func(*visit, compile.Collection) error) loader {
	return func(v *visit) error {
		c, err := s.Compile.Collection(v.ctx, v.caller, v.Param("collection"))
		if err != nil {
			return err
		}
		if v.data["Collections"], err = s.Compile.Collections(v.ctx, v.caller, "", menuLength); err != nil {
			return err
		}
		v.remember("collection", c.ID)
		v.data["Collection"], v.data["API"], v.data["Home"] = c, "/api/v1/collections/"+c.ID, "/collections/"+c.ID
		// Barred says why the caller may not activate, tune or erase.
		v.data["Barred"] = v.caller.RequireOnCollections(access.CollectionsCompile)
		return load(v, c)
	}
}

func (s *console) worlds(v *visit, c compile.Collection) (err error) {
	below := v.query.Int("cursor", math.MaxInt32, 1, math.MaxInt32)
	if err := v.query.Err(); err != nil {
		return err
	}
	// A list leaves out the Worlds' problems, and the owner must hear of those in the one that is searched.
	if v.data["Active"] = nil; c.ActiveVersion != nil {
		if v.data["Active"], err = s.Compile.World(v.ctx, v.caller, c.ID, *c.ActiveVersion); err != nil {
			return err
		}
	}
	v.data["Worlds"], err = s.Compile.Worlds(v.ctx, v.caller, c.ID, below, listLength)
	return err
}

// changeList is the first of the documents that a World changed in one way.
type changeList struct {
	Kind        string
	IDs         []string
	Total, More int
}

func (s *console) world(v *visit, c compile.Collection) (err error) {
	version := int(s.PathID(v.Context, "version"))
	if v.data["World"], err = s.Compile.World(v.ctx, v.caller, c.ID, version); err != nil {
		return err
	}
	changes, err := s.Corpus.Changes(v.ctx, v.caller, c.ID, 0, version)
	first := func(kind string, ids []string) changeList {
		shown := min(len(ids), changesShown)
		return changeList{Kind: kind, IDs: ids[:shown], Total: len(ids), More: len(ids) - shown}
	}
	v.data["From"] = changes.From
	v.data["Changes"] = []changeList{first("Added", changes.Added), first("Changed", changes.Changed), first("Removed", changes.Removed)}
	return err
}

func (s *console) documents(v *visit, c compile.Collection) (err error) {
	cursor := v.query.String("cursor", 2*corpus.MaxIDBytes)
	if err := v.query.Err(); err != nil {
		return err
	}
	v.data["Documents"], err = s.Corpus.Documents(v.ctx, v.caller, c.ID, corpus.Draft, cursor, 2*listLength)
	return err
}

func (s *console) collectionSettings(v *visit, c compile.Collection) (err error) {
	v.data["Receipt"] = nil
	id := v.query.String("erasure", 64)
	if err := v.query.Err(); err != nil || id == "" {
		return err
	}
	v.data["Receipt"], err = s.DocumentErasure.Receipt(v.ctx, v.caller, c.ID, id)
	return err
}
