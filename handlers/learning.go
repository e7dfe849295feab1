package handlers

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/learn"
)

func (s *server) listTunings(c *gin.Context, caller access.Caller) error {
	cursor, limit, err := readPage(c, 25)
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
	cursor, limit, err := readPage(c, 25)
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
	if sent, _ := mediaType(c, formType); sent != "" {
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
	cursor, limit, err := readPage(c, 25)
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
