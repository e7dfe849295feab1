package handlers

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/gin-gonic/gin"
)

// What refuse leaves in the context for the log.
const (
	refusalKey = "refusal"
	causeKey   = "cause"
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
			slog.String("request_id", id), slog.String("method", c.Request.Method), slog.String("route", c.FullPath()),
			slog.Int("status", c.Writer.Status()), slog.Float64("ms", float64(time.Since(started).Microseconds())/1000),
		}
		if code := c.GetString(refusalKey); code != "" {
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
