package handlers

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/learn"
	"rankloop/internal/wire"
)

func readPage(c *gin.Context) (cursor string, limit int, err error) {
	q := wire.ReadQuery(c.Request.URL.RawQuery)
	cursor, limit = q.String("cursor", 64), q.Int("limit", 25, 1, 100)
	return cursor, limit, q.Err()
}

func (s *server) listTunings(c *gin.Context, caller access.Caller) error {
	cursor, limit, err := readPage(c)
	if err != nil {
		return err
	}
	page, err := s.Learn.Tunings(c.Request.Context(), caller, c.Param("collection"), cursor, limit)
	return respond(c, http.StatusOK, page, err)
}

func (s *server) startTuning(c *gin.Context, caller access.Caller) error {
	var request struct {
		DatasetID int64 `json:"datasetId"`
	}
	if err := decodeFor(c, caller, access.CollectionsCompile, smallBody, &request); err != nil {
		return err
	}
	tuning, err := s.Learn.Tune(c.Request.Context(), caller, c.Param("collection"), request.DatasetID)
	return respond(c, http.StatusAccepted, tuning, err)
}

func (s *server) showTuning(c *gin.Context, caller access.Caller) error {
	tuning, err := s.Learn.Tuning(c.Request.Context(), caller, c.Param("collection"), c.Param("id"))
	return respond(c, http.StatusOK, tuning, err)
}

func (s *server) activateTuning(c *gin.Context, caller access.Caller) error {
	var request struct {
		Force bool `json:"force"`
	}
	if err := decodeFor(c, caller, access.CollectionsCompile, smallBody, &request); err != nil {
		return err
	}
	tuning, err := s.Learn.Activate(c.Request.Context(), caller, c.Param("collection"), c.Param("id"), request.Force)
	return respond(c, http.StatusOK, tuning, err)
}

func (s *server) deactivateTuning(c *gin.Context, caller access.Caller) error {
	return respond(c, http.StatusOK, gin.H{"tuningId": nil}, s.Learn.Deactivate(c.Request.Context(), caller, c.Param("collection")))
}

func (s *server) listEvaluations(c *gin.Context, caller access.Caller) error {
	cursor, limit, err := readPage(c)
	if err != nil {
		return err
	}
	page, err := s.Learn.Evaluations(c.Request.Context(), caller, c.Param("collection"), cursor, limit)
	return respond(c, http.StatusOK, page, err)
}

func (s *server) startEvaluation(c *gin.Context, caller access.Caller) error {
	if err := caller.RequireOnCollections(access.CollectionsCompile); err != nil {
		return err
	}
	var request learn.NewEvaluation
	var err error
	if sent, _ := mediaType(c, "multipart/form-data"); sent != "" {
		err = readEvaluationForm(c, &request)
	} else {
		err = decode(c, learn.MaxUploadBytes, &request)
	}
	if err != nil {
		return err
	}
	evaluation, err := s.Learn.Evaluate(c.Request.Context(), caller, c.Param("collection"), request)
	return respond(c, http.StatusAccepted, evaluation, err)
}

// readEvaluationForm takes the files as they are on disk, and the JSON body's other fields as form values.
func readEvaluationForm(c *gin.Context, request *learn.NewEvaluation) error {
	_, parameters, _ := mime.ParseMediaType(c.GetHeader("Content-Type"))
	form := multipart.NewReader(body(c, learn.MaxUploadBytes), parameters["boundary"])
	for {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that was cut off wraps it
			return nil
		}
		var value []byte
		if err == nil {
			value, err = io.ReadAll(part)
		}
		if refusal, refused := errors.AsType[*fault.Error](err); refused {
			return refusal
		}
		if err != nil {
			return wire.ErrMalformed.Saying("The body is not a well-formed multipart form.")
		}
		if err := setEvaluationField(request, part.FormName(), string(value)); err != nil {
			return err
		}
	}
}

func setEvaluationField(request *learn.NewEvaluation, name, value string) error {
	var problems fault.Problems
	number := func() int {
		n, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil {
			problems.Add(fault.Body(name), "int_type", "Must be an integer.")
		}
		return n
	}
	text := func() string {
		problems.Slug(fault.Body(name), value)
		return value
	}
	switch {
	case value == "": // as a form sends a field that was left empty
	case name == "qrels":
		request.Qrels = value
	case name == "queries":
		request.Queries = value
	case name == "datasetId":
		request.DatasetID = int64(number())
	case name == "tuningId":
		request.TuningID = wire.Some(text())
	case name == "model":
		request.Model = text()
	case name == "modelRevision":
		request.ModelRevision = wire.Some(number())
	case name == "worldVersion":
		request.WorldVersion = wire.Some(number())
	}
	return problems.Err()
}

func (s *server) showEvaluation(c *gin.Context, caller access.Caller) error {
	evaluation, err := s.Learn.Evaluation(c.Request.Context(), caller, c.Param("collection"), c.Param("id"))
	return respond(c, http.StatusOK, evaluation, err)
}

func (s *server) deleteEvaluation(c *gin.Context, caller access.Caller) error {
	return respondEmpty(c, s.Learn.DeleteEvaluation(c.Request.Context(), caller, c.Param("collection"), c.Param("id")))
}

func (s *server) sendToInbox(c *gin.Context, caller access.Caller) error {
	var request learn.InboxRequest
	if err := decodeFor(c, caller, access.CollectionsCompile, smallBody, &request); err != nil {
		return err
	}
	sent, err := s.Learn.SendToInbox(c.Request.Context(), caller, c.Param("collection"), c.Param("id"), request)
	return respond(c, http.StatusOK, sent, err)
}

func (s *server) listReorderings(c *gin.Context, dataset catalog.Dataset) error {
	cursor, limit, err := readPage(c)
	if err != nil {
		return err
	}
	page, err := s.Learn.Reorderings(c.Request.Context(), dataset, cursor, limit)
	return respond(c, http.StatusOK, page, err)
}

func (s *server) startReordering(c *gin.Context, dataset catalog.Dataset) error {
	var request learn.NewReordering
	if err := decode(c, smallBody, &request); err != nil {
		return err
	}
	reordering, err := s.Learn.Reorder(c.Request.Context(), dataset, request)
	return respond(c, http.StatusAccepted, reordering, err)
}

func (s *server) showReordering(c *gin.Context, dataset catalog.Dataset) error {
	reordering, err := s.Learn.Reordering(c.Request.Context(), dataset, c.Param("id"))
	return respond(c, http.StatusOK, reordering, err)
}
