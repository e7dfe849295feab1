package conformance

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

//go:embed cases.json
var casesJSON []byte

const collection = "/api/v1/collections/docs"

type object = map[string]any

type scenario struct {
	Name  string
	Only  []string // languages; all if empty
	Steps []step
}

type step struct {
	Do   string
	Args object
	Want json.RawMessage

	// These shape the event of a call that reports. Its other fields are made up.
	Event        object
	Results      int
	Text         string
	TextTimes    int  `json:"text_times"`
	Times        int  // calls, each with a new event
	UntilRefused bool `json:"until_refused"`

	Until    object // the reporter's counts come to hold this
	Exit     bool   // the driver's input ends, with its reporter left open
	Limits   object // the operator changes the dataset's
	Activate bool   // the draft of the collection "docs" becomes searchable
	Stored   *int   // events in the dataset

	Proxy    []string // what befalls the next requests, one each
	Always   bool     // the last of those befalls all later ones too
	Release  bool     // a request that hangs goes on
	Requests *traffic
}

// A driver makes calls to one client.
type driver interface {
	call(command object) any
	exit()
}

var drivers = map[string]func(*testing.T) driver{"go": newGoDriver}

func TestCases(t *testing.T) {
	bed := testbed.Start(t)
	for language, start := range drivers {
		for i, c := range readCases(t, 0) {
			if len(c.Only) > 0 && !slices.Contains(c.Only, language) {
				continue
			}
			t.Run(language+"/"+c.Name, func(t *testing.T) {
				t.Parallel()
				p := &player{t: t, operator: bed.Operator.In(t), owner: bed.Account().In(t), proxy: newProxy(t, bed.URL), driver: start(t)}
				p.play(readCases(t, p.owner.DatasetID)[i].Steps)
			})
		}
	}
}

func readCases(t *testing.T, datasetID int64) (cases []scenario) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(casesJSON, []byte(`"$dataset"`), strconv.AppendInt(nil, datasetID, 10))))
	decoder.DisallowUnknownFields()
	stores.Must(t, decoder.Decode(&cases))
	return cases
}

// A player takes one client through one case, in an account of its own.
type player struct {
	t               *testing.T
	operator, owner *testbed.Client
	proxy           *proxy
	driver          driver
	made, reported  int // events made up, and those given to the reporter
}

func (p *player) play(steps []step) {
	p.driver.call(object{
		"do": "connect", "url": p.proxy.url, "api_key": p.owner.APIKey,
		"owner": p.owner.Account, "project": p.owner.Project, "dataset_id": p.owner.DatasetID,
	})
	settings := p.owner.DatasetPath() + "/retrieval-settings"
	for i, s := range steps {
		p.t.Logf("step %d %s", i+1, s.Do)
		switch {
		case s.UntilRefused:
			testbed.Until(p.t, "an event is turned away", func() bool { return p.do(s) == false })
		case s.Do != "":
			for range max(s.Times, 1) {
				p.do(s)
			}
		case s.Until != nil:
			testbed.Until(p.t, fmt.Sprint("the counts are ", s.Until), func() bool { return holds(p.do(step{Do: "stats"}), s.Until) })
		case s.Exit:
			p.driver.exit()
		case s.Limits != nil:
			s.Limits["expected_revision"] = p.owner.Get(settings).Int("revision")
			p.operator.Patch(settings, s.Limits).Want(http.StatusOK)
		case s.Activate:
			activate(p.t, p.owner)
		case s.Stored != nil:
			p.owner.Get(settings).Has(object{"workflow.retained_events": *s.Stored})
		case s.Proxy != nil:
			p.proxy.plan(s.Proxy, s.Always)
		case s.Release:
			p.proxy.release()
		default:
			p.proxy.check(*s.Requests)
		}
	}
}

func activate(t *testing.T, owner *testbed.Client) {
	world := collection + "/worlds/" + owner.Post(collection+"/worlds", object{}).Want(http.StatusCreated).String("version")
	owner.Post(world+"/activate", object{}).Want(http.StatusAccepted)
	testbed.Until(t, "the index is compiled", func() bool { return owner.Get(collection).String("retrievalIndex.status") == "compiled" })
}

func (p *player) do(s step) any {
	command := object{"do": s.Do}
	switch s.Do {
	case "open":
		command["interval_ms"] = 3_600_000 // so that only close sends
	case "close":
		command["timeout_ms"] = 60_000
	case "report":
		p.reported++
		fallthrough
	case "report_now", "report_in_child":
		command["event"] = p.event(s)
	}
	maps.Copy(command, s.Args)
	got := p.driver.call(command)
	if s.Want == nil {
		if fields, _ := got.(object); fields["error"] != nil {
			p.t.Fatalf("failed: %v", got)
		}
	} else if !holds(got, convert[any](p.t, s.Want)) {
		p.t.Fatalf("want %s, got %.2000s", s.Want, fmt.Sprint(got))
	}
	if s.Do == "stats" || s.Do == "close" {
		p.checkAccounts(got)
	}
	return got
}

func (p *player) checkAccounts(got any) {
	stats := convert[struct {
		Queued, Sent int
		Dropped      map[string]int
	}](p.t, got)
	total := stats.Queued + stats.Sent
	for _, count := range stats.Dropped {
		total += count
	}
	if total != p.reported {
		p.t.Fatalf("%d events were reported, but the counts are %v", p.reported, got)
	}
}

func (p *player) event(s step) object {
	p.made++
	results := make([]object, max(s.Results, 1))
	for i := range results {
		results[i] = object{"text": strings.Repeat(cmp.Or(s.Text, fmt.Sprint("passage ", i)), max(s.TextTimes, 1))}
	}
	event := object{"model": p.owner.Model, "query": fmt.Sprint("query ", p.made), "results": results}
	maps.Copy(event, s.Event)
	return event
}

// holds compares JSON values. An object may have more than is wanted, and null
// stands for an absent member too. {"length": n} fits a list, and
// {"between": [low, high]} a number.
func holds(got, want any) bool {
	switch want := want.(type) {
	case object:
		switch got := got.(type) {
		case []any:
			return want["length"] == float64(len(got))
		case float64:
			bounds, _ := want["between"].([]any)
			return len(bounds) == 2 && bounds[0].(float64) <= got && got <= bounds[1].(float64)
		case object:
			for name, value := range want {
				if !holds(got[name], value) {
					return false
				}
			}
			return true
		}
		return false
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(got, want, holds)
	}
	return got == want
}

// convert takes a value through JSON.
func convert[T any](t *testing.T, value any) (out T) {
	encoded, err := json.Marshal(value)
	stores.Must(t, err)
	stores.Must(t, json.Unmarshal(encoded, &out))
	return out
}
