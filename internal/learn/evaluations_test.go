package learn_test

import (
	"bytes"
	"fmt"
	"math"
	"mime/multipart"
	"strings"
	"testing"

	"rankloop/internal/pairs"
	"rankloop/internal/testbed/stores"
)

func TestJudgmentsScoreAlikeInEveryForm(t *testing.T) {
	s := openShop(t)
	// The first query finds one of its two documents, first; the second finds nothing.
	listed := s.evaluate(M{"judgments": []M{
		{"query": word(1, 2), "documentId": idOf(2)}, {"query": word(1, 2), "documentId": "elsewhere", "relevance": 1},
		{"query": "#*-", "documentId": idOf(3)}, {"query": "nothing relevant", "documentId": idOf(3), "relevance": 0},
	}}).Has(M{"queries": 2, "verdict": "not_enough_evidence", "datasetId": nil, "metrics.candidate.mrr": 0.5, "metrics.candidate.recall": 0.25, "metrics.candidate.unjudged": 0.45})
	if got := number(listed, "baseline"); math.Abs(got-0.613/2) > 1e-3 || got != number(listed, "candidate") {
		t.Errorf("the evaluation is %s", listed.Body)
	}

	qrels := fmt.Sprintf("1 0 %s 1\n1 0 elsewhere 1\n2 0 %s 1\n", idOf(2), idOf(3))
	topics := fmt.Sprintf("<top>\n<num> Number: 1\n<title> %s\n</top>\n<top>\n<num> Number: 2\n<title> #*-\n</top>\n", word(1, 2))
	s.evaluate(M{"qrels": qrels, "queries": topics}).Has(M{"id": listed.At("id")})
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range map[string]string{"qrels": qrels, "queries": topics, "worldVersion": "1", "model": ""} {
		stores.Must(t, form.WriteField(name, value))
	}
	stores.Must(t, form.Close())
	s.Post(s.Path+"/evaluations", body.Bytes(), "Content-Type", form.FormDataContentType()).Want(202).Has(M{"id": listed.At("id")})
	s.Post(s.Path+"/evaluations", body.Bytes()[:body.Len()-30], "Content-Type", form.FormDataContentType()).Want(400)

	for field, request := range map[string]M{
		"datasetId":               {"datasetId": s.DatasetID, "qrels": qrels, "queries": topics},
		"queries":                 {"qrels": qrels},
		"qrels":                   {"qrels": qrels + "3 0 secret 1\n", "queries": topics},
		"judgments":               {"judgments": []M{}},
		"judgments[0].documentId": {"judgments": []M{{"query": "secret"}}},
		"worldVersion":            {"datasetId": s.DatasetID, "worldVersion": 0},
	} {
		s.Post(s.Path+"/evaluations", request).Want(400).Has(M{"field": field}).Lacks("secret")
	}
	s.Post(s.Path+"/evaluations", M{"datasetId": s.DatasetID, "worldVersion": 9}).Want(404, "WORLD_NOT_FOUND")
	s.Post(s.Path+"/evaluations", M{"datasetId": s.DatasetID, "modelRevision": 9}).Want(404, "MODEL_NOT_FOUND")
	s.Delete(s.Path + "/evaluations/" + listed.String("id")).Want(204)
	if left := s.count("evaluation_queries"); left != 0 {
		t.Errorf("%d uploaded queries are left", left)
	}
}

