package handlers

import (
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/feedback"
	"rankloop/internal/wire"
)

// reviewBody has room for two written passages, however their JSON escapes them.
const reviewBody = 512 << 10

type datasetHandler func(c *gin.Context, dataset catalog.Dataset) error

// inFeedback finds the path's dataset for a route that needs the project's capability.
func (s *server) inFeedback(scope access.Scope, handle datasetHandler) handler {
	return func(c *gin.Context, caller access.Caller) error {
		dataset, err := s.Catalog.FeedbackDataset(c.Request.Context(), caller, datasetRef(c), scope)
		if err != nil {
			return err
		}
		return handle(c, dataset)
	}
}

// inDataset finds the path's dataset for a route that works without the capability.
func (s *server) inDataset(handle datasetHandler) handler {
	return func(c *gin.Context, caller access.Caller) error {
		dataset, err := s.Catalog.Dataset(c.Request.Context(), caller, datasetRef(c), access.FeedbackReview)
		if err != nil {
			return err
		}
		return handle(c, dataset)
	}
}

// decodeFeedback is decodeJSON with the codes of the feedback contract.
func decodeFeedback(c *gin.Context, limit int64, into any) error {
	err := decodeJSON(c, limit, into)
	refusal, refused := fault.As(err)
	switch {
	case !refused || refusal.Problems != nil:
		return err
	case errors.Is(err, errMediaType):
		return feedback.ErrMediaType.Saying(refusal.Message)
	case errors.Is(err, errTooLarge):
		return feedback.ErrTooLarge.Saying(refusal.Message).With("limit", limit)
	case errors.Is(err, wire.ErrMalformed):
		return feedback.ErrInvalid.Saying(refusal.Message)
	}
	return err
}

func (s *server) reportEvent(c *gin.Context, dataset catalog.Dataset) error {
	if err := s.Feedback.CountRequest(c.Request.Context(), dataset); err != nil {
		return err
	}
	var event feedback.NewEvent
	if err := decodeFeedback(c, feedback.MaxEventBytes, &event); err != nil {
		return err
	}
	receipt, err := s.Feedback.Report(c.Request.Context(), dataset, event)
	return respond(c, createdOrOK(receipt.Created), receipt, err)
}

func (s *server) reportBatch(c *gin.Context, dataset catalog.Dataset) error {
	if err := s.Feedback.CountRequest(c.Request.Context(), dataset); err != nil {
		return err
	}
	var batch feedback.Batch
	if err := decodeFeedback(c, feedback.MaxBatchBytes, &batch); err != nil {
		return err
	}
	receipts, err := s.Feedback.ReportBatch(c.Request.Context(), dataset, batch)
	created := slices.ContainsFunc(receipts, func(r feedback.Receipt) bool { return r.Created })
	return respond(c, createdOrOK(created), gin.H{"data": receipts}, err)
}

func (s *server) listEvents(c *gin.Context, dataset catalog.Dataset) error {
	filter, err := feedback.ParseFilter(wire.ReadQuery(c.Request.URL.RawQuery))
	if err != nil {
		return err
	}
	page, err := s.Feedback.List(c.Request.Context(), dataset, filter)
	return respond(c, http.StatusOK, page, err)
}

func (s *server) showEvent(c *gin.Context, dataset catalog.Dataset) error {
	detail, err := s.Feedback.Get(c.Request.Context(), dataset, c.Param("event"))
	return respond(c, http.StatusOK, detail, err)
}

func (s *server) setEventState(c *gin.Context, dataset catalog.Dataset) error {
	var change feedback.StateChange
	if err := decodeFeedback(c, smallBody, &change); err != nil {
		return err
	}
	detail, err := s.Feedback.SetState(c.Request.Context(), dataset, c.Param("event"), change)
	return respond(c, http.StatusOK, detail, err)
}

func (s *server) promoteEvent(c *gin.Context, dataset catalog.Dataset) error {
	var review feedback.Review
	if err := decodeFeedback(c, reviewBody, &review); err != nil {
		return err
	}
	receipt, err := s.Feedback.Promote(c.Request.Context(), dataset, c.Param("event"), review)
	return respond(c, http.StatusOK, receipt, err)
}

func (s *server) skipEvents(c *gin.Context, dataset catalog.Dataset) error {
	var skips feedback.Skips
	if err := decodeFeedback(c, reviewBody, &skips); err != nil {
		return err
	}
	skipped, err := s.Feedback.SkipMany(c.Request.Context(), dataset, skips)
	return respond(c, http.StatusOK, gin.H{"skipped": skipped}, err)
}

func (s *server) showSettings(c *gin.Context, dataset catalog.Dataset) error {
	settings, err := s.Feedback.Settings(c.Request.Context(), dataset)
	return respond(c, http.StatusOK, settings, err)
}

func (s *server) setLimits(c *gin.Context, caller access.Caller) error {
	dataset, err := s.Catalog.DatasetAsOperator(c.Request.Context(), caller, datasetRef(c))
	if err != nil {
		return err
	}
	if err := dataset.RequireFeedback(); err != nil {
		return err
	}
	var limits feedback.Limits
	if err := decodeFeedback(c, smallBody, &limits); err != nil {
		return err
	}
	settings, err := s.Feedback.SetLimits(c.Request.Context(), dataset, limits)
	return respond(c, http.StatusOK, settings, err)
}

func (s *server) exportEvents(c *gin.Context, dataset catalog.Dataset) error {
	return download(c, jsonLinesType, "events.jsonl", func(w io.Writer) error {
		lines := jsontext.NewEncoder(w)
		for detail, err := range s.Feedback.Stream(c.Request.Context(), dataset.ID, "") {
			if err == nil {
				err = json.MarshalEncode(lines, detail)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
