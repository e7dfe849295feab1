package extract

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
	"github.com/pelletier/go-toml/v2"
)

// maxFrontMatterBytes bounds what the YAML and TOML parsers are given. Longer front matter is read as text.
const maxFrontMatterBytes = 16 << 10

var frontMatterFences = []struct {
	pattern   *regexp.Regexp
	unmarshal func([]byte, any) error
}{
	{regexp.MustCompile(`(?ms)\A\s*---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$`), unmarshalYAML},
	{regexp.MustCompile(`(?ms)\A\s*\+\+\+[ \t]*\r?\n(.*?)^\+\+\+[ \t]*\r?$`), toml.Unmarshal},
}

// maxAliases bounds what YAML expands to: aliases of aliases multiply, so that a few lines could fill any memory.
const maxAliases = 16

func unmarshalYAML(data []byte, fields any) error {
	aliases := slices.DeleteFunc(lexer.Tokenize(string(data)), func(t *token.Token) bool { return t.Type != token.AliasType })
	if len(aliases) > maxAliases {
		return errors.New("too many aliases")
	}
	return yaml.UnmarshalWithOptions(data, fields, yaml.AllowDuplicateMapKey())
}

type frontMatter struct {
	end      int // where the Markdown starts
	title    string
	metadata map[string]any
}

// readFrontMatter reads the YAML or TOML that opens a source. What does not parse as fields stays text, so that
// no words are lost.
func readFrontMatter(source []byte) frontMatter {
	body := bytes.TrimPrefix(source, []byte("\uFEFF"))
	front := frontMatter{end: len(source) - len(body)}
	for _, fence := range frontMatterFences {
		match := fence.pattern.FindSubmatch(body[:min(len(body), maxFrontMatterBytes)])
		var fields map[string]any
		if match == nil || fence.unmarshal(match[1], &fields) != nil || len(fields) == 0 {
			continue
		}
		front.end += len(match[0])
		front.metadata = make(map[string]any, len(fields))
		for key, value := range fields {
			if kept, ok := filterable(value); ok {
				front.metadata[storable(key)] = kept
			}
		}
		for _, key := range []string{"Title", "title"} {
			if title, ok := scalar(fields[key]); ok {
				if _, number := title.(float64); number {
					title = fields[key] // as a float64, 20260301 would print with an exponent
				}
				front.title = fmt.Sprint(title)
			}
		}
	}
	return front
}

// filterable keeps a scalar, or the scalars of a list.
func filterable(value any) (any, bool) {
	list, ok := value.([]any)
	if !ok {
		return scalar(value)
	}
	var kept []any
	for _, item := range list {
		if item, ok := scalar(item); ok {
			kept = append(kept, item)
		}
	}
	return kept, len(kept) > 0
}

// scalar gives a value the type that it would have in JSON. Dates become ISO 8601 text, which sorts by time.
func scalar(value any) (any, bool) {
	switch v := value.(type) {
	case string:
		return storable(v), true
	case bool:
		return v, true
	case float64:
		return v, !math.IsNaN(v) && !math.IsInf(v, 0)
	case int64, uint64:
		digits := fmt.Sprint(v)
		if number, err := strconv.ParseFloat(digits, 64); err == nil && math.Abs(number) < 1<<53 {
			return number, true
		}
		return digits, true // an id that float64 would round
	case time.Time:
		return v.Format(time.RFC3339), true
	case toml.LocalDate, toml.LocalDateTime, toml.LocalTime:
		return fmt.Sprint(v), true
	default:
		return nil, false
	}
}
