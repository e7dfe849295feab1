package handlers

import (
	"math"
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/corpus"
	"rankloop/internal/table"
	"rankloop/internal/wire"
)

// erasureBody has room for the longest list of the longest ids.
const erasureBody = 16 << 20

func (s *server) uploadDocuments(c *gin.Context, caller access.Caller) error {
	if err := caller.RequireOnCollections(access.CollectionsWrite); err != nil {
		return err
	}
	sent, err := mediaType(c, jsonType, jsonLinesType, csvType, formType)
	if err != nil {
		return err
	}
	read := corpus.FromJSON()
	if format, isTable := table.FormatOfMediaType(sent); isTable {
		read = corpus.FromTable(format)
	} else if sent == formType {
		read = corpus.FromFiles(boundary(c))
	}
	uploaded, err := s.Corpus.Upload(c.Request.Context(), caller, c.Param("collection"), body(c, corpus.MaxUploadBytes), read)
	return respond(c, http.StatusOK, uploaded, err)
}

func (s *server) listDocuments(c *gin.Context, caller access.Caller) error {
	q := wire.ReadQuery(c.Request.URL.RawQuery)
	version := q.Int("version", corpus.Draft, 1, math.MaxInt32)
	cursor, limit := q.String("cursor", 2*corpus.MaxIDBytes), q.Int("limit", 1000, 1, 10_000)
	if err := q.Err(); err != nil {
		return err
	}
	page, err := s.Corpus.Documents(c.Request.Context(), caller, c.Param("collection"), version, cursor, limit)
	return respond(c, http.StatusOK, page, err)
}

func (s *server) removeDocument(c *gin.Context, caller access.Caller) error {
	q := wire.ReadQuery(c.Request.URL.RawQuery)
	id := q.String("id", corpus.MaxIDBytes)
	if err := q.Err(); err != nil {
		return err
	}
	return respondEmpty(c, s.Corpus.Remove(c.Request.Context(), caller, c.Param("collection"), id))
}

func (s *server) showSource(c *gin.Context, caller access.Caller) error {
	source, err := s.Compile.Source(c.Request.Context(), caller, c.Param("collection"), c.Param("digest"))
	if err == nil {
		c.Data(http.StatusOK, "text/plain; charset=utf-8", source)
	}
	return err
}

func (s *server) eraseDocuments(c *gin.Context, caller access.Caller) error {
	var request struct {
		DocumentIDs []string `json:"documentIds"`
	}
	if err := decodeFor(c, caller, access.CollectionsCompile, erasureBody, &request); err != nil {
		return err
	}
	receipt, err := s.DocumentErasure.Erase(c.Request.Context(), caller, c.Param("collection"), request.DocumentIDs)
	return respond(c, http.StatusAccepted, receipt, err)
}

func (s *server) showDocumentErasure(c *gin.Context, caller access.Caller) error {
	receipt, err := s.DocumentErasure.Receipt(c.Request.Context(), caller, c.Param("collection"), c.Param("id"))
	return respond(c, http.StatusOK, receipt, err)
}
