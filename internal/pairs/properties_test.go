package pairs_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"rankloop/internal/pairs"
	"rankloop/internal/testbed"
	"rankloop/internal/wire"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func spell(random *rand.Rand, most int, pieces ...string) (text string) {
	for range 1 + random.IntN(most) {
		text += pick(random, pieces...)
	}
	return text
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// walk follows the list to its end, and checks the total on each page.
func walk(t *testing.T, d *testbed.Dataset, filters string) (all []pairs.Pair) {
	t.Helper()
	for cursor := ""; ; {
		var page wire.Page[pairs.Pair]
		d.Get(d.Path + "/examples?limit=9&" + filters + "&cursor=" + cursor).Want(200).Into(&page)
		if all = append(all, page.Data...); page.NextCursor == nil {
			if page.TotalCount != int64(len(all)) {
				t.Errorf("%s: total_count is %d of %d pairs", filters, page.TotalCount, len(all))
			}
			return all
		}
		cursor = *page.NextCursor
	}
}

// rules is the label rules' plain twin. It holds each pair's negative, by its query and positive.
type rules map[[2]string]string

func (r rules) add(anchor, positive, negative string) bool {
	pair, negative := [2]string{strings.ToLower(squeeze(anchor)), squeeze(positive)}, squeeze(negative)
	if negative == pair[1] || (negative != "" && r[pair] != "" && r[pair] != negative) {
		return false
	}
	for other, itsNegative := range r {
		if other[0] == pair[0] && (other[1] == negative || itsNegative == pair[1]) {
			return false
		}
	}
	r[pair] = max(r[pair], negative)
	return true
}

func rulesOf(all []pairs.Pair, exceptID int64) rules {
	r := rules{}
	for _, pair := range all {
		if pair.ID != exceptID {
			r.add(pair.Anchor, pair.Positive, pair.NegativeText())
		}
	}
	return r
}

func TestEveryWriteKeepsToTheLabelRules(t *testing.T) {
	t.Parallel()
	d, random := testbed.Start(t).Dataset(), rand.New(rand.NewPCG(5, 5))
	draw := func() (anchor, positive, negative string) {
		passage := func() string { return fmt.Sprint(pick(random, "text ", " text  "), random.IntN(5)) }
		return fmt.Sprint(pick(random, "query ", "QUERY  "), random.IntN(3)), passage(), pick(random, "", passage())
	}
	var stored []pairs.Pair
	for turn := range 120 {
		want, allowed := rulesOf(stored, 0), true
		anchor, positive, negative := draw()
		body := M{"anchor": anchor, "positive": positive, "negative": map[bool]any{true: negative}[negative != ""]}
		var reply *testbed.Reply
		switch action := random.IntN(5); {
		case action == 0 && len(stored) > 0:
			pair := pick(random, stored...)
			reply, want = d.Delete(fmt.Sprint(d.Path, "/examples/", pair.ID)), rulesOf(stored, pair.ID)
		case action == 1 && len(stored) > 0:
			pair := pick(random, stored...)
			reply, want = d.Patch(fmt.Sprint(d.Path, "/examples/", pair.ID), testbed.With(body, M{"expected_revision": pair.Revision})), rulesOf(stored, pair.ID)
			allowed = want.add(anchor, positive, negative) && len(want) == len(stored)
		case action == 2:
			file := "anchor,positive,negative\n"
			for range 3 {
				anchor, positive, negative := draw()
				file, allowed = file+anchor+","+positive+","+negative+"\n", allowed && want.add(anchor, positive, negative)
			}
			reply = importing(d, "text/csv", file)
		default:
			reply, allowed = d.Post(d.Path+"/examples", body), want.add(anchor, positive, negative)
		}
		if !allowed {
			reply.Want(409)
			want = rulesOf(stored, 0)
		}
		if stored = walk(t, d, ""); allowed != (reply.Status < 300) || len(stored) != len(want) || !maps.Equal(rulesOf(stored, 0), want) {
			t.Fatalf("turn %d answered %d %s, and left %v in place of %v", turn, reply.Status, reply.Body, stored, want)
		}
	}
}

func TestTheFilterAgreesWithPlainMatching(t *testing.T) {
	t.Parallel()
	d, random := testbed.Start(t).Dataset(), rand.New(rand.NewPCG(9, 9))
	pieces := []string{"a", "A", "é", "É", "e\u0301", "E\u0301", "ж", "Ж", "密", "%", "_", `\`, ".", "[", "?"}
	for i := range 30 {
		d.Post(d.Path+"/examples", M{
			"anchor": fmt.Sprint(i, spell(random, 3, pieces...)), "positive": spell(random, 4, pieces...), "negative": "0" + spell(random, 3, pieces...),
			"tags": []string{pick(random, "x", "y")},
		}).Want(201)
	}
	all := walk(t, d, "")
	for range 40 {
		q, tag := spell(random, 2, pieces...), pick(random, "", "x")
		want := slices.DeleteFunc(slices.Clone(all), func(pair pairs.Pair) bool {
			texts := strings.ToLower(pair.Anchor + "\n" + pair.Positive + "\n" + pair.NegativeText())
			return !strings.Contains(texts, strings.ToLower(norm.NFC.String(q))) || (tag != "" && pair.Tags[0] != tag)
		})
		if got := walk(t, d, "tag="+tag+"&q="+url.QueryEscape(q)); !slices.EqualFunc(got, want, func(a, b pairs.Pair) bool { return a.ID == b.ID }) {
			t.Errorf("%q with tag %q finds %d pairs of %d", q, tag, len(got), len(want))
		}
	}
	d.Post(d.Path+"/examples", M{"anchor": "İşlem", "positive": "İptal"}).Want(201)
	d.Get(d.Path + "/examples?q=" + url.QueryEscape("İPTAL")).Want(200).Has(M{"total_count": 1})
}

func TestAPhraseAgreesWithPlainMatching(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pieces := []string{"a", "B", "abababab", "ss", "ß", "É", "e\u0301", "\u0301", " ", "\n ", "\u00a0", "."}
	plain := func(text string) string {
		return squeeze("|" + norm.NFC.String(cases.Fold().String(norm.NFC.String(text))) + "|")
	}
	for range 5000 {
		phrase, text := spell(random, 3, pieces...), spell(random, 8, pieces...)
		if strings.TrimSpace(phrase) == "" {
			continue
		}
		want := strings.Contains(plain(" "+text+" "), strings.Trim(plain(phrase), "|"))
		if got := pairs.NewPhrase(phrase).In("", text); got != want {
			t.Fatalf("%+q in %+q: %v", phrase, text, got)
		}
	}
}

func TestAnExportImportsAsItWas(t *testing.T) {
	t.Parallel()
	bed, random := testbed.Start(t), rand.New(rand.NewPCG(4, 4))
	text := func(letter string) string {
		pieces := []string{"=", "-", "'", `"`, ",", ";", "\t", "\n", "\r\n", "\r", " ", "é", `\`, "[", "\ufeff", "\u2028"}
		return spell(random, 3, pieces...) + letter + spell(random, 3, pieces...)
	}
	first := bed.Dataset()
	for i := range 40 {
		first.Post(first.Path+"/examples", M{
			"anchor": text(fmt.Sprint(i)), "positive": text("p"), "negative": pick[any](random, nil, text("n")), "tags": []string{text("t"), "plain"}[random.IntN(3):],
		}).Want(201)
	}
	for format, mediaType := range map[string]string{"csv": "text/csv", "jsonl": "application/x-ndjson"} {
		second, file := bed.Dataset(), exported(first, "format="+format)
		importing(second, mediaType, file).Want(200).Has(M{"created": 40})
		importing(first, mediaType, file).Want(200).Has(M{"created": 0, "reused": 40})
		if exported(second, "format="+format) != file || exported(second, "") != exported(first, "") {
			t.Errorf("the pairs changed on their way through %s", format)
		}
	}
}