func TestACandidateWorldIsJudgedWithoutServingAndItsResultsCanBeReviewed(t *testing.T) {
	s := openShop(t).add(reviewed(rightly)...)
	titled := documents()
	for article, document := range titled {
		document["title"] = nickname(article)
	}
	judged := s.evaluate(M{"datasetId": s.DatasetID, "worldVersion": s.Snapshot(titled)}).
		Has(M{"verdict": "improved", "candidate": 1, "of.worldVersion": 2, "against.worldVersion": 1})
	s.ask(0).Has(M{"world.version": 1})

	inbox := s.Path + "/evaluations/" + judged.String("id") + "/inbox"
	s.Post(inbox, M{"datasetId": s.DatasetID, "limit": 3}).Want(200).Has(M{"created": 3, "existing": 0})
	s.Post(inbox, M{"datasetId": s.DatasetID, "limit": 1}).Want(200).Has(M{"created": 1, "existing": 3})
	events := s.Get(s.DatasetPath() + "/retrieval-events").Has(M{"total_count": 4})
	event := s.Get(s.DatasetPath() + "/retrieval-events/" + events.String("data.0.event_id")).Has(M{"known_labels.positive_ranks": []int{1}})
	if !strings.Contains(event.String("query"), event.String("results.0.metadata.title")) {
		t.Errorf("the event is not the candidate's: %s", event.Body)
	}

	s.Finish(s.Path+"/erasures", M{"documentIds": []string{idOf(0)}})
	s.Post(inbox, M{"datasetId": s.DatasetID}).Want(409, "RESULTS_GONE")
}

func TestAPassageThatTheCandidateLacksCountsAgainstIt(t *testing.T) {
	s := openShop(t)
	var all []M
	for _, pair := range reviewed(rightly) {
		all = append(all, M{"anchor": fmt.Sprint(pair["anchor"], pair["positive"])[:70], "positive": pair["positive"]})
	}
	s.add(all...).add(M{"anchor": inSplit(pairs.Test, reviewed(rightly))[0]["anchor"], "positive": "Nothing in the shop says this at all."})
	for article := range articles / 2 {
		s.Delete(s.Path + "/documents?id=" + idOf(article)).Want(204)
	}
	judged := s.evaluate(M{"datasetId": s.DatasetID, "worldVersion": s.Snapshot([]M{{"id": "news", "text": "News."}})}).
		Has(M{"verdict": "no_gain", "metrics.baseline.recall": 1, "skipped": 1, "losses.0.candidate": 0, "wins": []M{}})
	if number(judged, "interval.1") >= 0 {
		t.Errorf("the evaluation is %s", judged.Body)
	}
}

func TestAModelIsJudgedAgainstReportedRanks(t *testing.T) {
	s := openShop(t)
	var held []string
	for n := 0; len(held) < 22; n++ {
		query, id := word(1, n)+" "+word(2, n), fmt.Sprint("event-", n)
		if pairs.SplitOf(query) == pairs.Test {
			held = append(held, id)
		} else if n > 8 {
			continue
		}
		s.Post(s.DatasetPath()+"/retrieval-events", M{
			"event_id": id, "model": "default", "query": query, "results": []M{{"rank": 1, "text": "Another matter."}, {"rank": 2, "text": query + " is here"}},
		}).Want(201)
		s.Post(s.DatasetPath()+"/retrieval-events/"+id+"/promote", M{"expected_revision": 1, "kept_ranks": []int{2}, "negative_mode": "auto"}).Want(200)
	}
	path := s.DatasetPath() + "/evaluations"
	judged := s.Finish(path, M{"model": "default"}).Has(M{
		"verdict": "improved", "queries": len(held), "model_revision": 1, "metrics.baseline.mrr": 0.5, "metrics.candidate.mrr": 1,
	})
	s.Post(path, M{"model": "default", "model_revision": 1}).Want(202).Has(M{"id": judged.At("id")})
	s.Get(path).Has(M{"total_count": 1, "data.0.id": judged.At("id")})
	s.Post(path, M{}).Want(422)
	s.Post(path, M{"model": "other"}).Want(404, "model_not_found")
	s.bed.Account().Get(path + "/" + judged.String("id")).Want(404)

	s.Finish(s.DatasetPath()+"/erasures", M{"all": true})
	s.Get(path + "/" + judged.String("id")).Has(M{"wins": []M{}})
	if left := s.count("evaluation_queries"); left != 0 {
		t.Errorf("%d erased events are still named", left)
	}
}
