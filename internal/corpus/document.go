package corpus

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/extract"
	"rankloop/internal/fault"
)

// Limits of one document, in bytes but for maxTerms.
const (
	MaxIDBytes       = 1024
	maxTitleBytes    = 4 << 10
	maxURIBytes      = 4 << 10
	maxMetadataBytes = 64 << 10
	maxTerms         = 1000 // entities, and again claims
	maxTermBytes     = 4 << 10
)

// Record is a document that came as fields. It is stored as canonical JSON, whose SHA-256 is its digest.
// The members are in the order of their names, which is the canonical one.
type Record struct {
	Claims   []string       `json:"claims,omitempty"`
	Entities []string       `json:"entities,omitempty"`
	Metadata jsontext.Value `json:"metadata,omitempty"`
	Text     string         `json:"text,omitempty"`
	Title    string         `json:"title,omitempty"`
	URI      string         `json:"uri,omitempty"`
}

// Entry places a content in the draft or a World.
type Entry struct {
	DocumentID string
	ContentID  int64
	Digest     []byte
	URI        string
	// Metadata is a canonical JSON object, or empty.
	Metadata string
}

func entryFields(e *Entry) []any {
	return []any{&e.DocumentID, &e.ContentID, &e.Digest, &e.URI, &e.Metadata}
}

func (e Entry) same(other Entry) bool {
	return e.ContentID == other.ContentID && e.URI == other.URI && e.Metadata == other.Metadata
}

// size is what an entry counts against its workspace's storage, and entrySize is the same in SQL.
func (e Entry) size() int { return len(e.DocumentID) + len(e.URI) + len(e.Metadata) }

const entrySize = `octet_length(document_id) + octet_length(uri) + octet_length(metadata)`

// document is an uploaded record or file.
type document struct {
	Entry
	isFile bool
	body   []byte
	// textDigest covers only the words, so that an erased document does not come back by a new date in its metadata.
	textDigest []byte
}

func (d *document) size() int { return len(d.body) + d.Entry.size() }

func newRecord(problems *fault.Problems, loc fault.Loc, id string, record Record) (document, error) {
	problems.Text(loc.At("id"), id, MaxIDBytes)
	problems.Storable(loc.At("text"), record.Text, extract.MaxTextBytes)
	problems.Storable(loc.At("title"), record.Title, maxTitleBytes)
	checkURI(problems, loc.At("uri"), record.URI)
	checkTerms(problems, loc.At("entities"), record.Entities)
	checkTerms(problems, loc.At("claims"), record.Claims)
	metadata := canonicalMetadata(problems, loc.At("metadata"), record.Metadata)
	if err := problems.Err(); err != nil {
		return document{}, err
	}
	if record.Metadata = nil; metadata != "" {
		record.Metadata = jsontext.Value(metadata)
	}
	body, err := json.Marshal(&record)
	words := record.Text
	if record.Title != "" {
		words = record.Title + "\x00" + words
	}
	return document{
		Entry: Entry{DocumentID: id, Digest: Sum(body), URI: record.URI, Metadata: metadata}, body: body, textDigest: Sum([]byte(words)),
	}, err
}

func checkTerms(problems *fault.Problems, loc fault.Loc, terms []string) {
	if len(terms) > maxTerms {
		problems.Add(loc, "too_long", fmt.Sprintf("Must have at most %d items.", maxTerms))
		return
	}
	for i, term := range terms {
		problems.Storable(loc.At(i), term, maxTermBytes)
	}
}

// checkURI refuses the schemes that run code, since results are shown as links.
func checkURI(problems *fault.Problems, loc fault.Loc, uri string) {
	problems.Storable(loc, uri, maxURIBytes)
	scheme, _, found := strings.Cut(uri, ":")
	if !found {
		return
	}
	// Browsers ignore white space and control characters in and before a scheme.
	scheme = strings.Join(strings.FieldsFunc(scheme, func(r rune) bool { return r <= ' ' }), "")
	if parsed, err := url.Parse(scheme + ":"); err == nil && (parsed.Scheme == "javascript" || parsed.Scheme == "vbscript" || parsed.Scheme == "data") {
		problems.Add(loc, "url_scheme", "Must not be a javascript:, vbscript: or data: address.")
	}
}

// canonicalMetadata follows RFC 8785, but keeps every digit of an integer. No metadata, null and {} all give "".
func canonicalMetadata(problems *fault.Problems, loc fault.Loc, raw jsontext.Value) string {
	if len(raw) == 0 || raw.Kind() == 'n' {
		return ""
	}
	value := raw.Clone()
	switch {
	case value.Kind() != '{' || value.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil:
		problems.Add(loc, "type_error", "Must be a JSON object.")
	case len(value) > maxMetadataBytes:
		problems.Add(loc, "too_long", fmt.Sprintf("Must be at most %d bytes of JSON.", maxMetadataBytes))
	case bytes.Contains(bytes.ReplaceAll(value, []byte(`\\`), nil), []byte(`\u0000`)):
		problems.Add(loc, "string_unicode", "Must be UTF-8 text without NUL.")
	case len(value) > len("{}"):
		return string(value)
	}
	return ""
}

// Sum is the SHA-256 of data.
func Sum(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

// Digest spells a SHA-256 as the API does.
func Digest(sum []byte) string { return "sha256:" + hex.EncodeToString(sum) }

// ParseDigest reads what Digest spells.
func ParseDigest(digest string) ([]byte, bool) {
	digits, ok := strings.CutPrefix(digest, "sha256:")
	sum, err := hex.DecodeString(digits)
	return sum, ok && err == nil && len(sum) == sha256.Size
}
