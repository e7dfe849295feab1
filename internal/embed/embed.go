// Package embed caches vectors by workspace, model identity and text, so that no text is embedded twice.
package embed

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"rankloop/internal/inference"
	"rankloop/internal/vec"
	"rankloop/models"
)

// KeyBytes is the length of a Key.
const KeyBytes = 16

const (
	// lookupKeys and storeTexts bound one query and one transaction.
	lookupKeys = 4096
	storeTexts = 256
	// callTexts is one request to a model service, so a failure loses no answer that has come.
	callTexts     = 32
	callsInFlight = 4
	// recheckWait is how long finished vectors wait to hear that their model is still the same, and storeWait to be stored.
	recheckWait = 2 * time.Second
	storeWait   = 30 * time.Second
)

// ErrSwapped says that another model now answers under the embedder's name.
var ErrSwapped = errors.New("another model answers under the same name")

// Key stands for a text in one role. The cache holds no text.
type Key [KeyBytes]byte

// KeyOf hashes a text.
func KeyOf(role inference.Role, text string) Key {
	sum := sha256.Sum256(append([]byte{byte(role)}, text...))
	return Key(sum[:KeyBytes])
}

// Space is one workspace's vectors under one model identity.
type Space struct {
	ID       int64
	Identity inference.Identity
}

// Open finds or makes the space for an identity. A service's noise does not make a new one.
func Open(ctx context.Context, db *gorm.DB, workspaceID int64, identity inference.Identity) (Space, error) {
	db = db.WithContext(ctx)
	recorded, err := models.QuerySet(db, models.Column[[]byte], `SELECT identity FROM embedders WHERE workspace_id = $1 ORDER BY id`, workspaceID)
	if err != nil {
		return Space{}, err
	}
	space := Space{Identity: identity}
	for _, encoded := range recorded {
		var earlier inference.Identity
		if err := json.Unmarshal(encoded, &earlier); err != nil {
			return Space{}, err
		}
		if earlier.Same(identity) {
			space.Identity.Probe = earlier.Probe
			break
		}
	}
	encoded, err := json.Marshal(space.Identity)
	if err != nil {
		return Space{}, err
	}
	err = db.Raw(`INSERT INTO embedders (workspace_id, key, identity, used_at) VALUES (?, ?, ?, now())
		ON CONFLICT (workspace_id, key) DO UPDATE SET used_at = now() RETURNING id`,
		workspaceID, space.Identity.Key(), string(encoded)).Scan(&space.ID).Error
	return space, err
}

// Missing returns those of the keys that have no vectors, in order and each once.
func (s Space) Missing(ctx context.Context, db *gorm.DB, keys []Key) (missing []Key, err error) {
	seen := make(map[Key]bool, len(keys))
	if err := s.each(ctx, db, keys, "NULL", func(key Key, _ []byte) error { seen[key] = true; return nil }); err != nil {
		return nil, err
	}
	for _, key := range keys {
		if !seen[key] {
			seen[key], missing = true, append(missing, key)
		}
	}
	return missing, nil
}

// Lookup returns the vectors, one a window, of those keys that have some.
func (s Space) Lookup(ctx context.Context, db *gorm.DB, keys []Key) (map[Key][][]float32, error) {
	found := make(map[Key][][]float32, len(keys))
	return found, s.each(ctx, db, keys, "windows", func(key Key, packed []byte) (err error) {
		found[key], err = s.unpack(packed)
		return err
	})
}

func (s Space) each(ctx context.Context, db *gorm.DB, keys []Key, column string, take func(Key, []byte) error) error {
	var key, packed sql.RawBytes
	for chunk := range slices.Chunk(keys, lookupKeys) {
		// OFFSET 0 keeps this one index probe a key, whatever the statistics say of a table that has just filled.
		err := models.EachOfSet(db.WithContext(ctx), func(rows *sql.Rows) error {
			if err := rows.Scan(&key, &packed); err != nil {
				return err
			}
			return take(Key(key), packed)
		}, `SELECT wanted, v.* FROM unnest($2::bytea[]) wanted,
			LATERAL (SELECT `+column+` FROM vectors WHERE embedder_id = $1 AND key = wanted OFFSET 0) v`, s.ID, array(chunk))
		if err != nil {
			return err
		}
	}
	return nil
}

