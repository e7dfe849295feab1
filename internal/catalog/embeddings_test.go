package catalog_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/inference"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func TestEmbeddingsFollowOpenAI(t *testing.T) {
	t.Parallel()
	service := inferencetest.NewServer()
	defer service.Close()
	api := testbed.Start(t, config.Environment{
		"RANKLOOP_EMBEDDER": service.URL, "RANKLOOP_EMBEDDER_QUERY_PREFIX": "query: ",
		"RANKLOOP_BACKEND_0_NAME": "Qwen3-Embedding-0.6B", "RANKLOOP_BACKEND_0_SOURCE": service.URL,
	}).Account()
	const base = "/api/openai/v1/embeddings"
	hosted := "/api/projects/" + api.Account + "/default/openai/v1/embeddings"

	var floats struct {
		Data []struct {
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	api.Post(hosted, M{"model": "default", "input": []string{"red fox", "blue whale"}}).Want(200).
		Has(M{"data.*.index": []int{0, 1}, "model": "default", "model_revision": 1}).Into(&floats)
	if inference.Dot(floats.Data[1].Embedding, inferencetest.Vector("", "blue whale")) < 0.9999 {
		t.Error("the second vector is not the second text's")
	}
	var packed struct {
		Data []struct {
			Embedding []byte `json:"embedding"`
		} `json:"data"`
	}
	api.Post(hosted, M{"model": "default", "input": "red fox", "encoding_format": "base64"}).Want(200).Into(&packed)
	unpacked := make([]float32, inferencetest.Dimensions)
	_, err := binary.Decode(packed.Data[0].Embedding, binary.LittleEndian, unpacked)
	stores.Must(t, err)
	if !slices.Equal(unpacked, floats.Data[0].Embedding) {
		t.Error("base64 and float differ")
	}
	api.Post(hosted, M{"model": "default", "input": "owl", "input_type": "query"}).Want(200)
	if !slices.Contains(service.Texts(), "query: owl") {
		t.Errorf("the query's prefix is missing from %q", service.Texts())
	}

	api.Post(base, M{"model": "Qwen/Qwen3-Embedding-0.6B", "input": "a"}).Want(200).Has(M{"model": "ReOpenly/Qwen3-Embedding-0.6B"})
	api.Post(base, M{"model": "ReOpenly/Qwen3-Embedding-4B", "input": "a"}).Want(404, "model_not_served")
	api.Post(base, M{"model": "default", "input": "a"}).Want(404, "model_not_found")
	api.Post(hosted, M{"model": "default", "input": "a", "model_revision": 2}).Want(404, "model_not_found")
	api.WithScopes("feedback:report").Post(hosted, M{"model": "default", "input": "a"}).Want(403, "forbidden")
	for field, value := range map[string]any{"input": []int{1, 2}, "dimensions": 3, "input_type": "passage", "encoding_format": "hex"} {
		body := M{"model": "default", "input": "a"}
		body[field] = value
		api.Post(hosted, body).Want(400).Has(M{"error.param": field, "error.type": "invalid_request_error"})
	}
}

func TestARevisionNeverAnswersWithAnotherModel(t *testing.T) {
	t.Parallel()
	first, second := inferencetest.NewServer(), inferencetest.NewServer()
	defer first.Close()
	defer second.Close()
	second.Swap("other weights")
	bed := testbed.Start(t, config.Environment{"RANKLOOP_EMBEDDER": first.URL})
	bed.StopWorker()
	api := bed.Account()
	hosted, request := "/api/projects/"+api.Account+"/default/openai/v1/embeddings", M{"model": "default", "input": "a"}
	api.Post(hosted, request).Want(200)
	api.Get(api.ProjectPath() + "/models").Want(200).Has(M{"data.0.build.dimensions": inferencetest.Dimensions})

	api = api.On(bed.Replica(config.Environment{"RANKLOOP_EMBEDDER": second.URL}))
	api.Post(hosted, request).Want(409, "model_changed")
	api.Post(api.ProjectPath()+"/models/default/revisions", M{"backend": "default"}).Want(201)
	api.Post(hosted, request).Want(200).Has(M{"model_revision": 2})
	second.SetFault(inferencetest.Fault{Status: 400})
	api.Post(hosted, request).Want(503, "model_unavailable")
}
