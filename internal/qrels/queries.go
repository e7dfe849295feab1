package qrels

import (
	"html"
	"regexp"
	"strings"

	"rankloop/internal/table"
)

// Queries holds each query's text by its id.
type Queries map[string]string

// Text finds a query. TREC's topics pad their numbers with zeros, and its qrels do not.
func (q Queries) Text(id string) (string, bool) {
	for _, spelling := range []string{id, "0" + id, "00" + id, strings.TrimLeft(id, "0")} {
		if text, ok := q[spelling]; ok {
			return text, true
		}
	}
	return "", false
}

var (
	queryColumns = []table.Column{
		{Name: "_id", Aliases: []string{"query-id", "qid", "topic-id", "number"}, Required: true},
		{Name: "text", Aliases: []string{"query", "title", "question"}, Required: true},
	}
	queryLine = []*regexp.Regexp{regexp.MustCompile(`^([^\t]+)\t+(.+)$`), regexp.MustCompile(`^(\S*?\d+)[:,; ]+(.+)$`)}

	// Classic topics are SGML whose fields are never closed, so no XML parser reads them.
	topicStart  = regexp.MustCompile(`(?i)<top(?:ic)?(?:\s[^>]*)?>`)
	topicNumber = regexp.MustCompile(`(?i)(?:<num>\s*(?:Number\s*:)?\s*|^<[^>]*\s(?:number|id)\s*=\s*["'])([^\s<"']+)`)
	topicText   = regexp.MustCompile(`(?i)<(?:title|query)>\s*(?:Topic\s*:)?([^<]*)`)
)

// ReadQueries reads TREC topics, BEIR's JSON Lines, a table with a header, or lines of an id and a text.
// Of a topic it takes the title. Its errors are *table.Error.
func ReadQueries(file string) (Queries, error) {
	text, err := decode(file)
	if err != nil {
		return nil, err
	}
	var rows []row
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		rows, err = readTopics(text)
	} else {
		rows, err = readRows(text, queryColumns, queryLine, "expected TREC topics, BEIR queries, or an id and a text with a tab between")
	}
	queries := make(Queries, len(rows))
	for _, r := range rows {
		id, query := r.cells[0], strings.Join(strings.Fields(r.cells[1]), " ")
		if earlier, repeated := queries[id]; repeated && earlier != query {
			return nil, &table.Error{Line: r.line, Cause: "an earlier query has the same id and another text"}
		}
		queries[id] = query
	}
	return queries, err
}

func readTopics(text string) (rows []row, err error) {
	starts := topicStart.FindAllStringIndex(text, -1)
	if starts == nil {
		return nil, &table.Error{Line: 1, Cause: "the file has no <top> or <topic>"}
	}
	line := 1 + strings.Count(text[:starts[0][0]], "\n")
	for i, start := range starts {
		topic := text[start[0]:]
		if i+1 < len(starts) {
			topic = text[start[0]:starts[i+1][0]]
		}
		number, query := topicNumber.FindStringSubmatch(topic), topicText.FindStringSubmatch(topic)
		if number == nil || query == nil || strings.TrimSpace(query[1]) == "" {
			return nil, &table.Error{Line: line, Cause: "the topic lacks a number, or a <title> or <query>"}
		}
		rows = append(rows, row{line, []string{number[1], html.UnescapeString(query[1])}})
		line += strings.Count(topic, "\n")
	}
	return rows, nil
}