// Embed returns each text's vectors, one a window, and asks the embedder only for those that are not cached.
// They are rounded as the cache rounds them, so a result does not depend on what was cached.
// fence runs first in each transaction that stores some, and refuses if the texts have been erased since they were read.
func (s Space) Embed(ctx context.Context, db *gorm.DB, embedder inference.Embedder, role inference.Role, texts []string,
	fence func(tx *gorm.DB) error,
) ([][][]float32, error) {
	ctx = inference.Patient(ctx)
	keys := models.Pluck(texts, func(text *string) Key { return KeyOf(role, *text) })
	found, err := s.Lookup(ctx, db, keys)
	if err != nil {
		return nil, err
	}
	var fresh []int
	for i, key := range keys {
		if _, ok := found[key]; !ok {
			found[key], fresh = nil, append(fresh, i)
		}
	}
	for chunk := range slices.Chunk(fresh, storeTexts) {
		packed, failure := s.compute(ctx, embedder, role, models.Pluck(chunk, func(i *int) string { return texts[*i] }))
		if err := s.store(ctx, db, packed, fence); err != nil {
			return nil, err
		}
		if failure != nil {
			return nil, failure
		}
		for key, windows := range packed {
			if found[key], err = s.unpack(windows); err != nil {
				return nil, err
			}
		}
	}
	return models.Pluck(keys, func(key *Key) [][]float32 { return found[*key] }), nil
}

// compute returns the packed vectors that it got, even with an error.
func (s Space) compute(ctx context.Context, embedder inference.Embedder, role inference.Role, texts []string) (map[Key][]byte, error) {
	if err := s.verify(ctx, embedder); err != nil {
		return nil, err
	}
	embeddings := make([]inference.Embedding, len(texts))
	// A failure starts no more calls, and lets those under way finish.
	calls, healthy := errgroup.WithContext(ctx)
	calls.SetLimit(callsInFlight)
	for start := 0; start < len(texts); start += callTexts {
		calls.Go(func() error {
			if healthy.Err() != nil {
				return inference.Interrupted(ctx)
			}
			got, err := embedder.Embed(ctx, role, texts[start:min(start+callTexts, len(texts))])
			copy(embeddings[start:], got)
			return err
		})
	}
	failure := calls.Wait()

	// A swap may have come while the texts were under way. An outage that came after them costs no finished work.
	ctx, cancel := context.WithTimeout(ctx, recheckWait)
	defer cancel()
	if err := s.verify(ctx, embedder); errors.Is(err, ErrSwapped) {
		return nil, err
	}
	packed := make(map[Key][]byte, len(texts))
	for i, embedding := range embeddings {
		key := KeyOf(role, texts[i])
		for _, window := range embedding.Windows {
			packed[key] = append(packed[key], vec.Encode(window)...)
		}
	}
	return packed, failure
}

func (s Space) verify(ctx context.Context, embedder inference.Embedder) error {
	live, err := embedder.Identity(ctx)
	if err == nil && !s.Identity.Same(live) {
		return ErrSwapped
	}
	return err
}

// store outlives ctx, so that a worker that is stopping keeps what it has paid for.
func (s Space) store(ctx context.Context, db *gorm.DB, packed map[Key][]byte, fence func(tx *gorm.DB) error) error {
	if len(packed) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeWait)
	defer cancel()
	keys := slices.Collect(maps.Keys(packed))
	return db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := fence(tx); err != nil {
			return err
		}
		// In the order of the keys, so that two writers of the same texts cannot deadlock.
		_, err := models.ExecSet(tx, `INSERT INTO vectors SELECT $1, key, windows FROM unnest($2::bytea[], $3::bytea[]) AS v (key, windows)
			ORDER BY key ON CONFLICT DO NOTHING`, s.ID, array(keys), models.Pluck(keys, func(key *Key) []byte { return packed[*key] }))
		return err
	})
}

func (s Space) unpack(packed []byte) (windows [][]float32, err error) {
	for part := range slices.Chunk(packed, 2*s.Identity.Dimensions) {
		window := make([]float32, s.Identity.Dimensions)
		if err := vec.Decode(window, part); err != nil {
			return nil, err
		}
		windows = append(windows, window)
	}
	return windows, nil
}

func array(keys []Key) [][]byte { return models.Pluck(keys, func(key *Key) []byte { return key[:] }) }
