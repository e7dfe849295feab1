// Package compile turns a World into an index, and moves a collection's one
// pointer to it once it is whole.
//
// A run goes in steps. Each looks at what the caches lack and fans that out in batches, of which the last
// to finish queues the next step. The step that finds nothing lacking assembles the index.
package compile

import (
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/corpus"
	"rankloop/internal/extract"
	"rankloop/internal/jobs"
	"rankloop/models"
)

var (
	stepKind    = jobs.Kind{Name: "compile:step", Lane: jobs.Compile}
	extractKind = jobs.Kind{Name: "compile:extract", Lane: jobs.Bulk}
	embedKind   = jobs.Kind{Name: "compile:embed", Lane: jobs.Bulk}
)

// Settings tune how long things wait.
type Settings struct {
	// RebuildEvery is how often active indexes are checked, and how long a failed one waits for its next try.
	RebuildEvery time.Duration `env:"RANKLOOP_REBUILD_EVERY" envDefault:"10s"`
	// RebuildWait is how long a request to rebuild waits for the worker.
	RebuildWait time.Duration `env:"RANKLOOP_REBUILD_WAIT" envDefault:"25s"`
}

// Service compiles, and keeps the pointers.
type Service struct {
	db       *gorm.DB
	catalog  *catalog.Service
	corpus   *corpus.Service
	jobs     *jobs.Service
	settings Settings
	pdfs     extract.PDFReader
	onSwitch []SwitchHook
}

// A SwitchHook runs in the transaction that has put the pointer on a whole index. The collection is locked,
// and holds the new pointer. Jobs that it adds are dispatched afterwards.
type SwitchHook func(tx *gorm.DB, collection *models.Collection, run models.Run) error

// New makes the service, and registers its jobs and passes.
func New(db *gorm.DB, catalog *catalog.Service, corpus *corpus.Service, queue *jobs.Service, settings Settings) *Service {
	s := &Service{db: db, catalog: catalog, corpus: corpus, jobs: queue, settings: settings}
	queue.Handle(stepKind, s.handler(s.step))
	queue.Handle(extractKind, s.handler(s.extractBatch))
	queue.Handle(embedKind, s.handler(s.embedBatch))
	queue.Every("rebuilds", settings.RebuildEvery, s.RebuildDue)
	queue.Every("derived data", 10*time.Minute, s.Prune)
	return s
}

// ReadPDFsWith gives a worker its PDF reader, which is too large to link into every program. Call it before work starts.
func (s *Service) ReadPDFsWith(reader extract.PDFReader) { s.pdfs = reader }

// OnSwitch adds a hook. Call it before work starts.
func (s *Service) OnSwitch(hook SwitchHook) { s.onSwitch = append(s.onSwitch, hook) }
