package corpus

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/models"
)

const maxLabelBytes = 256

// Refusals.
var (
	ErrWorldNotFound = fault.New(http.StatusNotFound, "world_not_found", "The collection has no World of that version.")
	ErrWorldInUse    = fault.New(http.StatusConflict, "world_in_use", "The active World, the newest, and one that is being compiled cannot be deleted.")
)

// NewWorld asks for a World: of the draft, or of the documents that a manifest names.
type NewWorld struct {
	Manifest []ManifestEntry `json:"manifest"`
	Label    string          `json:"label"`
}

// Snapshot is the outcome of asking for a World.
type Snapshot struct {
	World models.World
	// Created is false if the newest World already had these documents.
	Created bool
	// Erased names the manifest's documents that were left out, because their content has been erased.
	Erased []string
}

// World reads one of a collection's Worlds.
func World(db *gorm.DB, collectionID int64, version int) (world models.World, err error) {
	err = db.Take(&world, "collection_id = ? AND version = ?::bigint", collectionID, version).Error
	return world, models.OrMissing(err, ErrWorldNotFound)
}

// Snapshot makes the draft a World. A manifest first replaces the draft, in the same transaction.
func (s *Service) Snapshot(ctx context.Context, caller access.Caller, slug string, request NewWorld) (snapshot Snapshot, err error) {
	err = s.Change(ctx, caller, slug, access.CollectionsWrite, func(tx *gorm.DB, collection *models.Collection) error {
		var problems fault.Problems
		problems.Storable(fault.Body("label"), request.Label, maxLabelBytes)
		if err := problems.Err(); err != nil {
			return err
		}
		draft, err := Entries(tx, collection.ID, Draft)
		if err == nil && request.Manifest != nil {
			draft, snapshot.Erased, err = applyManifest(tx, collection, draft, request.Manifest)
		}
		if err == nil {
			snapshot.World, snapshot.Created, err = makeWorld(tx, collection, draft, request.Label)
		}
		return err
	})
	return snapshot, err
}

func makeWorld(tx *gorm.DB, collection *models.Collection, entries []Entry, label string) (world models.World, created bool, err error) {
	var newest []Entry
	if collection.NewestVersion > 0 {
		if newest, err = Entries(tx, collection.ID, collection.NewestVersion); err != nil {
			return world, false, err
		}
	}
	d := compare(newest, entries)
	if collection.NewestVersion > 0 && len(d.added)+len(d.changed)+len(d.removed) == 0 {
		world, err = World(tx, collection.ID, collection.NewestVersion)
		return world, false, err
	}
	world = models.World{
		CollectionID: collection.ID, Version: collection.NewestVersion + 1, ManifestDigest: manifestDigest(entries), Label: label,
		Status: models.WorldCandidate, Documents: len(entries), Added: len(d.added), Changed: len(d.changed), Removed: len(d.removed),
	}
	_, err = models.ExecSet(tx, `UPDATE world_entries SET until = $2 WHERE collection_id = $1 AND until > $2 AND document_id = ANY($3)`,
		collection.ID, world.Version, documentIDs(slices.Concat(d.changed, d.removed)))
	if err != nil {
		return world, false, err
	}
	fresh, size := slices.Concat(d.added, d.changed), 0
	for _, entry := range fresh {
		size += entry.size()
	}
	for chunk := range slices.Chunk(fresh, statementRows) {
		_, err := models.ExecSet(tx, `INSERT INTO world_entries (collection_id, document_id, content_id, digest, uri, metadata, since)
			SELECT $1, `+entryArrays+`, $7`, append(entryArgs(collection.ID, chunk), world.Version)...)
		if err != nil {
			return world, false, err
		}
	}
	// What was allowed in can always become a World, so this refuses only a workspace that is over its limit already.
	if err := grow(tx, collection, int64(size), 0); err != nil {
		return world, false, err
	}
	if err := tx.Create(&world).Error; err != nil {
		return world, false, err
	}
	return world, true, tx.Model(collection).Update("newest_version", world.Version).Error
}

