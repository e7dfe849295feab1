package app

import (
	"rankloop/internal/config"
	"rankloop/internal/erasure"
	"rankloop/internal/feedback"
	"rankloop/internal/pairs"
	"rankloop/internal/ratelimit"
	"rankloop/internal/tally"
)

type feedbackServices struct {
	Pairs          *pairs.Service
	Feedback       *feedback.Service
	DatasetErasure *erasure.Datasets
}

func (a *App) wireFeedback() error {
	limits, err := config.Read[ratelimit.Settings](a.Env)
	if err != nil {
		return err
	}
	a.Pairs = pairs.New(a.DB)
	a.Feedback = feedback.New(feedback.Parts{
		DB: a.DB, Catalog: a.Catalog, Pairs: a.Pairs, Tally: tally.New(a.DB, a.Jobs), Limiter: ratelimit.New(a.Redis, limits),
	})
	a.DatasetErasure = erasure.NewDatasets(a.DB, a.Feedback, a.Pairs, a.Jobs)
	return nil
}
