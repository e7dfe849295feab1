package config

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Credentials are all that a new account needs to sign in, search and report.
type Credentials struct {
	URL       string `json:"url,omitzero"`
	Account   string `json:"account"`
	Password  string `json:"password"`
	APIKey    string `json:"api_key,omitzero"`
	Project   string `json:"project,omitzero"`
	DatasetID int64  `json:"dataset_id,omitzero"`
	Model     string `json:"model,omitzero"`
}

// Print writes them as JSON that people can read.
func (c Credentials) Print(w io.Writer) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  ")), c)
}
