package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/feedback"
	"rankloop/internal/pairs"
	"rankloop/internal/wire"
)

// listEvents reads the API's filters, but for dates, which a form sends as the UTC days from and to.
func (s *console) listEvents(v *visit, dataset catalog.Dataset) (wire.Page[feedback.Row], error) {
	day := func(name string, shift time.Duration) time.Time {
		start, err := time.Parse(time.DateOnly, v.Query(name))
		if err == nil {
			return start.Add(shift)
		}
		if v.Query(name) != "" {
			v.query.Add(fault.Query(name), "date_parsing", "Must be a day, such as 2026-09-17.")
		}
		return time.Time{}
	}
	after, before := day("from", -time.Microsecond), day("to", 24*time.Hour)
	filter, err := feedback.ParseFilter(v.query)
	if err != nil {
		return wire.Page[feedback.Row]{}, err
	}
	filter.ReceivedAfter, filter.ReceivedBefore = after, before
	v.data["Filter"] = filter
	v.data["Filtered"] = filter.Q != "" || filter.Model != "" || filter.Unlabelled || !after.IsZero() || !before.IsZero()
	return s.Feedback.List(v.ctx, dataset, filter)
}

func (s *console) events(v *visit, dataset catalog.Dataset) (err error) {
	if v.data["Events"], err = s.listEvents(v, dataset); err != nil {
		return err
	}
	if err := s.offerModels(v, dataset); err != nil {
		return err
	}
	v.data["Origin"] = s.origin(v)
	v.data["Settings"], err = s.Feedback.Settings(v.ctx, dataset)
	return err
}

// review shows one event. With a view, the list that it came from is its queue.
func (s *console) review(v *visit, dataset catalog.Dataset) (err error) {
	id := v.query.String("event", pairs.MaxQueryBytes)
	var queue wire.Page[feedback.Row]
	if v.Query("view") != "" {
		queue, err = s.listEvents(v, dataset)
	}
	if err := cmp.Or(err, v.query.Err()); err != nil {
		return err
	}
	if id == "" && len(queue.Data) == 0 {
		return v.redirect(fmt.Sprintf("/datasets/%d/feedback", dataset.ID))
	} else if id == "" {
		id = queue.Data[0].EventID
	}
	event, err := s.Feedback.Get(v.ctx, dataset, id)
	if !slices.ContainsFunc(queue.Data, func(row feedback.Row) bool { return row.EventID == id }) {
		queue.Data = slices.Insert(queue.Data, 0, feedback.Row{EventID: id, Query: event.Query, State: event.State})
	}
	v.data["Event"], v.data["Queue"] = event, queue
	return err
}
