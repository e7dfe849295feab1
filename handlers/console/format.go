package console

import (
	"fmt"
	"html/template"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"rankloop/internal/pairs"
	"rankloop/models"
)

var english = message.NewPrinter(language.English)

var functions = template.FuncMap{
	// Numbers and times.
	"count": count, "plural": plural, "size": size, "mebibytes": mebibytes, "percent": percent, "ago": ago,
	// Users' text.
	"clip": clip, "marked": marked, "webLink": webLink, "json": jsonText, "commas": commas,
	// The domain.
	"working": working, "queryKey": pairs.QueryKey, "plot": newPlot, "words": words,
	// What templates lack.
	"deref": deref, "pass": pass, "join": strings.Join, "list": func(items ...string) []string { return items },
	"has": slices.Contains[[]string], "hasRank": slices.Contains[[]int], "hasID": slices.Contains[[]int64],
}

// deref lets a template compare or format what may be behind a pointer.
func deref(value any) any {
	if v := reflect.Indirect(reflect.ValueOf(value)); v.IsValid() {
		return v.Interface()
	}
	return nil
}

// pass gives a template several values, by names and values in turn.
func pass(named ...any) map[any]any {
	values := map[any]any{}
	for pair := range slices.Chunk(named, 2) {
		values[pair[0]] = pair[1]
	}
	return values
}

var capital = regexp.MustCompile(`[A-Z]`)

// words spells out a name of the API, in either of its styles.
func words(name string) string {
	return strings.ToLower(strings.ReplaceAll(capital.ReplaceAllString(name, "_$0"), "_", " "))
}

// working reports whether a job has yet to end.
func working(status string) bool { return status == models.JobQueued || status == models.JobRunning }

func count(n any) string { return english.Sprintf("%d", deref(n)) }

// plural counts a noun, which takes an s unless its plural is given too.
func plural(n any, forms ...string) string {
	if count(n) == "1" {
		return "1 " + forms[0]
	}
	return count(n) + " " + append(forms, forms[0]+"s")[1]
}

func size(bytes int64) string {
	amount, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for amount >= 1024 && len(units) > 1 {
		amount, units = amount/1024, units[1:]
	}
	return tenths(amount) + " " + units[0]
}

// mebibytes is exact, for a field that is sent back.
func mebibytes(bytes int64) string { return strconv.FormatFloat(float64(bytes)/(1<<20), 'f', -1, 64) }

func percent(share float64) string { return tenths(100*share) + "%" }

func tenths(n float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") }

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < -time.Minute || since >= 7*24*time.Hour:
		return t.UTC().Format("2 Jan 2006")
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%d min ago", since/time.Minute)
	case since < 24*time.Hour:
		return fmt.Sprintf("%d h ago", since/time.Hour)
	default:
		return plural(int(since/(24*time.Hour)), "day") + " ago"
	}
}

// clip keeps a list light when its texts are long.
func clip(characters int, text string) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return string([]rune(text)[:characters]) + "…"
}

// webLink is a user's address if it is http or https, and otherwise empty.
func webLink(address string) string {
	if u, err := url.Parse(address); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return ""
	}
	return address
}

type span struct {
	Text   string
	Marked bool
}

// marked cuts a text at its highlights, which are ascending byte ranges that may overlap.
func marked(text string, highlights [][2]int) (spans []span) {
	at := 0
	for _, h := range highlights {
		if start, end := max(h[0], at), min(h[1], len(text)); start < end {
			spans = append(spans, span{text[at:start], false}, span{text[start:end], true})
			at = end
		}
	}
	return append(spans, span{text[at:], false})
}

// jsonText carries a value through an attribute unchanged; HTML would rewrite its line ends.
func jsonText(value any) (string, error) {
	encoded, err := json.Marshal(value, json.OmitZeroStructFields(true))
	return string(encoded), err
}

// commas lists items in one field, as the reader of that name in forms.js takes them back.
// One that holds a comma, a quote or a control character is spelled as a JSON string.
func commas(items []string) (string, error) {
	spelled := slices.Clone(items)
	for i, item := range items {
		quoted, err := jsonText(item)
		if err != nil {
			return "", err
		}
		if strings.ContainsFunc(item, func(r rune) bool { return r == ',' || r == '"' || r < ' ' }) {
			spelled[i] = quoted
		}
	}
	return strings.Join(spelled, ", "), nil
}

// address is the page's own, from which its links are made.
type address struct{ *url.URL }

// Get is a query parameter.
func (a address) Get(name string) string { return a.Query().Get(name) }

// With is the query with some parameters set, by names and values in turn. An empty value removes one.
func (a address) With(named ...string) template.URL {
	query := a.Query()
	for pair := range slices.Chunk(named, 2) {
		query.Set(pair[0], pair[1])
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return template.URL("?" + query.Encode())
}
