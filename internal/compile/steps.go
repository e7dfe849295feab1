package compile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/analysis"
	"rankloop/internal/blob"
	"rankloop/internal/catalog"
	"rankloop/internal/corpus"
	"rankloop/internal/embed"
	"rankloop/internal/index"
	"rankloop/internal/inference"
	"rankloop/internal/jobs"
	"rankloop/models"
)

// languageSample is how many documents a World's language is told from.
const languageSample = 256

// batch is a job's arguments.
type batch struct {
	Run      string  `json:"run"`
	Contents []int64 `json:"contents,omitempty"`
	// Regions, in a batch to embed, pairs with Contents: each pair is one region of one content.
	Regions []int `json:"regions,omitempty"`
}

// work is one attempt at one of a run's jobs.
type work struct {
	batch
	attempt *jobs.Attempt
	run     models.Run
	// collection is as it was before the attempt read any document.
	collection models.Collection
}

// fence keeps what the attempt has read of some contents from being written after one of them is erased.
func (w *work) fence(tx *gorm.DB, contents []int64) error {
	return corpus.FenceContents(tx, w.collection.ID, w.collection.Epoch, contents)
}

// update changes the run, unless it has ended.
func (w *work) update(tx *gorm.DB, change map[string]any) error {
	return models.Touched(tx.Model(&w.run).Where("status = 'compiling'").Updates(change), jobs.ErrFenced)
}

func (s *Service) handler(do func(context.Context, *work) error) jobs.Handler {
	return jobs.Handler{Failed: failed, Do: func(ctx context.Context, attempt *jobs.Attempt) (err error) {
		w, db := &work{attempt: attempt}, s.db.WithContext(ctx)
		if err := attempt.Args(&w.batch); err != nil {
			return err
		}
		if w.run, err = findRun(db, w.Run); err != nil || w.run.Status != models.RunCompiling {
			return err
		}
		if err := db.Take(&w.collection, w.run.CollectionID).Error; err != nil {
			return err
		}
		return classify(do(ctx, w))
	}}
}

// errCacheMiss says that something left a cache between two steps.
var errCacheMiss = errors.New("a cache lacks what it had")

func classify(err error) error {
	_, ofModel := errors.AsType[*inference.Error](err)
	switch {
	case errors.Is(err, corpus.ErrErased), errors.Is(err, errCacheMiss):
		return jobs.Later(0)
	case errors.Is(err, index.ErrEmpty):
		return &jobs.Failure{Class: classEmptyWorld, Message: "The World has no text to index.", Permanent: true}
	case errors.Is(err, index.ErrTooLarge):
		return &jobs.Failure{Class: classTooLarge, Message: fmt.Sprintf("The World has more than %d regions.", index.MaxRegions), Permanent: true}
	case errors.Is(err, embed.ErrSwapped):
		return &jobs.Failure{Class: classSwapped, Message: "Another model began to answer under the embedder's name.", Permanent: true}
	case errors.Is(err, inference.ErrBadReply):
		return &jobs.Failure{Class: classBadReply, Message: "The embedder's answer could not be used: " + inference.Reason(err) + ".", Permanent: true, Cause: err}
	case ofModel:
		return &jobs.Failure{Class: classUnavailable, Message: "The embedder failed: " + inference.Reason(err) + ".", Cause: err}
	}
	return err
}

// step takes a run as far as the caches allow.
func (s *Service) step(ctx context.Context, w *work) error {
	db := s.db.WithContext(ctx)
	entries, err := corpus.Entries(db, w.collection.ID, w.run.Version)
	if err != nil {
		return err
	}
	contents := models.Pluck(entries, func(e *corpus.Entry) int64 { return e.ContentID })
	extracted, err := summaries(db, contents)
	if err != nil {
		return err
	}
	if unread := slices.DeleteFunc(slices.Clone(contents), func(id int64) bool { _, ok := extracted[id]; return ok }); len(unread) > 0 {
		batches, err := extractionBatches(db, unread)
		if err != nil {
			return err
		}
		return s.fanOut(ctx, w, extractKind, stageExtracting, len(contents), batches)
	}
	if !slices.ContainsFunc(contents, func(id int64) bool { return len(extracted[id].keys) > 0 }) {
		return index.ErrEmpty
	}
	profile, err := s.settleProfile(ctx, w, entries)
	if err != nil {
		return err
	}
	if profile.Embedder != nil {
		batches, regions, err := embeddingBatches(ctx, db, spaceOf(w.run, profile), contents, extracted)
		if err != nil {
			return err
		}
		if len(batches) > 0 {
			return s.fanOut(ctx, w, embedKind, stageEmbedding, regions, batches)
		}
	}
	return s.assemble(ctx, w, profile, entries, extracted)
}

