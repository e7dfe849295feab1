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

const probeTimeout = time.Second

func (s *server) alive(c *gin.Context, _ access.Caller) error {
	return respond(c, http.StatusOK, gin.H{"status": "alive"}, nil)
}

// ready needs Postgres. Without Redis requests are still served, so that is only reported.
func (s *server) ready(c *gin.Context, _ access.Caller) error {
	ctx, cancel := context.WithTimeout(c.Request.Context(), probeTimeout)
	defer cancel()
	if err := s.DB.WithContext(ctx).Exec("SELECT 1").Error; err != nil {
		return fault.ErrUnavailable.Because(err)
	}
	return respond(c, http.StatusOK, gin.H{"status": "ready", "redis": s.Redis.Ping(ctx).Err() == nil}, nil)
}

func (s *server) openAPI(c *gin.Context, _ access.Caller) error {
	document, err := openapi.Document()
	if err == nil {
		c.Data(http.StatusOK, jsonType, document)
	}
	return err
}
