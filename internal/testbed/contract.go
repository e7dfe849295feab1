package testbed

import (
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"rankloop/handlers/openapi"
)

// Contract is the OpenAPI document, loaded.
var Contract = sync.OnceValues(func() (*openapi3.T, error) {
	document, err := openapi.Document()
	if err != nil {
		return nil, err
	}
	return openapi3.NewLoader().LoadFromData(document)
})

var router = sync.OnceValues(func() (routers.Router, error) {
	contract, err := Contract()
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(contract)
})

// conforms checks a response's status and, if it is JSON, its body.
func conforms(request *http.Request, reply *Reply) error {
	routes, err := router()
	if err != nil {
		return err
	}
	request = request.Clone(request.Context())
	if strings.HasPrefix(request.URL.Path, "/v1/") {
		request.URL.Path = "/api" + request.URL.Path
	}
	if request.Method != http.MethodPost {
		// "batch" is a legal event id, which this router would take for the route of that name.
		request.URL.Path = strings.Replace(request.URL.Path, "/retrieval-events/batch", "/retrieval-events/id-batch", 1)
	}
	route, params, err := routes.FindRoute(request)
	if err != nil {
		if reply.Status == http.StatusNotFound || reply.Status == http.StatusMethodNotAllowed || !strings.HasPrefix(request.URL.Path, "/api/") {
			return nil // no such route, or a page
		}
		return err
	}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
		Status:                 reply.Status, Header: reply.Header,
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: reply.Header.Get("Content-Type") != "application/json"},
	}
	return openapi3filter.ValidateResponse(request.Context(), input.SetBodyBytes(reply.Body))
}
