package backends

// Default names the embedder that RANKLOOP_EMBEDDER sets up.
const Default = "default"

// The models that run when the operator names none.
const (
	DefaultEmbedder = "sentence-transformers/all-MiniLM-L6-v2"
	DefaultReranker = "cross-encoder/ms-marco-MiniLM-L6-v2"
)

// None is the source that turns a model off.
const None = "none"

// Settings is the operator's choice of models. A source is None, a hub repository (owner/name),
// a folder (starting with / or .), or the http(s) address of an endpoint. Empty fields take the defaults.
type Settings struct {
	Embedder        string  `env:"RANKLOOP_EMBEDDER"`
	EmbedderOptions Options `envPrefix:"RANKLOOP_EMBEDDER_"`
	Reranker        string  `env:"RANKLOOP_RERANKER"`
	RerankerOptions Options `envPrefix:"RANKLOOP_RERANKER_"`
	// Named holds more embedders: RANKLOOP_BACKEND_0_NAME, RANKLOOP_BACKEND_0_SOURCE and so on.
	Named []Named `envPrefix:"RANKLOOP_BACKEND"`
	// ModelsDir makes an embedder of each of its sub-folders, under the sub-folder's name.
	ModelsDir string `env:"RANKLOOP_MODELS_DIR"`
	// Precision is int8 or fp32, for models that run in process.
	Precision string `env:"RANKLOOP_PRECISION"`
	// Runtime is the path of the ONNX Runtime library.
	Runtime string `env:"RANKLOOP_ONNXRUNTIME"`
}

// Named is one more embedder, which a hosted model chooses by name.
type Named struct {
	Name   string `env:"NAME"`
	Source string `env:"SOURCE"`
	Options
}

// Options says what a source cannot say of itself, or overrides what it says.
type Options struct {
	// Model, Key and Window apply to an endpoint. Window is the most bytes sent as one text.
	Model  string `env:"MODEL"`
	Key    string `env:"KEY"`
	Window int    `env:"WINDOW"`

	QueryPrefix    string `env:"QUERY_PREFIX"`
	DocumentPrefix string `env:"DOCUMENT_PREFIX"`
	// Languages holds ISO 639 codes, or "all".
	Languages []string `env:"LANGUAGES"`
}
