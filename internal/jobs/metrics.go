package jobs

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const collectTimeout = 2 * time.Second

var (
	liveJobs = prometheus.NewDesc("rankloop_jobs", "Jobs that are due or running, in the whole installation.", []string{"lane", "status"}, nil)
	queueAge = prometheus.NewDesc("rankloop_queue_age_seconds", "How long the oldest due job has waited.", []string{"lane"}, nil)
)

// Describe implements prometheus.Collector.
func (s *Service) Describe(out chan<- *prometheus.Desc) {
	out <- liveJobs
	out <- queueAge
}

// Collect implements prometheus.Collector, from the job table.
func (s *Service) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), collectTimeout)
	defer cancel()
	type lane struct {
		Lane                 Lane
		Queued, Running, Age float64
	}
	var busy []lane
	err := s.db.WithContext(ctx).Raw(`
		SELECT lane, count(*) FILTER (WHERE status = 'queued') AS queued, count(*) FILTER (WHERE status = 'running') AS running,
		       coalesce(extract(epoch FROM now() - min(not_before) FILTER (WHERE status = 'queued')), 0)::float8 AS age
		FROM jobs WHERE status IN ('queued', 'running') AND not_before <= now() GROUP BY lane`).Scan(&busy).Error
	if err != nil {
		out <- prometheus.NewInvalidMetric(liveJobs, err)
		return
	}
	lanes := map[Lane]lane{Bulk: {}, Compile: {}, Learning: {}, Erasure: {}, Counters: {}}
	for _, l := range busy {
		lanes[l.Lane] = l
	}
	for name, l := range lanes {
		out <- prometheus.MustNewConstMetric(liveJobs, prometheus.GaugeValue, l.Queued, string(name), "queued")
		out <- prometheus.MustNewConstMetric(liveJobs, prometheus.GaugeValue, l.Running, string(name), "running")
		out <- prometheus.MustNewConstMetric(queueAge, prometheus.GaugeValue, l.Age, string(name))
	}
}
