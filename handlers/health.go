package handlers

import (
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"rankloop/handlers/openapi"
	"rankloop/internal/access"
	"rankloop/internal/fault"
)

const (
	probeTimeout = time.Second
	// diskMemory is how long readiness reports that the disk could not take an index.
	diskMemory = time.Minute
)

func (s *server) alive(c *gin.Context, _ access.Caller) error {
	return respond(c, http.StatusOK, gin.H{"status": "alive"}, nil)
}

// ready needs Postgres. Without Redis, or room for one more index, other requests are still served, so those are only
// reported: an index that fits no replica's disk must not take them all away from every tenant.
func (s *server) ready(c *gin.Context, _ access.Caller) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), probeTimeout)
	defer cancel()
	if err := s.pingPostgres(ctx); err != nil {
		return fault.ErrUnavailable.Because(err)
	}
	return respond(c, http.StatusOK, gin.H{
		"status": "ready", "redis": s.Redis.Ping(ctx).Err() == nil, "index_cache": time.Since(time.Unix(s.diskRefused.Load(), 0)) > diskMemory,
	}, nil)
}

func (s *server) pingPostgres(ctx context.Context) error {
	return s.DB.WithContext(ctx).Exec("SELECT 1").Error
}

// noteFullDisk goes by what searches meet, since a disk with room for a probe may have none for an index.
func (s *server) noteFullDisk(c *gin.Context) {
	c.Next()
	if c.GetString(refusalKey) == "index_unavailable" {
		s.diskRefused.Store(time.Now().Unix())
	}
}

func (s *server) openAPI(c *gin.Context, _ access.Caller) error {
	document, err := openapi.Document()
	if err == nil {
		c.Data(http.StatusOK, jsonType, document)
	}
	return err
}
