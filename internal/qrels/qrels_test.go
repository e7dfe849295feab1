package qrels_test

import (
	"fmt"
	"strings"
	"testing"

	"rankloop/internal/qrels"
)

func TestJudgmentsAsPeopleHaveThem(t *testing.T) {
	for name, file := range map[string]string{
		"TREC":                    "51 0 d1 2\n51 0 d2 0\n52 0 d3 -1\n",
		"TREC from Windows":       "\uFEFF51  Q0  d1  2 \r\n\r\n51\t0\td2\t0\r\n52 1.5 d3 -1",
		"TREC with a comment":     "# round 1\n51 0 d1 2\n51 0 d2 0\n52 0 d3 -1\n",
		"BEIR":                    "query-id\tcorpus-id\tscore\n51\td1\t2\n51\td2\t0\n52\td3\t-1\n",
		"BEIR without a header":   "51\td1\t2\n51\td2\t0\n52\td3\t-1\n",
		"commas without a header": "51,d1,2\n51,d2,0\n52,d3,-1\n",
		"a spreadsheet's":         "Judgments of 2026\n\nGrade;Doc ID;QID\n2,0;d1;51\n0;d2;51\n;;\n-1;d3;52\n",
		"JSON Lines":              `{"query_id":51,"doc_id":"d1","relevance":2}` + "\n" + `{"query_id":51,"doc_id":"d2","relevance":0}` + "\n" + `{"query_id":52,"doc_id":"d3","relevance":-1}`,
	} {
		judgments, err := qrels.ReadJudgments(file)
		var got []string
		for _, j := range judgments {
			got = append(got, fmt.Sprintf("%s %s %d", j.QueryID, j.DocumentID, j.Grade))
		}
		if strings.Join(got, ", ") != "51 d1 2, 51 d2 0, 52 d3 -1" || err != nil {
			t.Errorf("%s gives %q, %v", name, got, err)
		}
	}
}

func TestQueriesAsPeopleHaveThem(t *testing.T) {
	for name, file := range map[string]string{
		"classic topics": "<top>\n<head> Tipster\n<num> Number: 051\n<title> Topic: R&D   subsidies\n\n<desc> Description:\nMore.\n</top>\n" +
			"<TOP>\r\n<NUM>52</NUM>\r\n<TITLE>\r\nSouth African\r\nsanctions</TITLE></TOP>",
		"XML topics": `<?xml version="1.0"?><topics><topic number="51" type="x"><query>R&amp;D subsidies</query><question>Why?</question></topic>` +
			`<topic number='52'><query>South African sanctions</query></topic></topics>`,
		"BEIR":       `{"_id":"51","text":"R&D subsidies","metadata":{}}` + "\n" + `{"_id":"52","text":"South African sanctions"}`,
		"tabs":       "51\tR&D subsidies\n52\tSouth African sanctions\n",
		"quoted":     "\"51\"\t\"R&D subsidies\"\n52;South African sanctions\n",
		"colons":     "51:R&D subsidies\n52: South African sanctions\n",
		"a CSV file": "id,query\n51,R&D subsidies\n52,\"South African sanctions\"\n",
	} {
		queries, err := qrels.ReadQueries(file)
		first, _ := queries.Text("51")
		if second, _ := queries.Text("52"); first != "R&D subsidies" || second != "South African sanctions" || len(queries) != 2 || err != nil {
			t.Errorf("%s gives %q, %v", name, queries, err)
		}
	}
}

func TestAFaultNamesItsLineAndQuotesNothing(t *testing.T) {
	check := func(file, want string, err error) {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v, not %q", file, err, want)
		}
	}
	for file, want := range map[string]string{
		"1 0 a 1\n1 0 secret\n":                     "line 2",
		"1 Q0 secret 1 13.5 run\n":                  "expected a query id",
		"1 0 a 1\n\n1 0 secret 0.5\n":               "line 3: the grade",
		"query-id\tcorpus-id\tscore\nsecret\t\t1\n": "line 2",
		"1 0 a 1\n1 0 secr\xe9t 1\n":                "line 2: the text is not UTF-8",
	} {
		_, err := qrels.ReadJudgments(file)
		check(file, want, err)
	}
	for file, want := range map[string]string{
		"1\tone\n1\tsecret\n": "line 2: an earlier query",
		"<top><num>1<title>one</top>\n<top><num>2<desc>secret</top>": "line 2: the topic lacks",
	} {
		_, err := qrels.ReadQueries(file)
		check(file, want, err)
	}
}
