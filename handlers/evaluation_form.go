package handlers

import (
	"bytes"
	"io"
	"mime/multipart"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"rankloop/internal/fault"
	"rankloop/internal/learn"
	"rankloop/internal/wire"
)

// readEvaluationForm takes the files as they are on disk, and the JSON body's other fields as form values.
func readEvaluationForm(c *gin.Context, request *learn.NewEvaluation) error {
	raw, err := readWhole(c, learn.MaxUploadBytes)
	if err == nil {
		err = holdingOf(c).take(int64(len(raw))) // for the fields' copies
	}
	if err != nil {
		return err
	}
	form := multipart.NewReader(bytes.NewReader(raw), boundary(c))
	for {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that was cut off wraps it
			return nil
		}
		var value strings.Builder
		if err == nil {
			_, err = io.Copy(&value, part)
		}
		if err != nil {
			return wire.ErrMalformed.Saying("The body is not a well-formed multipart form.")
		}
		if err := setEvaluationField(request, part.FormName(), value.String()); err != nil {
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
