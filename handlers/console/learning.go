package console

import (
	"fmt"
	"math"

	"rankloop/internal/catalog"
	"rankloop/internal/compile"
	"rankloop/internal/verdict"
)

func (s *console) learning(v *visit, c compile.Collection) (err error) {
	cursor, view := v.query.String("cursor", 64), v.query.Enum("view", "tunings", "evaluations")
	if err := v.query.Err(); err != nil {
		return err
	}
	v.data["View"], v.data["MinQueries"] = view, verdict.MinQueries
	if _, err := s.offerDatasets(v, v.recall("dataset")); err != nil || v.data["Barred"] != nil {
		return err
	}
	if view == "tunings" {
		v.data["List"], err = s.Learn.Tunings(v.ctx, v.caller, c.ID, cursor, listLength)
		return err
	}
	if v.data["Tunings"], err = s.Learn.Tunings(v.ctx, v.caller, c.ID, "", menuLength); err != nil {
		return err
	}
	v.data["List"], err = s.Learn.Evaluations(v.ctx, v.caller, c.ID, cursor, listLength)
	return err
}

func (s *console) tuning(v *visit, c compile.Collection) (err error) {
	v.data["Tuning"], err = s.Learn.Tuning(v.ctx, v.caller, c.ID, v.Param("id"))
	return err
}

func (s *console) evaluation(v *visit, c compile.Collection) (err error) {
	v.data["Evaluation"], err = s.Learn.Evaluation(v.ctx, v.caller, c.ID, v.Param("id"))
	return err
}

func (s *console) reorderings(v *visit, dataset catalog.Dataset) (err error) {
	cursor := v.query.String("cursor", 64)
	if err := v.query.Err(); err != nil {
		return err
	}
	if err := s.offerModels(v, dataset); err != nil {
		return err
	}
	v.data["List"], err = s.Learn.Reorderings(v.ctx, dataset, cursor, listLength)
	return err
}

func (s *console) reordering(v *visit, dataset catalog.Dataset) (err error) {
	v.data["Reordering"], err = s.Learn.Reordering(v.ctx, dataset, v.Param("id"))
	return err
}

// plot places a comparison on an axis that has no change in its middle, in percent of the drawing's width.
type plot struct {
	Low, Mean, High string
	// Gain is the mean difference, and Reach the difference at either end of the axis.
	Gain, Reach float64
}

func newPlot(o verdict.Outcome) plot {
	// A round reach, with a margin, and never so small that a trifle looks large.
	const step, halfWidth = 0.05, 46
	mean := o.Candidate - o.Baseline
	reach := step * (1 + math.Floor(max(math.Abs(o.Interval[0]), math.Abs(o.Interval[1]), math.Abs(mean))/step))
	at := func(difference float64) string { return fmt.Sprintf("%.1f%%", 50+halfWidth*difference/reach) }
	return plot{Low: at(o.Interval[0]), Mean: at(mean), High: at(o.Interval[1]), Gain: mean, Reach: reach}
}
