package learn_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/pairs"
	"rankloop/internal/testbed"
)

func TestLearnProveSwitchAndGoBack(t *testing.T) {
	s := openShop(t).add(reviewed(rightly)...)
	before := s.known()
	tuning := s.tune().Has(M{
		"verdict": "improved", "active": false, "lapsed": false, "tries": 1, "confidence": 0.95, "degradations": []string{},
		"queries": len(inSplit(pairs.Test, reviewed(rightly))), "labels.pairs": articles * len(askings), "labels.unmatched": 0,
	})
	gain := number(tuning, "candidate") - number(tuning, "baseline")
	if low, high := number(tuning, "interval.0"), number(tuning, "interval.1"); low < 0.3 || low > gain || gain > high || tuning.String("wins.0.query") == "" {
		t.Fatalf("the tuning is %s", tuning.Body)
	}
	s.ask(0).Has(M{"tuningId": nil})
	s.WithScopes("collections:compile").Get(s.tuningPath(tuning)).Has(M{"verdict": "improved"}).Lacks("gadget")
	s.Post(s.Path+"/tunings", M{"datasetId": s.DatasetID}).Want(202).Has(M{"id": tuning.At("id"), "interval": tuning.At("interval")})

	s.activate(tuning).Want(200).Has(M{"active": true, "lapsed": false})
	s.activate(tuning).Want(200)
	if after := s.known(); before > 3 || after != articles {
		t.Fatalf("nicknames found %d articles before, and %d after", before, after)
	}
	s.askOn(s.On(s.bed.Replica()), 7).Has(M{"tuningId": tuning.At("id"), "results.0.documentId": idOf(7), "degradations": []string{}}).Lacks(word(5, 7))
	s.Post(s.Path+"/search", M{"query": nickname(7), "filter": M{"team": "none"}}).Has(M{"results": []M{}})
	s.Get(s.Path + "/tunings").Want(200).Has(M{"totalCount": 1, "data.0.active": true, "data.0.wins": nil})

	s.Delete(s.Path + "/active-tuning").Want(200)
	if after := s.known(); after != before {
		t.Fatalf("nicknames find %d articles after going back, and found %d", after, before)
	}
	s.activate(tuning).Want(200)
}

func TestChanceAndFewPairsProveNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, all := range map[string][]M{
		"shuffled": reviewed(func(int) int { return random.IntN(articles) }), "a dozen": reviewed(rightly)[:12], "none": nil,
	} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			if all != nil {
				s.add(all...)
			}
			tuning := s.tune()
			s.activate(tuning).Want(409, "TUNING_NOT_PROVEN").Has(M{"verdict": tuning.At("verdict"), "lapsed": false})
			s.Post(s.tuningPath(tuning)+"/activate", M{"force": true}).Want(200)
			s.ask(0).Has(M{"tuningId": tuning.At("id"), "degradations": []string{}})
		})
	}
}

func TestNoSideIsCreditedWithTheTestSplit(t *testing.T) {
	// With one query an article, a tuning can only know a query by having seen it.
	var once []M
	for n := range 150 {
		once = append(once, M{"anchor": word(7, n) + " gadget", "positive": textOf(n % articles)})
	}
	s := openShop(t).add(once...)
	plain := s.evaluate(M{"datasetId": s.DatasetID})
	s.Post(s.tuningPath(s.tune())+"/activate", M{"force": true}).Want(200)
	held := inSplit(pairs.Test, once)
	s.Post(s.Path+"/search", M{"query": held[0]["anchor"]}).Has(M{"results.0.text": held[0]["positive"]})

	var judgments []M
	for n := range once {
		judgments = append(judgments, M{"query": strings.ToUpper(word(7, n)) + " gadget?", "documentId": idOf(n % articles)})
	}
	for _, judged := range []*testbed.Reply{s.evaluate(M{"datasetId": s.DatasetID}), s.evaluate(M{"judgments": judgments}), s.tune()} {
		if limit := number(plain, "baseline") + 0.15; number(judged, "baseline") > limit || number(judged, "candidate") > limit {
			t.Errorf("without a tuning the score is %v, and with one %s", plain.At("baseline"), judged.Body)
		}
	}
}

