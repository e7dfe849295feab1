package learn_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/pairs"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

// The shop's users call each of its articles by a nickname that no document has, so only reviews can tell which they mean.
const articles = 30

var askings = []string{"where is", "how to fix", "price of", "return my", "manual for", "clean the"}

// word is one of many that differ in several letters, so that none is taken for a slip of another.
func word(kind uint64, n int) string {
	random, letters := rand.New(rand.NewPCG(kind, uint64(n))), make([]byte, 9)
	for i := range letters {
		letters[i] = "bcdfghkmpqrtvwxz"[random.IntN(16)]
	}
	return string(letters)
}

func idOf(article int) string { return fmt.Sprintf("article-%02d", article) }

func textOf(article int) string {
	return fmt.Sprintf("The %s gadget is made of %s, weighs %s and comes with a spare %s in its box.", word(1, article), word(2, article), word(3, article), word(4, article))
}

func nickname(article int) string { return word(5, article) + " " + word(6, article) }

func queryOf(article, asking int) string {
	return askings[asking] + " " + nickname(article) + " gadget"
}

func documents() []M {
	texts := map[string]string{}
	for article := range articles {
		texts[idOf(article)] = textOf(article)
	}
	return testbed.Documents(texts)
}

// reviewed has a pair for each way of asking for each article, whose positive is that of the article that answer names.
func reviewed(answer func(article int) int) (all []M) {
	for article := range articles {
		for asking := range askings {
			all = append(all, M{"anchor": queryOf(article, asking), "positive": textOf(answer(article))})
		}
	}
	return all
}

func rightly(article int) int { return article }

func inSplit(split pairs.Split, all []M) (kept []M) {
	for _, pair := range all {
		if pairs.SplitOf(fmt.Sprint(pair["anchor"])) == split {
			kept = append(kept, pair)
		}
	}
	return kept
}

type shop struct {
	*testbed.Collection
	t       *testing.T
	bed     *testbed.Bed
	service *inferencetest.Server
	// asking starts the queries of ask.
	asking string
}

func openShop(t *testing.T) *shop {
	t.Parallel()
	service := inferencetest.NewServer()
	t.Cleanup(service.Close)
	bed := testbed.Start(t, config.Environment{
		"RANKLOOP_EMBEDDER": service.URL, "RANKLOOP_EMBEDDER_MODEL": "test", "RANKLOOP_RERANKER": service.URL, "RANKLOOP_RERANKER_MODEL": "test",
	})
	return &shop{bed.Account().Publish(documents()), t, bed, service, "my"}
}

func (s *shop) add(all ...M) *shop {
	var file strings.Builder
	for _, pair := range all {
		stores.Must(s.t, json.MarshalWrite(&file, pair))
		file.WriteByte('\n')
	}
	s.Post(s.DatasetPath()+"/examples/import", file.String(), "Content-Type", "application/x-ndjson").Want(200)
	return s
}

func (s *shop) tune() *testbed.Reply { return s.Finish(s.Path+"/tunings", M{"datasetId": s.DatasetID}) }

func (s *shop) evaluate(request M) *testbed.Reply { return s.Finish(s.Path+"/evaluations", request) }

func (s *shop) tuningPath(tuning *testbed.Reply) string {
	return s.Path + "/tunings/" + tuning.String("id")
}

func (s *shop) activate(tuning *testbed.Reply) *testbed.Reply {
	return s.Post(s.tuningPath(tuning)+"/activate", M{})
}

// tuned is a shop that has learned the reviews of a few articles. They are too few to choose settings on, which keeps it quick,
// so it is asked in a review's very words.
func tuned(t *testing.T, learned ...int) (*shop, *testbed.Reply) {
	s, all := openShop(t), reviewed(rightly)
	var some []M
	for _, article := range learned {
		some = append(some, all[article*len(askings):][:len(askings)]...)
	}
	s.asking = askings[0]
	tuning := s.add(some...).tune()
	return s, s.Post(s.tuningPath(tuning)+"/activate", M{"force": true}).Want(200)
}

// ask searches for an article by its nickname.
func (s *shop) ask(article int) *testbed.Reply { return s.askOn(s.Client, article) }

func (s *shop) askOn(client *testbed.Client, article int) *testbed.Reply {
	return client.Post(s.Path+"/search", M{"query": s.asking + " " + nickname(article) + " gadget"}).Want(200)
}

// known counts the articles that their nickname finds first.
func (s *shop) known() (n int) {
	for article := range articles {
		if s.ask(article).String("results.0.text") == textOf(article) {
			n++
		}
	}
	return n
}

func number(r *testbed.Reply, path string) float64 {
	n, _ := r.At(path).(float64)
	return n
}

func (s *shop) count(table string) (n int64) {
	stores.Must(s.t, s.bed.DB.Table(table).Count(&n).Error)
	return n
}
