package search

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	stageSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rankloop_search_stage_seconds", Help: "Time in each stage of a search.", Buckets: prometheus.ExponentialBuckets(0.0001, 3, 11),
	}, []string{"stage"})
	degradations = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "rankloop_search_degradations_total", Help: "Searches that left out a stage which should have run.",
	}, []string{"stage"})
	gateRefusals = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "rankloop_gate_refusals_total", Help: "Regions that the World Gate refused. Any at all is a fault in an earlier stage.",
	}, []string{"reason"})
)

func count(answer *Answer) {
	for stage, ms := range answer.TimingsMs {
		stageSeconds.WithLabelValues(stage).Observe(ms / 1000)
	}
	for _, degradation := range answer.Degradations {
		stage, _, _ := strings.Cut(degradation, " ")
		degradations.WithLabelValues(stage).Inc()
	}
}
