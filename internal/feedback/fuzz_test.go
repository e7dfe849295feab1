package feedback

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/unicode/norm"

	"rankloop/internal/fault"
	"rankloop/internal/wire"
	"rankloop/models"
)

func checked(body []byte) (row models.Event, ok bool) {
	var event NewEvent
	if wire.Decode(body, &event) != nil {
		return row, false
	}
	var problems fault.Problems
	row, refusal := event.check(&problems, fault.Body())
	return row, refusal == nil && problems.Err() == nil
}

// Whatever report is taken can be stored, and what is stored replays it.
func FuzzReport(f *testing.F) {
	f.Add([]byte(`{"event_id":"e","model":"Qwen/Qwen3-Embedding-4B","query":"cafe\u0301",
		"metadata":{"occurred_at":"2026-09-17t14:02:11.1234567+02:00","model_revision":1.0,"search_target":"a/b"},
		"results":[{"rank":1,"text":"a\n\u2028","metadata":{"score":-0.0,"external_id":"","title":"\u0958","source_uri":"https://a.example/é"}},
		{"rank":2e0,"text":"b","metadata":{}}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		row, ok := checked(body)
		if !ok {
			return
		}
		all, err := texts(row)
		var problems fault.Problems
		for _, text := range append(all, row.Model) {
			problems.Storable(fault.Body(), text, MaxEventBytes)
		}
		if err != nil || problems != nil || !norm.NFC.IsNormalString(row.Query) || bytes.Contains(row.Results, []byte{0}) {
			t.Fatalf("%+v cannot be stored: %v, %v", row, err, problems)
		}
		ranked, _ := results(row)
		again, err := json.Marshal(Detail{
			EventID: row.EventID, Model: row.Model, Query: row.Query, Results: ranked,
			Metadata: Metadata{OccurredAt: row.OccurredAt, ModelRevision: max(row.ModelRevision, 1), SearchTarget: row.SearchTarget},
		})
		if stored, ok := checked(again); err != nil || !ok || !replays(&row, &stored) {
			t.Fatalf("%s does not replay %s: %v", body, again, err)
		}
	})
}

// Whatever review is taken has a positive, and never a kept rank for its negative.
func FuzzReview(f *testing.F) {
	f.Add([]byte(`{"expected_revision":1,"kept_ranks":[3,1],"positive_text":"p","negative_mode":"rank","negative_rank":2}`))
	f.Add([]byte(`{"expected_revision":1,"kept_ranks":[1],"negative_mode":"auto"}`))
	f.Add([]byte(`{"expected_revision":1,"positive_text":"p","negative_mode":"custom","negative_text":"n"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var review Review
		if wire.Decode(body, &review) != nil || review.clean() != nil {
			return
		}
		positives, negative, err := review.passages([]Result{{Rank: 1, Text: "a"}, {Rank: 2, Text: "b"}, {Rank: 3, Text: "c"}})
		if err != nil {
			return
		}
		if mode := review.NegativeMode.Value; len(positives) == 0 || mode != NegativeAuto && (negative.Text == "") != (mode == NegativeNone) {
			t.Fatalf("%s gives %v and %v", body, positives, negative)
		}
		for _, positive := range positives {
			if positive.Rank != 0 && positive.Rank == negative.Rank {
				t.Fatalf("%s gives rank %d both labels", body, positive.Rank)
			}
		}
	})
}
