package wire_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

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

func TestACursorServesOnlyItsOwnList(t *testing.T) {
	cursors := wire.CursorsFor("events", 1, "ab", "c")
	cursor := *cursors.At(7, -2)
	if position, err := cursors.Read(cursor, 2); err != nil || !slices.Equal(position, []int64{7, -2}) {
		t.Errorf("got %v, %v", position, err)
	}
	for _, other := range []wire.Cursors{wire.CursorsFor("events", 2, "ab", "c"), wire.CursorsFor("events", 1, "a", "bc")} {
		if _, err := other.Read(cursor, 2); !errors.Is(err, wire.ErrCursor) {
			t.Errorf("%v took it: %v", other, err)
		}
	}
	for i := range cursor {
		if _, err := cursors.Read(cursor[:i]+cursor[i+1:], 2); !errors.Is(err, wire.ErrCursor) {
			t.Errorf("it was taken without character %d: %v", i, err)
		}
	}
}

func TestAMalformedBodyIsNoRefusedField(t *testing.T) {
	if errors.Is(wire.Decode([]byte(`{`), new(sample)), fault.ErrInvalid) || errors.Is(wire.Decode([]byte(`[]`), new(sample)), wire.ErrMalformed) {
		t.Error("one matches the other")
	}
}

// A Field reads strings by itself, and must agree with the library.
func FuzzFieldText(f *testing.F) {
	for _, inside := range []string{
		``, `plain é`, `\"\\\/\b\f\n\r\t`, `a\u00e9\u20AC\uffffb`, `\ud83d\ude00\uD83D\uDE00x`, `\\u0041\\\\`, `\u0000`, `\ud83d`, `\ude00\ud83d`, `\ud83d\n`, `\x`, `\u12`,
	} {
		f.Add(inside)
	}
	f.Fuzz(func(t *testing.T, inside string) {
		var want string
		var got wire.Field[string]
		body := []byte(`"` + inside + `"`)
		valid := json.Unmarshal(body, &want) == nil && !strings.Contains(want, "\x00")
		if err := wire.Decode(body, &got); (err == nil) != valid || valid && got != wire.Some(want) {
			t.Fatalf("%s: want %q, got %+v, %v", body, want, got, err)
		}
	})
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
