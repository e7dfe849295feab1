package inference

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// sameProbeCosine allows for the noise of batching and hardware, and not for a fine-tune.
const sameProbeCosine = 0.999

// Identity names all that shapes an embedder's vectors. It is stored with them, as JSON.
type Identity struct {
	// Model is a name for people. It holds no address or path, and takes no part in comparisons.
	Model string `json:"model"`
	// Digest covers the weights and the tokenizer of a model that runs in process.
	Digest string `json:"digest,omitempty"`
	// Probe stands in for the digest of a model behind HTTP: its unit vector for a fixed text.
	Probe          []float32 `json:"probe,omitempty"`
	Precision      string    `json:"precision,omitempty"`
	Pooling        string    `json:"pooling,omitempty"`
	QueryPrefix    string    `json:"query_prefix,omitempty"`
	DocumentPrefix string    `json:"document_prefix,omitempty"`
	Dimensions     int       `json:"dimensions"`
	// Window is the longest text that gets one vector: in tokens in process, in bytes over HTTP.
	Window int `json:"window"`
	// Languages does not shape the vectors, and takes no part in comparisons.
	Languages Languages `json:"languages,omitempty"`
}

// Same reports whether vectors made under the two identities can be mixed.
func (id Identity) Same(other Identity) bool {
	if id.exactPart() != other.exactPart() || len(id.Probe) != len(other.Probe) {
		return false
	}
	return len(id.Probe) == 0 || Dot(id.Probe, other.Probe) >= sameProbeCosine
}

// Key names the identity in a cache of vectors, in 32 hex digits. It survives a trip through JSON,
// and equal keys imply Same. The reverse can fail, as some services answer with a little noise:
// so record an identity once, and keep using the record's key for as long as the live one is the Same.
func (id Identity) Key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %x", id.exactPart(), id.Probe))
	return hex.EncodeToString(sum[:16])
}

func (id Identity) exactPart() string {
	return fmt.Sprintf("%q %q %q %q %q %d %d",
		id.Digest, id.Precision, id.Pooling, id.QueryPrefix, id.DocumentPrefix, id.Dimensions, id.Window)
}

// Prefix is what goes before each window of a text in the given role.
func (id Identity) Prefix(role Role) string {
	if role == Query {
		return id.QueryPrefix
	}
	return id.DocumentPrefix
}
