package embed_test

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/config"
	"rankloop/internal/embed"
	"rankloop/internal/inference"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func open(*gorm.DB) error { return nil }

func start(t *testing.T) (*inferencetest.Server, *testbed.Bed, inference.Embedder, embed.Space) {
	t.Helper()
	server := inferencetest.NewServer()
	t.Cleanup(server.Close)
	bed, ctx := testbed.Start(t, config.Environment{"RANKLOOP_EMBEDDER": server.URL}), t.Context()
	embedder, err := bed.Catalog.Embedder(catalog.Revision{Backend: catalog.Default})
	stores.Must(t, err)
	identity, err := embedder.Identity(inference.Patient(ctx))
	stores.Must(t, err)
	space, err := embed.Open(ctx, bed.DB, 1, identity)
	stores.Must(t, err)
	return server, bed, embedder, space
}

func TestTheCacheKeepsOnlyWhatItCanTrust(t *testing.T) {
	t.Parallel()
	server, bed, embedder, space := start(t)
	ctx, identity := t.Context(), space.Identity

	first, err := space.Embed(ctx, bed.DB, embedder, inference.Document, []string{"one", "two", "one"}, open)
	stores.Must(t, err)
	again, err := space.Embed(ctx, bed.DB, embedder, inference.Document, []string{"two", "one"}, open)
	stores.Must(t, err)
	if !reflect.DeepEqual(first[1:], again) || inference.Dot(first[0][0], inferencetest.Vector("", "one")) < 0.9999 {
		t.Error("cached vectors differ from fresh ones")
	}
	if sent := server.Texts(); !slices.Equal(sent, []string{"one", "two"}) {
		t.Errorf("the model was sent %q", sent)
	}

	noisy := identity
	noisy.Probe = slices.Clone(identity.Probe)
	noisy.Probe[0] += 1e-4
	if same, err := embed.Open(ctx, bed.DB, 1, noisy); err != nil || same.ID != space.ID {
		t.Errorf("noise in the probe opened space %d beside %d: %v", same.ID, space.ID, err)
	}

	erased := errors.New("erased")
	if _, err := space.Embed(ctx, bed.DB, embedder, inference.Document, []string{"three"}, func(*gorm.DB) error { return erased }); !errors.Is(err, erased) {
		t.Errorf("the fence gave %v", err)
	}
	server.Swap("other")
	if _, err := space.Embed(ctx, bed.DB, embedder, inference.Document, []string{"three"}, open); !errors.Is(err, embed.ErrSwapped) {
		t.Errorf("a swapped model gave %v", err)
	}
	three, query := embed.KeyOf(inference.Document, "three"), embed.KeyOf(inference.Query, "one")
	missing, err := space.Missing(ctx, bed.DB, []embed.Key{three, embed.KeyOf(inference.Document, "one"), query, three})
	if err != nil || !slices.Equal(missing, []embed.Key{three, query}) {
		t.Errorf("missing %x: %v", missing, err)
	}
}

func TestWhatWasAnsweredBeforeAFailureIsNotSentAgain(t *testing.T) {
	t.Parallel()
	server, bed, embedder, space := start(t)
	texts := make([]string, 200)
	for i := range texts {
		texts[i] = "topic" + strconv.Itoa(i)
	}
	server.SetFault(inferencetest.Fault{After: 3, Status: 401})
	if _, err := space.Embed(t.Context(), bed.DB, embedder, inference.Document, texts, open); err == nil || len(server.Texts()) == 0 {
		t.Fatalf("%d texts got through, with the error %v", len(server.Texts()), err)
	}
	server.SetFault(inferencetest.Fault{})
	vectors, err := space.Embed(t.Context(), bed.DB, embedder, inference.Document, texts, open)
	stores.Must(t, err)
	if n := len(server.Texts()); n != len(texts) {
		t.Errorf("%d texts were embedded, want %d", n, len(texts))
	}
	for i, text := range texts {
		if inference.Dot(vectors[i][0], inferencetest.Vector("", text)) < 0.9999 {
			t.Fatalf("%s has another text's vector", text)
		}
	}
}
