// Package labels stores what a tuning holds of each Training pair, and places that in an index.
package labels

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/tuning"
	"rankloop/internal/vec"
	"rankloop/models"
)

// ErrGone says that the tuning has been deleted.
var ErrGone = errors.New("the tuning no longer exists")

// Keys are pairs.PassageKey of regions. A passage keeps those of every World that it has been found in.
type Keys []int64

// with adds the keys that are new.
func (k Keys) with(more Keys) Keys {
	for _, key := range more {
		if !slices.Contains(k, key) {
			k = append(slices.Clip(k), key)
		}
	}
	return k
}

func (k Keys) pack() []byte {
	packed := make([]byte, 0, 8*len(k))
	for _, key := range k {
		packed = binary.LittleEndian.AppendUint64(packed, uint64(key))
	}
	return packed
}

func unpack(packed []byte) (keys Keys) {
	for key := range slices.Chunk(packed, 8) {
		keys = append(keys, int64(binary.LittleEndian.Uint64(key)))
	}
	return keys
}

// Passage is a pair's positive or negative. The zero value is none.
type Passage struct {
	Keys       Keys
	ExternalID string
}

// Pair is a Training pair less its passages' text.
type Pair struct {
	ID                 int64
	Query              string
	Positive, Negative Passage
	// Matched says that the positive is in the World that the tuning last met.
	Matched bool
	Vector  []float32
}

// Tuning is all that is stored of one.
type Tuning struct {
	ID        string
	DatasetID int64
	Settings  tuning.Settings
	// Embedder is the key of the identity that made the vectors, or empty if there are none.
	Embedder string
	Pairs    []Pair
}

// Load reads a tuning as of one instant. The queries come from the pairs themselves.
func Load(db *gorm.DB, id string) (t Tuning, err error) {
	t.ID = id
	err = db.Transaction(func(tx *gorm.DB) error {
		var settings []byte
		err := tx.Raw(`SELECT dataset_id, settings, embedder FROM tunings JOIN evaluations USING (id) WHERE id = ?`, id).Row().Scan(&t.DatasetID, &settings, &t.Embedder)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrGone
		}
		if err != nil {
			return err
		}
		if err := json.Unmarshal(settings, &t.Settings); err != nil {
			return err
		}
		return models.EachOfSet(tx, t.scan, `
			SELECT l.pair_id, l.matched, l.positive, l.negative, l.vector, p.* FROM tuning_labels l, LATERAL (
				SELECT anchor, positive_external_id, negative_external_id FROM pairs WHERE dataset_id = $2 AND id = l.pair_id OFFSET 0) p
			WHERE l.tuning_id = $1 ORDER BY l.pair_id`, id, t.DatasetID)
	}, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	return t, err
}

func (t *Tuning) scan(rows *sql.Rows) (err error) {
	var pair Pair
	var positive, negative, vector sql.RawBytes
	if err := rows.Scan(&pair.ID, &pair.Matched, &positive, &negative, &vector, &pair.Query, &pair.Positive.ExternalID, &pair.Negative.ExternalID); err != nil {
		return err
	}
	pair.Positive.Keys, pair.Negative.Keys = unpack(positive), unpack(negative)
	if len(vector) > 0 {
		pair.Vector = make([]float32, len(vector)/2)
		err = vec.Decode(pair.Vector, vector)
	}
	t.Pairs = append(t.Pairs, pair)
	return err
}

// Save writes a tuning. The caller holds the dataset's lock, and has left out the pairs that were withdrawn since it read them.
func Save(tx *gorm.DB, t Tuning) error {
	settings, err := json.Marshal(t.Settings)
	if err != nil {
		return err
	}
	err = tx.Exec(`INSERT INTO tunings VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET embedder = excluded.embedder`, t.ID, string(settings), t.Embedder).Error
	if err != nil {
		return err
	}
	_, err = models.ExecSet(tx, `INSERT INTO tuning_labels SELECT $1, * FROM unnest($2::bigint[], $3::boolean[], $4::bytea[], $5::bytea[], $6::bytea[])
		ON CONFLICT (tuning_id, pair_id) DO UPDATE SET (matched, positive, negative, vector) = (excluded.matched, excluded.positive, excluded.negative, excluded.vector)`,
		t.ID,
		models.Pluck(t.Pairs, func(p *Pair) int64 { return p.ID }),
		models.Pluck(t.Pairs, func(p *Pair) bool { return p.Matched }),
		models.Pluck(t.Pairs, func(p *Pair) []byte { return p.Positive.Keys.pack() }),
		models.Pluck(t.Pairs, func(p *Pair) []byte { return p.Negative.Keys.pack() }),
		models.Pluck(t.Pairs, func(p *Pair) []byte { return append([]byte{}, vec.Encode(p.Vector)...) }))
	return err
}
