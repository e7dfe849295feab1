package handlers

import (
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/hibiken/asynqmon"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redis/go-redis/v9"

	"rankloop/internal/access"
)

const queuesPath = "/admin/queues"

// dashboardPolicy keeps asynqmon, which needs inline script and asks for web fonts, on this host.
const dashboardPolicy = "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"

// forOperators guards a handler that has no login of its own.
func forOperators(inner http.Handler) handler {
	return func(c *gin.Context, caller access.Caller) error {
		if err := caller.RequireOperator(); err != nil {
			return err
		}
		c.Header("Content-Security-Policy", dashboardPolicy)
		inner.ServeHTTP(c.Writer, c.Request)
		return nil
	}
}

// sharedRedis lends the server's connection to asynqmon.
type sharedRedis struct{ client redis.UniversalClient }

func (r sharedRedis) MakeRedisClient() any { return r.client }

func (s *server) queueDashboard() http.Handler {
	return asynqmon.New(asynqmon.Options{RootPath: queuesPath, RedisConnOpt: sharedRedis{s.Redis}})
}

// metrics serves this process's figures, and the job table's for all workers.
func (s *server) metrics() http.Handler {
	shared := prometheus.NewRegistry()
	shared.MustRegister(s.Jobs)
	return promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, shared}, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}