// fanOut ends a step by queueing batches. total is the stage's size, with what is cached already.
func (s *Service) fanOut(ctx context.Context, w *work, kind jobs.Kind, stage string, total int, batches []batch) error {
	if len(batches) == 0 {
		return errCacheMiss
	}
	done := total
	for _, b := range batches {
		done -= len(b.Contents)
	}
	return w.attempt.Complete(ctx, nil, func(tx *gorm.DB) error {
		if err := w.update(tx, map[string]any{"stage": stage, "done": done, "total": total}); err != nil {
			return err
		}
		// An assembly that was given up has left pieces, which no erasure would wait for now.
		if _, err := blob.DeleteOf(tx, w.Run); err != nil {
			return err
		}
		for _, b := range batches {
			if err := s.addJob(tx, &w.collection, w.run, kind, b); err != nil {
				return err
			}
		}
		return nil
	})
}

// countBatch goes in the transaction that completes a batch, so each counts once. The last one queues the next step.
func (s *Service) countBatch(tx *gorm.DB, w *work) error {
	var last bool
	counted := tx.Raw(`UPDATE runs SET done = done + ?, updated_at = now() WHERE id = ? AND status = 'compiling' RETURNING done = total`, len(w.Contents), w.Run).Scan(&last)
	if err := models.Touched(counted, jobs.ErrFenced); err != nil || !last {
		return err
	}
	return s.addJob(tx, &w.collection, w.run, stepKind, batch{})
}

// settleProfile decides the run's language and embedder, once. Its versions are always this worker's.
func (s *Service) settleProfile(ctx context.Context, w *work, entries []corpus.Entry) (Profile, error) {
	settled, err := decodeProfile(w.run.Profile)
	if err != nil {
		return Profile{}, err
	}
	if settled != nil {
		profile := currentProfile(settled.Language)
		profile.Embedder, profile.NoVectors = settled.Embedder, settled.NoVectors
		return profile, nil
	}
	language := w.run.Language
	if language == "" {
		if language, err = detectLanguage(s.db.WithContext(ctx), entries); err != nil {
			return Profile{}, err
		}
	}
	revision, err := s.revisionOf(ctx, w.run)
	if err != nil {
		return Profile{}, err
	}
	profile, err := s.chooseProfile(ctx, revision, language)
	if err != nil {
		return profile, err
	}
	var space embed.Space
	if profile.Embedder != nil {
		if space, err = embed.Open(ctx, s.db, w.collection.WorkspaceID, *profile.Embedder); err != nil {
			return profile, err
		}
		profile.Embedder = &space.Identity
	}
	encoded, err := json.Marshal(profile)
	if err != nil {
		return profile, err
	}
	return profile, w.attempt.Write(ctx, func(tx *gorm.DB) error {
		return w.update(tx, map[string]any{"profile": string(encoded), "embedder_id": space.ID})
	})
}

// revisionOf gives one without a backend if the model has been deleted since the run ended.
func (s *Service) revisionOf(ctx context.Context, run models.Run) (catalog.Revision, error) {
	revision, err := s.catalog.RevisionByID(ctx, run.ModelRevisionID)
	if errors.Is(err, catalog.ErrModelNotFound) {
		return catalog.Revision{}, nil
	}
	return revision, err
}

func spaceOf(run models.Run, profile Profile) embed.Space {
	return embed.Space{ID: run.EmbedderID, Identity: *profile.Embedder}
}

// detectLanguage samples evenly over the ids, since folders often go by language.
func detectLanguage(db *gorm.DB, entries []corpus.Entry) (string, error) {
	n := min(len(entries), languageSample)
	sample := make([]int64, n)
	for i := range sample {
		sample[i] = entries[i*len(entries)/n].ContentID
	}
	starts, err := models.QuerySet(db, models.Column[[]byte], `SELECT substring(x.source FOR 2048) FROM `+extractionsByID, sample, reader)
	var detector analysis.Detector
	for _, start := range starts {
		detector.Add(string(start))
	}
	return detector.Language(), err
}
