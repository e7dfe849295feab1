package learn

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/compile"
	"rankloop/internal/tuning"
	"rankloop/internal/verdict"
	"rankloop/models"
)

const (
	// shownChanges is how many wins, and how many losses, an evaluation lists.
	shownChanges = 10
	// shownUnmatched is how many unmatched pairs a tuning names.
	shownUnmatched = 100
)

// Report is a completed job's result. It holds no user's text.
type Report struct {
	verdict.Outcome
	// Skipped counts the held-out queries that could not be judged, as no relevant passage of theirs was found.
	Skipped int `json:"skipped"`
	// Untouched has the queries whose relevant documents no learned review chose: those that a tuning can only harm.
	Untouched *Part `json:"untouched,omitzero"`
	// Degradations name the stages that either set-up went without.
	Degradations []string `json:"degradations"`
	// Settings are a tuning's.
	Settings *tuning.Settings `json:"settings,omitzero"`
}

// Part is the mean nDCG of some of the queries.
type Part struct {
	Queries int `json:"queries"`
	verdict.Sides[float64]
}

// Change is one query's nDCG on both sides.
type Change struct {
	Query     string  `json:"query"`
	Baseline  float64 `json:"baseline"`
	Candidate float64 `json:"candidate"`
}

// Progress counts judged queries.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// Failure says why a job failed.
type Failure struct {
	Class   string `json:"class"`
	Message string `json:"message"`
}

// State is what every kind of evaluation shows. Report is nil until it has completed, and lists leave out Wins and Losses.
type State struct {
	ID       string   `json:"id"`
	Status   string   `json:"status"`
	Progress Progress `json:"progress"`
	Error    *Failure `json:"error,omitzero"`
	*Report
	Wins   []Change `json:"wins,omitzero"`
	Losses []Change `json:"losses,omitzero"`
}

// Evaluation compares the set-up that was active when it began with another.
type Evaluation struct {
	State
	DatasetID *int64       `json:"datasetId"`
	Against   models.SetUp `json:"against"`
	Of        models.SetUp `json:"of"`
	// Lapsed says that the baseline is no longer what is active.
	Lapsed    bool      `json:"lapsed"`
	CreatedAt time.Time `json:"createdAt"`
}

func (e stored) state() (State, error) {
	state := State{ID: e.ID, Status: e.job.Status, Progress: Progress{e.job.Done, e.job.Total}}
	switch e.job.Status {
	case models.JobCompleted:
		return state, json.Unmarshal(e.job.Result, &state.Report)
	case models.JobFailed:
		state.Error = &Failure{e.job.ErrorClass, e.job.ErrorMessage}
	case models.JobQueued:
		// It goes back to the queue while its index compiles.
		if e.job.Attempt > 1 {
			state.Status = models.JobRunning
		}
	}
	return state, nil
}

func (e stored) view(active compile.Pointer) (Evaluation, error) {
	state, err := e.state()
	return Evaluation{
		State: state, DatasetID: e.DatasetID, Against: e.Baseline, Of: e.Candidate, Lapsed: e.Footing != footing(active), CreatedAt: e.CreatedAt,
	}, err
}

// queries selects an evaluation's judged queries, each with its text.
func (e stored) queries(db *gorm.DB) *gorm.DB {
	return db.Table(`(SELECT number, baseline, candidate, unjudged, regions, coalesce(nullif(query, ''),
		(SELECT anchor FROM pairs WHERE dataset_id = ? AND id = q.pair_id),
		(SELECT query FROM events WHERE dataset_id = ? AND event_id = q.event_id)) AS query
		FROM evaluation_queries q WHERE evaluation_id = ?) judged`, e.DatasetID, e.DatasetID, e.ID).Where("query IS NOT NULL")
}

// addChanges lists the queries that won and lost most.
func (e stored) addChanges(db *gorm.DB, state *State) error {
	if state.Report == nil {
		return nil
	}
	state.Wins, state.Losses = []Change{}, []Change{}
	for gain, into := range map[string]*[]Change{"candidate - baseline": &state.Wins, "baseline - candidate": &state.Losses} {
		if err := e.queries(db).Where(gain + " > 0").Order(fmt.Sprint(gain, " DESC, number")).Limit(shownChanges).Find(into).Error; err != nil {
			return err
		}
	}
	return nil
}
