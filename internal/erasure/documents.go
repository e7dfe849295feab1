package erasure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
	"rankloop/internal/fault"
	"rankloop/internal/jobs"
	"rankloop/models"
)

const (
	maxErasedDocuments = 10_000
	// purgePoll is how long the job waits for a switch to wake it. A compile that fails makes none.
	purgePoll = time.Second
)

var documentsKind = jobs.Kind{Name: "erase:documents", Lane: jobs.Erasure, Keep: true}

// remainsOfDocuments is what erasing a document does not reach.
var remainsOfDocuments = []string{
	"Digests of the erased contents, which keep them from being uploaded again.",
	"Reported events and Training pairs that quote the documents. Erase those in their dataset.",
	"Other documents with the same text, and backups made before the erasure.",
}

// Documents erases documents from collections.
type Documents struct {
	db      *gorm.DB
	corpus  *corpus.Service
	compile *compile.Service
	jobs    *jobs.Service
	hooks   []DocumentsHook
}

// A DocumentsHook runs in the transaction that erases documents, after their rows have gone and the collection's
// epoch has risen. It adds what it deletes to counts, by store. Jobs that it adds are dispatched afterwards.
type DocumentsHook func(tx *gorm.DB, collection *models.Collection, documentIDs []string, counts map[string]int64) error

// NewDocuments makes the service and registers its job.
func NewDocuments(db *gorm.DB, corpus *corpus.Service, compile *compile.Service, queue *jobs.Service) *Documents {
	d := &Documents{db: db, corpus: corpus, compile: compile, jobs: queue}
	queue.Handle(documentsKind, jobs.Handler{Do: d.finish})
	compile.OnSwitch(wakeErasures)
	return d
}

// OnErase adds a hook. Call it before requests are served.
func (d *Documents) OnErase(hook DocumentsHook) { d.hooks = append(d.hooks, hook) }

// DocumentsReceipt says what an erasure removed. It holds no id of a document that was erased.
type DocumentsReceipt struct {
	ID     string           `json:"id"`
	Status string           `json:"status"`
	Erased map[string]int64 `json:"erased"`
	// NotFound, in the first answer only, names the ids that the collection did not hold.
	NotFound   []string   `json:"notFound,omitempty"`
	Remains    []string   `json:"remains"`
	CreatedAt  time.Time  `json:"createdAt"`
	FinishedAt *time.Time `json:"finishedAt"`
}

type documentsArgs struct {
	Collection int64            `json:"collection"`
	Epoch      int64            `json:"epoch"`
	Counts     map[string]int64 `json:"counts"`
}

// Erase commits the tombstones, and with them the deletion of every copy but the indexes that answer or are about to. A job replaces those.
func (d *Documents) Erase(ctx context.Context, caller access.Caller, slug string, ids []string) (DocumentsReceipt, error) {
	found, err := d.corpus.Find(ctx, caller, slug, access.CollectionsCompile)
	if err != nil {
		return DocumentsReceipt{}, err
	}
	var problems fault.Problems
	if len(ids) == 0 || len(ids) > maxErasedDocuments {
		problems.Add(fault.Body("documentIds"), "length", fmt.Sprintf("Must list 1 to %d ids.", maxErasedDocuments))
	}
	for i, id := range ids {
		problems.Text(fault.Body("documentIds", i), id, corpus.MaxIDBytes)
	}
	if err := problems.Err(); err != nil {
		return DocumentsReceipt{}, err
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))

	var job models.Job
	var erased corpus.Erased
	err = d.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		c, err := corpus.LockOut(tx, found.ID)
		if err != nil {
			return err
		}
		if erased, err = corpus.Erase(tx, c, ids); err != nil {
			return err
		}
		counts := map[string]int64{
			"documents": erased.Documents, "contents": erased.Contents, "worldEntries": erased.WorldEntries, "sources": erased.Sources,
			"indexes": 0, "vectors": 0,
		}
		if erased.Documents > 0 {
			if err := d.eraseDerived(tx, c, ids, counts); err != nil {
				return err
			}
		}
		job, err = d.jobs.Add(tx, jobs.Spec{
			Kind: documentsKind, WorkspaceID: c.WorkspaceID, Subject: corpus.Subject(c.ID), Args: documentsArgs{c.ID, c.Epoch, counts},
		})
		return err
	})
	if err != nil {
		return DocumentsReceipt{}, err
	}
	d.jobs.Dispatch(ctx, found.WorkspaceID)
	receipt, err := documentsReceipt(job)
	receipt.NotFound = erased.Unknown
	return receipt, err
}

func (d *Documents) eraseDerived(tx *gorm.DB, c *models.Collection, ids []string, counts map[string]int64) (err error) {
	if counts["indexes"], err = compile.DropIndexes(tx, c); err != nil {
		return err
	}
	if counts["vectors"], err = compile.DropLooseVectors(tx, c.WorkspaceID); err != nil {
		return err
	}
	for _, hook := range d.hooks {
		if err := hook(tx, c, ids, counts); err != nil {
			return err
		}
	}
	// Starting the new index here has it replace the old one whatever becomes of the job.
	_, err = d.compile.Purge(tx, c, c.Epoch)
	return err
}

// finish waits until no index holds the documents.
func (d *Documents) finish(ctx context.Context, attempt *jobs.Attempt) error {
	var args documentsArgs
	if err := attempt.Args(&args); err != nil {
		return err
	}
	var purged bool
	err := corpus.Locked(d.db.WithContext(ctx), args.Collection, func(tx *gorm.DB, c *models.Collection) (err error) {
		if purged, err = d.compile.Purge(tx, c, args.Epoch); err != nil || !purged {
			return err
		}
		return corpus.Anonymise(tx, c.ID, args.Epoch)
	})
	if err != nil || purged {
		return err
	}
	return jobs.Later(purgePoll)
}

// wakeErasures has a collection's waiting erasures look at its new index now.
func wakeErasures(tx *gorm.DB, c *models.Collection, _ models.Run) error {
	return tx.Exec(`UPDATE jobs SET not_before = now() WHERE id IN (
		SELECT id FROM jobs WHERE subject = ? AND kind = ? AND status = 'queued' FOR UPDATE SKIP LOCKED)`, corpus.Subject(c.ID), documentsKind.Name).Error
}

// Receipt reads one of a collection's erasures.
func (d *Documents) Receipt(ctx context.Context, caller access.Caller, slug, id string) (DocumentsReceipt, error) {
	c, err := d.corpus.Find(ctx, caller, slug, access.CollectionsCompile)
	if err != nil {
		return DocumentsReceipt{}, err
	}
	job, err := d.jobs.Get(ctx, documentsKind, corpus.Subject(c.ID), id)
	if err != nil {
		return DocumentsReceipt{}, err
	}
	return documentsReceipt(job)
}

func documentsReceipt(job models.Job) (DocumentsReceipt, error) {
	var args documentsArgs
	err := json.Unmarshal(job.Args, &args)
	// Between two looks at the index the job is in the queue, but the erasure is under way.
	if job.Status == models.JobQueued && job.Attempt > 1 {
		job.Status = models.JobRunning
	}
	return DocumentsReceipt{
		ID: job.ID, Status: job.Status, Erased: args.Counts, Remains: remainsOfDocuments, CreatedAt: job.CreatedAt, FinishedAt: job.FinishedAt,
	}, err
}
