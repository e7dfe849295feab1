package handlers

import (
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/models"
)

// statusClientClosed is nginx's, for the log alone: no one is left to read it.
const statusClientClosed = 499

// errGone answers a write whose parent row was deleted while it ran.
var errGone = fault.New(http.StatusConflict, "deleted_meanwhile", "Something that this request needs has just been deleted.")

// public is what a client may be told of err.
func public(ctx context.Context, err error) *fault.Error {
	if refusal, ok := fault.As(err); ok {
		return refusal
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return fault.New(statusClientClosed, "client_closed", "The client went away.")
	case models.IsOutage(err):
		return fault.ErrUnavailable
	case models.IsReferenced(err):
		return errGone
	}
	return fault.ErrInternal
}

// recordRefusal leaves err for the log, and returns what a client may be told of it.
func recordRefusal(c *gin.Context, err error) *fault.Error {
	refusal := public(c.Request.Context(), err)
	c.Set(refusalKey, refusal.Code)
	if refusal.Status >= http.StatusInternalServerError {
		c.Set(causeKey, err)
	}
	return refusal
}

// refuse renders an error, if there is one, in the envelope of the route's family.
func refuse(c *gin.Context, err error) {
	if err == nil {
		return
	}
	refusal := recordRefusal(c, err)
	if c.Writer.Written() {
		// Cutting the connection is the only way left to say that a stream is incomplete.
		panic(http.ErrAbortHandler)
	}
	c.Writer.Header().Del("Content-Disposition")
	c.Writer.Header().Del("Content-Type")
	if refusal.RetryAfter > 0 {
		c.Header("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	if errors.Is(refusal, access.ErrUnauthenticated) {
		c.Header("WWW-Authenticate", "Bearer")
	}
	envelope := nested
	switch path := c.Request.URL.Path; {
	case strings.HasPrefix(path, collectionsPath), strings.HasPrefix("/api"+path, collectionsPath):
		envelope = flat
	case strings.HasSuffix(path, "/openai/v1/embeddings"):
		envelope = openAIError
	}
	status, answer := envelope(refusal)
	_ = respond(c, status, answer, nil)
}

func members(refusal *fault.Error, code string) gin.H {
	all := gin.H{"code": code, "message": refusal.Message}
	maps.Copy(all, refusal.Details)
	return all
}

func nested(refusal *fault.Error) (int, any) {
	if refusal.Problems != nil {
		return refusal.Status, gin.H{"detail": refusal.Problems}
	}
	return refusal.Status, gin.H{"detail": members(refusal, refusal.Code)}
}

func flat(refusal *fault.Error) (int, any) {
	answer := members(refusal, strings.ToUpper(refusal.Code))
	if refusal.Problems != nil {
		answer["field"] = refusal.Problems[0].Loc.Field()
		return http.StatusBadRequest, answer
	}
	return refusal.Status, answer
}

func openAIError(refusal *fault.Error) (int, any) {
	status, answer := refusal.Status, gin.H{"code": refusal.Code, "message": refusal.Message, "type": "invalid_request_error", "param": nil}
	if refusal.Problems != nil {
		status, answer["param"] = http.StatusBadRequest, refusal.Problems[0].Loc.Field()
	}
	if status >= http.StatusInternalServerError {
		answer["type"] = "server_error"
	}
	return status, gin.H{"error": answer}
}
