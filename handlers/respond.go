package handlers

import (
	"bufio"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"rankloop/internal/wire"
)

// writeTimeout is how long a client may take to read an answer, or the next part of a download.
const writeTimeout = time.Minute

// respond renders a service's answer as JSON, or returns its error.
func respond(c *gin.Context, status int, answer any, err error) error {
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(answer, json.Deterministic(true))
	if err != nil {
		return err
	}
	c.Header("Content-Length", strconv.Itoa(len(encoded)))
	c.Data(status, jsonType, encoded)
	return nil
}

// respondAll renders a whole list as its only page.
func respondAll[T any](c *gin.Context, rows []T, err error) error {
	return respond(c, http.StatusOK, wire.All(rows), err)
}

// respondEmpty answers 204, or returns the error.
func respondEmpty(c *gin.Context, err error) error {
	if err == nil {
		c.Status(http.StatusNoContent)
	}
	return err
}

func createdOrOK(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

// download streams a file.
func download(c *gin.Context, mediaType, name string, write func(io.Writer) error) error {
	c.Header("Content-Type", mediaType)
	c.Header("Content-Disposition", `attachment; filename="`+name+`"`)
	out := bufio.NewWriterSize(c.Writer, 64<<10)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

// limitWrites cuts off a client that stops reading, which would otherwise hold its answer in memory for good.
func limitWrites(c *gin.Context) { c.Writer = timedWriter{c.Writer} }

type timedWriter struct{ gin.ResponseWriter }

func (w timedWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	return w.ResponseWriter.Write(p)
}

// Unwrap lets an http.ResponseController reach the connection.
func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
