package wire_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"rankloop/internal/fault"
	"rankloop/internal/wire"
)

type sample struct {
	Name  wire.Field[string] `json:"name"`
	Items []struct {
		Rank int `json:"rank"`
	} `json:"items"`
	Extra map[string]any `json:"extra"`
}

func TestDecodeNamesTheFieldAndQuotesNothing(t *testing.T) {
	for body, want := range map[string]string{
		`{"items":[{"rank":1.0},{"rank":2e0}],"unknown":"\u0000"}`: "",
		`{"name":"a\\u0000"}`:                      "",
		`{"items":[{"rank":1},{"rank":"secret"}]}`: "items[1].rank",
		`{"items":[{"rank":1.5}]}`:                 "items[0].rank",
		`{"items":[{"rank":1e30}]}`:                "items[0].rank",
		`{"name":7}`:                               "name",
		`{"name":"secret\u0000"}`:                  "name",
		`{"extra":{"a":["secret\u0000"]}}`:         "extra.a[0]",
		`["secret"]`:                               "body",
		`{"name":7,secret}`:                        "malformed",
		`{"name":"secret \ud83d"}`:                 "malformed",
		`{"name":"secret","name":"secret"}`:        "malformed",
		"{\"name\":\"secret\xff\"}":                "malformed",
		`{} secret`:                                "malformed",
		strings.Repeat("[", 100_000):               "malformed",
	} {
		got, err := "", wire.Decode([]byte(body), new(sample))
		if refusal, ok := fault.As(err); ok && refusal.Problems != nil {
			got = refusal.Problems[0].Loc.Field()
		} else if errors.Is(err, wire.ErrMalformed) {
			got = "malformed"
		}
		if got != want || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%.60s: want %q, got %q (%v)", body, want, got, err)
		}
	}
}

func TestAFieldTellsNullFromAbsent(t *testing.T) {
	for body, want := range map[string]wire.Field[string]{`{}`: {}, `{"name":null}`: {Null: true}, `{"name":""}`: {Set: true}} {
		var got sample
		if err := wire.Decode([]byte(body), &got); err != nil || got.Name != want {
			t.Errorf("%s: got %+v, %v", body, got.Name, err)
		}
	}
}

func TestQuery(t *testing.T) {
	q := wire.ReadQuery("after=2026-09-17T14:02:11+02:00&limit=&view=history")
	after, limit, view := q.Time("after"), q.Int("limit", 25, 1, 100), q.Enum("view", "inbox", "history")
	if !after.Equal(time.Date(2026, 9, 17, 12, 2, 11, 0, time.UTC)) || limit != 25 || view != "history" || q.Err() != nil {
		t.Errorf("got %v, %d, %s, %v", after, limit, view, q.Err())
	}
	for _, raw := range []string{"q=%00", "q=%FF", "q=%zz", "limit=0", "limit=x", "after=0000-01-01T00:00:00Z", "all=maybe"} {
		q := wire.ReadQuery(raw)
		_, _, _, _ = q.String("q", 10), q.Int("limit", 25, 1, 100), q.Time("after"), q.Bool("all")
		if q.Err() == nil {
			t.Errorf("%s was taken", raw)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"name":"a\u0000","items":[{"rank":1.0}],"extra":{"a":[null,{"b":1}]}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var got sample
		err := wire.Decode(body, &got)
		if _, public := fault.As(err); err != nil && !public {
			t.Fatalf("a private error: %v", err)
		}
		if err == nil && strings.Contains(got.Name.Value+fmt.Sprint(got.Extra), "\x00") {
			t.Fatal("NUL got through")
		}
	})
}