func TestAVerdictLapsesWithItsBaseline(t *testing.T) {
	s := openShop(t).add(reviewed(rightly)...)
	tuning := s.tune()
	s.Publish([]M{{"id": "news", "text": "The shop has moved."}})
	s.Get(s.tuningPath(tuning)).Has(M{"lapsed": true})
	s.activate(tuning).Want(409, "TUNING_NOT_PROVEN").Has(M{"lapsed": true})

	again := s.evaluate(M{"datasetId": s.DatasetID, "tuningId": tuning.At("id")}).Has(M{"verdict": "improved", "tries": 2, "confidence": 0.975})
	if number(again, "interval.0") >= number(tuning, "interval.0") {
		t.Errorf("the second try's interval is %v, and the first's %v", again.At("interval"), tuning.At("interval"))
	}
	s.activate(tuning).Want(200)
	s.evaluate(M{"datasetId": s.DatasetID, "tuningId": nil}).Has(M{"verdict": "no_gain", "baseline": again.At("candidate"), "candidate": again.At("baseline")})
}

func TestLabelsFollowTheirTextIntoLaterWorlds(t *testing.T) {
	s, tuning := tuned(t, 3, 4, 5)
	for _, article := range []int{3, 4} {
		s.Delete(s.Path + "/documents?id=" + idOf(article)).Want(204)
	}
	s.Publish([]M{{"id": "renamed", "text": textOf(3)}, {"id": idOf(5), "text": strings.Replace(textOf(5), "box", "bag", 1)}})
	s.ask(3).Has(M{"results.0.documentId": "renamed", "degradations": []string{}})
	testbed.Until(t, "the tuning to meet the World", func() bool { return s.Get(s.tuningPath(tuning)).Int("labels.unmatched") > 0 })
	s.ask(5).Has(M{"results.0.documentId": idOf(5)})
	labels := s.Get(s.tuningPath(tuning)).Has(M{"labels.unmatched": len(askings)})
	s.Get(s.DatasetPath() + "/examples/" + labels.String("labels.unmatchedPairIds.0")).Has(M{"positive": textOf(4)})

	s.Activate(1)
	s.ask(4).Has(M{"results.0.documentId": idOf(4)})
	s.ask(5).Has(M{"results.0.documentId": idOf(5)})
}

func TestAnotherEmbedderNeverMeetsTheOldVectors(t *testing.T) {
	s, _ := tuned(t, 9, 10, 11)
	byMeaning := func() *testbed.Reply {
		return s.Post(s.Path+"/search", M{"query": "broken " + nickname(9) + " gadget", "sources": []string{"dense"}, "rerank": false})
	}
	s.bed.StopWorker()
	s.bed.DB.Exec(`UPDATE tunings SET embedder = 'another', settings = settings || '{"words": 0, "lead": 8}'`)
	s.bed.DB.Exec(`UPDATE collections SET tuning_revision = tuning_revision + 1`)
	if found := byMeaning(); found.String("results.0.documentId") == idOf(9) || !strings.HasPrefix(found.String("degradations.0"), "tuning partly skipped") {
		t.Fatalf("with another model's vectors the answer is %s", found.Body)
	}

	s.bed.StartWorker()
	s.service.Swap("other weights")
	s.Post(s.ProjectPath()+"/models/default/revisions", M{"backend": "default"}).Want(201)
	testbed.Until(t, "the new model to be noticed", func() bool {
		s.Patch(s.Path, M{"modelRevision": 2})
		s.Settled()
		found := byMeaning()
		return found.String("results.0.documentId") == idOf(9) && found.Int("model.revision") == 2 && found.At("degradations.0") == nil
	})
}

func TestWithdrawnPairsStopShapingResultsAtOnce(t *testing.T) {
	s, tuning := tuned(t, 11, 12, 13, 20)
	replica := s.On(s.bed.Replica())
	forgotten := func(article int) {
		t.Helper()
		for _, client := range []*testbed.Client{s.Client, replica} {
			if s.askOn(client, article).String("results.0.documentId") == idOf(article) {
				t.Errorf("article %d is still known by its nickname", article)
			}
		}
	}
	s.askOn(replica, 11).Has(M{"results.0.documentId": idOf(11)})
	for article, withdraw := range map[int]func(path string){
		11: func(path string) { s.Delete(path).Want(204) },
		12: func(path string) { s.Patch(path, M{"expected_revision": 1, "positive": textOf(0)}).Want(200) },
	} {
		listed := s.Get(s.DatasetPath() + "/examples?q=" + url.QueryEscape(nickname(article)))
		for i := range askings {
			withdraw(s.DatasetPath() + "/examples/" + listed.String(fmt.Sprintf("data.%d.id", i)))
		}
		forgotten(article)
	}

	s.askOn(replica, 13).Has(M{"results.0.documentId": idOf(13)})
	s.Finish(s.DatasetPath()+"/erasures", M{"containing": word(5, 13), "include_pairs": true}).Has(M{"erased_pairs": len(askings)})
	s.Get(s.tuningPath(tuning)).Lacks(word(5, 13)).Has(M{"active": true, "labels.pairs": len(askings)})
	forgotten(13)
	s.askOn(replica, 20).Has(M{"results.0.documentId": idOf(20)})

	s.Delete(s.DatasetPath()).Want(204)
	s.askOn(replica, 20).Has(M{"tuningId": nil})
	forgotten(20)
	if left := s.count("tuning_labels") + s.count("evaluation_queries") + s.count("evaluations"); left != 0 {
		t.Errorf("%d rows outlive their dataset", left)
	}
}

