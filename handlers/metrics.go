package handlers

import (
	"context"
	"crypto/sha256"
	"maps"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/models"
)

// scrapeGap is the longest pause between two scrapes after which a key is still known without Postgres.
const scrapeGap = 5 * time.Minute

// metrics shows operators this process's figures, and the job table's for all workers.
// It authenticates by itself, so as to go on through an outage, when it is needed most.
func (s *server) metrics() handler {
	shared := prometheus.NewRegistry()
	shared.MustRegister(s.Jobs, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "rankloop_postgres_up", Help: "1 if Postgres answered this server within a second.",
	}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		if s.pingPostgres(ctx) != nil {
			return 0
		}
		return 1
	}))
	figures := promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, shared}, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	known := scrapers{last: map[[sha256.Size]byte]time.Time{}}
	return func(c *gin.Context, _ access.Caller) error {
		caller, err := s.authenticate(c)
		if err == nil {
			err = caller.RequireOperator()
		}
		if key, sent := bearer(c); sent {
			err = known.admit(key, err)
		}
		if err == nil {
			figures.ServeHTTP(c.Writer, c.Request)
		}
		return err
	}
}

// scrapers are the keys that have lately read the metrics, by their hash.
type scrapers struct {
	mu   sync.Mutex
	last map[[sha256.Size]byte]time.Time
}

// admit passes on the verdict on a key, unless Postgres was away and the key's last scrape was admitted.
func (s *scrapers) admit(key string, verdict error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.last, func(_ [sha256.Size]byte, at time.Time) bool { return time.Since(at) > scrapeGap })
	hash := sha256.Sum256([]byte(key))
	if _, known := s.last[hash]; verdict == nil || known && models.IsOutage(verdict) {
		s.last[hash] = time.Now()
		return nil
	}
	if _, refused := fault.As(verdict); refused {
		delete(s.last, hash)
	}
	return verdict
}