// difference leads from one list of entries to another.
type difference struct{ added, changed, removed []Entry }

// compare merges two lists that are in the order of their ids.
func compare(from, to []Entry) (d difference) {
	for len(from) > 0 || len(to) > 0 {
		switch {
		case len(to) == 0 || len(from) > 0 && from[0].DocumentID < to[0].DocumentID:
			d.removed, from = append(d.removed, from[0]), from[1:]
		case len(from) == 0 || to[0].DocumentID < from[0].DocumentID:
			d.added, to = append(d.added, to[0]), to[1:]
		default:
			if !from[0].same(to[0]) {
				d.changed = append(d.changed, to[0])
			}
			from, to = from[1:], to[1:]
		}
	}
	return d
}

// manifestDigest is equal for equal documents, in any collection. No field can hold NUL.
func manifestDigest(entries []Entry) string {
	sum := sha256.New()
	var line []byte
	for _, e := range entries {
		line = fmt.Appendf(line[:0], "%s\x00sha256:%x\x00%s\x00%s\x00", e.DocumentID, e.Digest, e.URI, e.Metadata)
		sum.Write(line)
	}
	return Digest(sum.Sum(nil))
}

// Changes names the documents by which two Worlds differ.
type Changes struct {
	From    int      `json:"from"`
	To      int      `json:"to"`
	Added   []string `json:"added"`
	Changed []string `json:"changed"`
	Removed []string `json:"removed"`
}

// Changes compares a World with another. From 0 is the one before it, or nothing for the first.
func (s *Service) Changes(ctx context.Context, caller access.Caller, slug string, from, to int) (Changes, error) {
	collection, err := s.Find(ctx, caller, slug, access.CollectionsRead)
	if err != nil {
		return Changes{}, err
	}
	db := s.db.WithContext(ctx)
	// An entry that both Worlds hold is no change, and stays in Postgres.
	readOnlyIn := func(version, other int) ([]Entry, error) {
		if _, err := World(db, collection.ID, version); err != nil {
			return nil, err
		}
		return models.QuerySet(db, entryFields, entryColumns+entriesOf(version)+` AND NOT (since <= $3::bigint AND until > $3) ORDER BY document_id`,
			collection.ID, version, other)
	}
	if from == 0 {
		err = db.Raw(`SELECT coalesce(max(version), 0) FROM worlds WHERE collection_id = ? AND version < ?::bigint`, collection.ID, to).Scan(&from).Error
		if err != nil {
			return Changes{}, err
		}
	}
	after, err := readOnlyIn(to, from)
	var before []Entry
	if err == nil && from != 0 {
		before, err = readOnlyIn(from, to)
	}
	d := compare(before, after)
	return Changes{From: from, To: to, Added: documentIDs(d.added), Changed: documentIDs(d.changed), Removed: documentIDs(d.removed)}, err
}

// DeleteWorld deletes a World with the contents that only it held. The caller has locked the collection and dealt with the World's runs.
func DeleteWorld(tx *gorm.DB, collection *models.Collection, version int) error {
	// The next World is stored as its difference from the newest.
	if version == collection.ActiveVersion || version == collection.NewestVersion {
		return ErrWorldInUse
	}
	if err := tx.Delete(&models.World{}, "collection_id = ? AND version = ?", collection.ID, version).Error; err != nil {
		return err
	}
	_, err := free(tx, `DELETE FROM world_entries WHERE collection_id = $1 AND since <= $2 AND until > $2
		AND since > (SELECT coalesce(max(version), 0) FROM worlds WHERE collection_id = $1 AND version < $2)
		AND until <= (SELECT min(version) FROM worlds WHERE collection_id = $1 AND version > $2) RETURNING `+entrySize, collection.ID, version)
	if err == nil {
		_, err = deleteUnused(tx, collection.ID)
	}
	return err
}