func TestAnErasedDocumentIsNotBroughtBackByItsLabels(t *testing.T) {
	s, _ := tuned(t, 8)
	s.evaluate(M{"judgments": []M{{"query": "box", "documentId": idOf(8)}}})
	s.Post(s.Path+"/erasures", M{"documentIds": []string{idOf(8)}}).Want(202).Has(M{"erased.judgedQueries": 1})
	s.Post(s.Path+"/search", M{"query": queryOf(8, 0), "limit": 100}).Want(200).Lacks(idOf(8))
	s.Delete(s.Path).Want(204)
	if left := s.count("tuning_labels") + s.count("evaluations"); left != 0 {
		t.Errorf("%d rows outlive their collection", left)
	}
}

func TestATuningThatCannotBeReadIsADegradation(t *testing.T) {
	s, _ := tuned(t, 1)
	s.bed.DB.Exec(`UPDATE tunings SET settings = '[]'`)
	s.askOn(s.On(s.bed.Replica()), 1).Has(M{"degradations": []string{"tuning skipped: it cannot be loaded"}})
}

func TestAModelOutageDelaysAVerdictAndDoesNotChangeIt(t *testing.T) {
	s := openShop(t).add(reviewed(rightly)...)
	s.service.SetFault(inferencetest.Fault{After: 60, Times: 1, Status: http.StatusBadRequest})
	s.tune().Has(M{"verdict": "improved", "degradations": []string{}})
}

func TestRefusals(t *testing.T) {
	s := openShop(t)
	s.bed.StopWorker()
	request, stranger := M{"datasetId": s.DatasetID}, s.bed.Account()
	waiting := s.Post(s.Path+"/tunings", request).Want(202).Has(M{"status": "queued"})
	s.Post(s.tuningPath(waiting)+"/activate", M{"force": true}).Want(409, "TUNING_NOT_READY")
	s.Post(s.tuningPath(waiting)+"/inbox", request).Want(409, "RESULTS_GONE")
	s.Post(s.Path+"/evaluations", M{"datasetId": s.DatasetID, "tuningId": waiting.At("id")}).Want(409, "TUNING_NOT_READY")
	s.Post(s.Path+"/tunings", M{}).Want(400).Has(M{"field": "datasetId"})
	s.Post(s.Path+"/tunings", M{"datasetId": stranger.DatasetID}).Want(404)
	s.Post(s.Client.Collection().Path+"/tunings", request).Want(409, "WORLD_NOT_ACTIVATED")
	s.Get(s.Client.Collection().Path+"/tunings/"+waiting.String("id")).Want(404, "TUNING_NOT_FOUND")
	stranger.Get(s.tuningPath(waiting)).Want(404, "COLLECTION_NOT_FOUND")
	s.WithScopes("collections:read").Get(s.tuningPath(waiting)).Want(403, "SCOPE_REQUIRED")
	s.WithScopes("collections:compile").Post(s.Path+"/tunings", request).Want(403)

	for n := range 15 {
		s.Post(s.Path+"/evaluations", M{"judgments": []M{{"query": word(8, n), "documentId": "a"}}}).Want(202)
	}
	s.Post(s.Path+"/evaluations", request).Want(429, "TOO_MANY_EVALUATIONS")
	first := s.Get(s.Path + "/evaluations?limit=10").Has(M{"totalCount": 15})
	last := s.Get(s.Path + "/evaluations?limit=10&cursor=" + first.String("nextCursor")).Has(M{"nextCursor": nil, "data.5": nil}).Lacks(first.String("data.9.id"))
	s.Delete(s.Path + "/evaluations/" + last.String("data.4.id")).Want(204)
	s.Post(s.Path+"/evaluations", request).Want(202)
}
