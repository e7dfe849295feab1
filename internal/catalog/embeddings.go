package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/internal/inference"
)

const (
	// MaxEmbeddingBytes bounds a request's body to what two cores embed within embedTimeout.
	MaxEmbeddingBytes = 2 << 20
	maxInputs         = 2048 // as OpenAI's
	embedTimeout      = 2 * time.Minute
)

// Refusals.
var (
	ErrNoBackend    = fault.New(http.StatusNotFound, "model_not_served", "The operator has set up no backend for this model, so it cannot embed here.")
	ErrModelChanged = fault.New(http.StatusConflict, "model_changed",
		"The backend now holds another model than this revision recorded, and their vectors do not compare. Add a revision to use it.")
	ErrModelUnavailable = fault.New(http.StatusServiceUnavailable, "model_unavailable", "").After(5 * time.Second)
)

// EmbeddingRequest is OpenAI's, with input_type and model_revision added.
type EmbeddingRequest struct {
	Model string `json:"model"`
	// ModelRevision 0 is the current one.
	ModelRevision  int    `json:"model_revision"`
	Input          any    `json:"input"`
	InputType      string `json:"input_type"`
	EncodingFormat string `json:"encoding_format"`
	Dimensions     int    `json:"dimensions"`
}

// Embeddings holds one unit vector an input. Nothing of a request is stored.
type Embeddings struct {
	Revision Revision
	Vectors  [][]float32
	Tokens   int
}

func (r EmbeddingRequest) texts() ([]string, error) {
	var problems fault.Problems
	problems.Text(fault.Body("model"), r.Model, 256)
	fault.OneOf(&problems, fault.Body("input_type"), cmp.Or(r.InputType, "document"), "query", "document")
	fault.OneOf(&problems, fault.Body("encoding_format"), cmp.Or(r.EncodingFormat, "float"), "float", "base64")
	inputs, listed := r.Input.([]any)
	if !listed {
		inputs = []any{r.Input}
	}
	if len(inputs) == 0 || len(inputs) > maxInputs {
		problems.Add(fault.Body("input"), "length", fmt.Sprintf("Must hold 1 to %d texts.", maxInputs))
	}
	texts := make([]string, len(inputs))
	for i, input := range inputs {
		if texts[i], _ = input.(string); texts[i] == "" {
			problems.Add(fault.Body("input"), "type_error", "Must be a text or a list of texts, none of them empty. Token ids are not taken: they belong to another model.")
		}
	}
	return texts, problems.Err()
}

// Embed runs a hosted model of the project, or without a project a base model.
func (s *Service) Embed(ctx context.Context, caller access.Caller, project *Project, request EmbeddingRequest) (Embeddings, error) {
	if err := caller.Require(access.ModelsUse); err != nil {
		return Embeddings{}, err
	}
	texts, err := request.texts()
	if err != nil {
		return Embeddings{}, err
	}
	revision, found := BaseModel(request.Model)
	if project != nil {
		if revision, err = s.Revision(ctx, project.ID, request.Model, request.ModelRevision); err != nil {
			return Embeddings{}, err
		}
	} else if !found || (request.ModelRevision != 0 && request.ModelRevision != revision.Revision) {
		return Embeddings{}, ErrModelNotFound.Saying("There is no such base model. Hosted models answer under /api/projects/{owner}/{project}/openai/v1.")
	}

	ctx, cancel := context.WithTimeout(inference.WithTenant(ctx, caller.Workspace), embedTimeout)
	defer cancel()
	embedder, err := s.recordedEmbedder(ctx, revision, request.Dimensions)
	if err != nil {
		return Embeddings{}, err
	}
	role := inference.Document
	if request.InputType == "query" {
		role = inference.Query
	}
	embedded, err := embedder.Embed(ctx, role, texts)
	if err != nil {
		return Embeddings{}, unavailable(err)
	}
	answer := Embeddings{Revision: revision, Vectors: make([][]float32, len(embedded))}
	for i, embedding := range embedded {
		answer.Vectors[i] = embedding.Pooled()
		answer.Tokens += embedding.Tokens
	}
	return answer, nil
}

// recordedEmbedder is the revision's backend, as long as that is the model which the revision recorded.
func (s *Service) recordedEmbedder(ctx context.Context, revision Revision, dimensions int) (inference.Embedder, error) {
	embedder, err := s.Embedder(revision)
	if err != nil {
		return nil, ErrNoBackend
	}
	live, err := embedder.Identity(ctx)
	if err != nil {
		return nil, unavailable(err)
	}
	if dimensions != 0 && dimensions != live.Dimensions {
		return nil, fault.Invalid(fault.Body("dimensions"), "out_of_range", fmt.Sprintf("Must be %d, the model's own.", live.Dimensions))
	}
	if revision.ID == 0 {
		return embedder, nil
	}
	if revision.Build == nil {
		_, err := s.recordBuild(ctx, revision.Backend, live)
		return embedder, err
	}
	var recorded inference.Identity
	if err := json.Unmarshal(revision.Build, &recorded); err != nil {
		return nil, err
	}
	if !recorded.Same(live) {
		return nil, ErrModelChanged
	}
	return embedder, nil
}

func unavailable(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return ErrModelUnavailable.Saying("The model cannot answer: " + inference.Reason(err) + ".").Because(err)
}
