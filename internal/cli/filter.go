package cli

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
)

var (
	filterTerm = regexp.MustCompile(`(?s)^([^<>=]+)(>=|<=|>|<|=)(.*)$`)
	boundNames = map[string]string{">=": "gte", ">": "gt", "<=": "lte", "<": "lt"}
)

func parseFilter(terms []string) (map[string]any, error) {
	filter := map[string]any{}
	for _, term := range terms {
		parts := filterTerm.FindStringSubmatch(term)
		if parts == nil {
			return nil, usage("a filter looks like team=billing or 'year>=2024'")
		}
		key, text := strings.TrimSpace(parts[1]), strings.TrimSpace(parts[3])
		var typed any
		_ = json.Unmarshal([]byte(text), &typed)
		switch typed.(type) {
		case float64, bool, string:
		default:
			typed = text
		}
		values, isList := filter[key].([]any)
		bounds, isRange := filter[key].(map[string]any)
		switch bound, ranged := boundNames[parts[2]]; {
		case ranged && isList, !ranged && isRange:
			return nil, usage("filter %s by values or by a range, not both", key)
		case ranged && isRange:
			bounds[bound] = typed
		case ranged:
			filter[key] = map[string]any{bound: typed}
		default:
			// A shell cannot say whether 2024 is a number or a text, so both match.
			if _, isText := typed.(string); !isText {
				values = append(values, text)
			}
			filter[key] = append(values, typed)
		}
	}
	return filter, nil
}
