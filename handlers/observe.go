package handlers

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// What refuse leaves in the context for the log.
const (
	refusalKey = "refusal"
	causeKey   = "cause"
)

var (
	requestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rankloop_request_seconds", Help: "Time to answer an HTTP request.", Buckets: prometheus.ExponentialBuckets(0.001, 2.5, 11),
	}, []string{"route", "status"})
	refusals = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "rankloop_refusals_total", Help: "Requests answered with an error, by its code.",
	}, []string{"code"})
)

// observe gives a request its id, survives its panic, and logs it by route:
// a path or a query may hold a user's text.
func observe(c *gin.Context) {
	id, started := rand.Text(), time.Now()
	c.Header("X-Request-Id", id)
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "no-store")
	defer func() {
		level, attrs := slog.LevelDebug, []slog.Attr{
			slog.String("request_id", id), slog.String("route", routeLabel(c)),
			slog.Int("status", c.Writer.Status()), slog.Float64("ms", float64(time.Since(started).Microseconds())/1000),
		}
		requestSeconds.WithLabelValues(routeLabel(c), strconv.Itoa(c.Writer.Status())).Observe(time.Since(started).Seconds())
		if code := c.GetString(refusalKey); code != "" {
			refusals.WithLabelValues(code).Inc()
			level, attrs = slog.LevelInfo, append(attrs, slog.String("code", code))
		}
		if cause, failed := c.Get(causeKey); failed {
			level, attrs = slog.LevelError, append(attrs, slog.Any("error", cause))
		}
		slog.LogAttrs(c.Request.Context(), level, "request", attrs...)
	}()
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			panic(cause)
		default:
			// The panic's value may hold a user's text; the stack does not.
			refuse(c, fmt.Errorf("panic of type %T: %s", cause, debug.Stack()))
		}
	}()
	c.Next()
}

// routeLabel is one of a bounded set: an unmatched request chooses its own method.
func routeLabel(c *gin.Context) string {
	if c.FullPath() == "" {
		return "unmatched"
	}
	return c.Request.Method + " " + c.FullPath()
}
