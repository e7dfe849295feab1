package corpus

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"gorm.io/gorm"

	"rankloop/internal/fault"
	"rankloop/internal/wire"
	"rankloop/models"
)

// ErrDocumentsMissing lists, under "missing", the ids that must be uploaded before a manifest can be a World.
var ErrDocumentsMissing = fault.New(http.StatusConflict, "documents_missing", "Upload the documents that are listed as missing, then send the manifest again.")

// ManifestEntry names one document of a World. Without URI or Metadata it has those that it was uploaded with.
type ManifestEntry struct {
	ID       string             `json:"id"`
	Digest   string             `json:"digest"`
	URI      wire.Field[string] `json:"uri"`
	Metadata jsontext.Value     `json:"metadata"`
}

// applyManifest makes the draft what the manifest names, and returns its new entries and the erased ids that were left out.
func applyManifest(tx *gorm.DB, collection *models.Collection, draft []Entry, manifest []ManifestEntry) (entries []Entry, erased []string, err error) {
	wanted, err := readManifest(manifest)
	if err != nil {
		return nil, nil, err
	}
	stored, err := findContents(tx, collection.ID, wanted)
	if err != nil {
		return nil, nil, err
	}
	tombstones, err := erasedDigests(tx, collection, "digest")
	if err != nil {
		return nil, nil, err
	}
	var missing []string
	for i, want := range wanted {
		entry, ok := stored[want.DocumentID]
		switch {
		case ok:
			if manifest[i].URI.Set || manifest[i].URI.Null {
				entry.URI = want.URI
			}
			if manifest[i].Metadata != nil {
				entry.Metadata = want.Metadata
			}
			entries = append(entries, entry)
		case tombstones[string(want.Digest)]:
			erased = append(erased, want.DocumentID)
		default:
			missing = append(missing, want.DocumentID)
		}
	}
	if missing != nil {
		return nil, nil, ErrDocumentsMissing.With("missing", missing)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.DocumentID, b.DocumentID) })

	d := compare(draft, entries)
	for chunk := range slices.Chunk(slices.Concat(d.added, d.changed), statementRows) {
		if _, err := putInDraft(tx, collection.ID, chunk); err != nil {
			return nil, nil, err
		}
	}
	_, err = removeFromDraft(tx, collection.ID, documentIDs(d.removed))
	return entries, erased, err
}

func readManifest(manifest []ManifestEntry) ([]Entry, error) {
	var problems fault.Problems
	entries, seen := make([]Entry, 0, len(manifest)), make(map[string]bool, len(manifest))
	for i, item := range manifest {
		loc := fault.Body("manifest", i)
		problems.Text(loc.At("id"), item.ID, MaxIDBytes)
		if seen[item.ID] {
			problems.Add(loc.At("id"), "duplicate", "Must not be the id of another document of this manifest.")
		}
		sum, ok := ParseDigest(item.Digest)
		if !ok {
			problems.Add(loc.At("digest"), "string_pattern_mismatch", "Must be sha256: and 64 hexadecimal digits.")
		}
		checkURI(&problems, loc.At("uri"), item.URI.Value)
		seen[item.ID] = true
		entries = append(entries, Entry{
			DocumentID: item.ID, Digest: sum, URI: item.URI.Value, Metadata: canonicalMetadata(&problems, loc.At("metadata"), item.Metadata),
		})
		if problems != nil {
			break
		}
	}
	return entries, problems.Err()
}
