package compile

import (
	"context"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/blob"
	"rankloop/internal/corpus"
	"rankloop/internal/embed"
	"rankloop/internal/index"
	"rankloop/internal/jobs"
	"rankloop/models"
)

const (
	// pageBytes bounds the documents that are read at once, counting regionBytes for each region's vectors.
	pageBytes   = 4 << 20
	regionBytes = 2 << 10

	fetchRate    = 100 << 20 // bytes a second, as on a gigabit link
	minHeadStart = 300 * time.Millisecond
	maxHeadStart = 3 * time.Second
)

// headStart is how long replicas get to fetch a new index while another answers. The switch never hears from them.
// They would not notice a small one before a search could fetch it itself.
func headStart(file blob.File) time.Duration {
	fetch := time.Duration(file.Size/(fetchRate/1000)) * time.Millisecond
	if fetch < minHeadStart {
		return 0
	}
	return min(fetch, maxHeadStart)
}

// assemble builds the index from the caches, stores it, and moves the pointer if the run is still wanted there.
//
// It goes on through erasures, or a stream of them would keep every index from being finished. The run has the epoch
// in which the assembly began, so later tombstones apply to it, and those erasures wait in Purge until it is replaced.
// Nothing would replace a trial, so that starts again.
func (s *Service) assemble(ctx context.Context, w *work, profile Profile, entries []corpus.Entry, extracted map[int64]summary) error {
	err := w.attempt.Write(ctx, func(tx *gorm.DB) (err error) {
		if w.run.Epoch, err = corpus.HoldEpoch(tx, w.collection.ID); err != nil {
			return err
		}
		if err := w.update(tx, map[string]any{"stage": stageAssembling, "epoch": w.run.Epoch}); err != nil {
			return err
		}
		_, err = blob.DeleteOf(tx, w.Run) // an earlier attempt's
		return err
	})
	if err != nil {
		return err
	}
	transact := func(write func(tx *gorm.DB) error) error {
		return w.attempt.Write(ctx, func(tx *gorm.DB) error {
			epoch, err := corpus.HoldEpoch(tx, w.collection.ID)
			if err != nil {
				return err
			}
			if w.spoiled(epoch) {
				return corpus.ErrErased
			}
			// Taking the run before its file keeps the order of locks.
			if err := w.update(tx, map[string]any{"stage": stageAssembling}); err != nil {
				return err
			}
			return write(tx)
		})
	}
	var info index.Info
	file, err := blob.Write(w.Run, transact, func(to io.Writer) (err error) {
		info, err = index.Build(ctx, to, profile.Language, s.documents(ctx, w.run, profile, entries, extracted))
		return err
	})
	if err != nil {
		return err
	}
	if w.collection.ChangeRunID == w.Run || w.collection.RebuildRunID == w.Run {
		select {
		case <-ctx.Done():
		case <-time.After(headStart(file)):
		}
	}
	encoded, err := json.Marshal(profile)
	if err != nil {
		return err
	}
	return w.attempt.Complete(ctx, nil, func(tx *gorm.DB) error {
		c, err := corpus.Lock(tx, w.collection.ID)
		if err != nil {
			return err
		}
		if w.spoiled(c.Epoch) {
			return corpus.ErrErased
		}
		err = w.update(tx, map[string]any{
			"status": models.RunCompiled, "profile": string(encoded), "blob_id": file.ID, "regions": info.Regions,
		})
		switch {
		case err != nil || w.run.Purpose == models.RunTrial:
			return err
		case w.Run != c.RunID && w.Run != c.ChangeRunID && w.Run != c.RebuildRunID:
			return jobs.ErrFenced
		}
		// What other versions of Rankloop extracted was only of use to the index that now makes way.
		if _, err := models.ExecSet(tx, `DELETE FROM extractions WHERE collection_id = $1 AND reader <> $2`, c.ID, reader); err != nil {
			return err
		}
		return s.point(tx, c, w.run)
	})
}

// spoiled reports whether the assembly must start again now that the collection is in that epoch.
func (w *work) spoiled(epoch int64) bool {
	return w.run.Purpose == models.RunTrial && epoch != w.run.Epoch
}

// documents yields a World in the order of its ids. The next page is read while the last is analysed.
func (s *Service) documents(ctx context.Context, run models.Run, profile Profile, entries []corpus.Entry, extracted map[int64]summary) iter.Seq2[index.Document, error] {
	type page struct {
		documents []index.Document
		err       error
	}
	return func(yield func(index.Document, error) bool) {
		pages, done := make(chan page, 1), make(chan struct{})
		defer close(done)
		go func() {
			defer close(pages)
			for rest := entries; len(rest) > 0; {
				n, size := 0, 0
				for ; n < len(rest) && size < pageBytes; n++ {
					x := extracted[rest[n].ContentID]
					size += x.bytes + regionBytes*len(x.keys)
				}
				documents, err := s.readPage(ctx, run, profile, rest[:n], extracted)
				select {
				case pages <- page{documents, err}:
					rest = rest[n:]
				case <-done:
					return
				}
			}
		}()
		for p := range pages {
			if p.err != nil {
				yield(index.Document{}, p.err)
				return
			}
			for _, d := range p.documents {
				if !yield(d, nil) {
					return
				}
			}
		}
	}
}

// readPage leaves out what has been erased since the entries were listed.
func (s *Service) readPage(ctx context.Context, run models.Run, profile Profile, entries []corpus.Entry, extracted map[int64]summary) ([]index.Document, error) {
	read, err := extractions(s.db.WithContext(ctx), models.Pluck(entries, func(e *corpus.Entry) int64 { return e.ContentID }))
	if err != nil {
		return nil, err
	}
	var vectors map[embed.Key][][]float32
	if profile.Embedder != nil {
		var keys []embed.Key
		for _, entry := range entries {
			keys = append(keys, extracted[entry.ContentID].keys...)
		}
		if vectors, err = spaceOf(run, profile).Lookup(ctx, s.db, keys); err != nil {
			return nil, err
		}
	}
	documents := make([]index.Document, 0, len(entries))
	var lacking []int64
	for _, entry := range entries {
		x, keys := read[entry.ContentID], extracted[entry.ContentID].keys
		if x == nil || profile.Embedder != nil && slices.ContainsFunc(keys, func(key embed.Key) bool { return vectors[key] == nil }) {
			lacking = append(lacking, entry.ContentID)
			continue
		}
		for i, key := range keys {
			x.Regions[i].Vectors = vectors[key]
		}
		document, err := x.document(entry)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	if lacking != nil {
		if lacking, err = corpus.Surviving(s.db.WithContext(ctx), lacking); len(lacking) > 0 {
			return nil, errCacheMiss
		}
	}
	return documents, err
}
