package learn

import (
	"fmt"
	"maps"
	"slices"

	"golang.org/x/text/unicode/norm"

	"rankloop/internal/corpus"
	"rankloop/internal/fault"
	"rankloop/internal/pairs"
	"rankloop/internal/qrels"
	"rankloop/internal/wire"
	"rankloop/models"
)

// Limits of uploaded judgments.
const (
	MaxUploadBytes     = 64 << 20
	maxUploadedQueries = 10_000
)

// Upload is judgments of documents: as a list, or as the text of a file of qrels and of one of their queries.
type Upload struct {
	Judgments []Judgment `json:"judgments"`
	Qrels     string     `json:"qrels"`
	Queries   string     `json:"queries"`
}

// Judgment grades a document for a query. Relevance is 1 unless set, and above 0 is relevant.
type Judgment struct {
	Query      string          `json:"query"`
	DocumentID string          `json:"documentId"`
	Relevance  wire.Field[int] `json:"relevance"`
}

func (u Upload) given() bool { return u.Judgments != nil || u.Qrels != "" || u.Queries != "" }

// read gives the queries that have a relevant document, in an order that does not depend on the upload's.
func (u Upload) read() ([]models.EvaluationQuery, error) {
	gathered, field := gathered{}, "judgments"
	var err error
	switch {
	case u.Judgments == nil:
		field, err = "qrels", gathered.addFiles(u.Qrels, u.Queries)
	case u.Qrels != "" || u.Queries != "":
		err = fault.Invalid(fault.Body("qrels"), "one_of", "Send either judgments, or qrels with queries.")
	default:
		err = gathered.addList(u.Judgments)
	}
	if err != nil {
		return nil, err
	}
	var queries []models.EvaluationQuery
	for _, key := range slices.Sorted(maps.Keys(gathered)) {
		if q := gathered[key]; slices.Max(slices.Collect(maps.Values(q.Grades))) > 0 {
			queries = append(queries, q)
		}
	}
	if len(queries) == 0 || len(queries) > maxUploadedQueries {
		return nil, fault.Invalid(fault.Body(field), "length", fmt.Sprintf("Must hold 1 to %d queries that have a relevant document.", maxUploadedQueries))
	}
	return queries, nil
}

// gathered holds queries by pairs.QueryKey, so that one that is spelled twice is not counted as twice the evidence.
type gathered map[int64]models.EvaluationQuery

// add keeps the higher of two grades.
func (g gathered) add(query, documentID string, grade int) {
	query = norm.NFC.String(query)
	key := pairs.QueryKey(query)
	if _, known := g[key]; !known {
		g[key] = models.EvaluationQuery{Query: query, Grades: map[string]int{}}
	}
	if earlier, graded := g[key].Grades[documentID]; !graded || grade > earlier {
		g[key].Grades[documentID] = grade
	}
}

func (g gathered) addList(judgments []Judgment) error {
	for i, j := range judgments {
		var problems fault.Problems
		if !j.Relevance.Set {
			j.Relevance.Value = 1
		}
		problems.Text(fault.Body("judgments", i, "query"), j.Query, pairs.MaxQueryBytes)
		problems.Text(fault.Body("judgments", i, "documentId"), j.DocumentID, corpus.MaxIDBytes)
		problems.Range(fault.Body("judgments", i, "relevance"), int64(j.Relevance.Value), -qrels.MaxGrade, qrels.MaxGrade)
		if err := problems.Err(); err != nil {
			return err
		}
		g.add(j.Query, j.DocumentID, j.Relevance.Value)
	}
	return nil
}

func (g gathered) addFiles(judgmentsFile, queriesFile string) error {
	if queriesFile == "" {
		return fault.Invalid(fault.Body("queries"), "missing", "Must come with qrels.")
	}
	judgments, err := qrels.ReadJudgments(judgmentsFile)
	if err != nil {
		return fault.Invalid(fault.Body("qrels"), "file", "Cannot be read: "+err.Error()+".")
	}
	queries, err := qrels.ReadQueries(queriesFile)
	if err != nil {
		return fault.Invalid(fault.Body("queries"), "file", "Cannot be read: "+err.Error()+".")
	}
	for _, j := range judgments {
		query, known := queries.Text(j.QueryID)
		if !known || len(query) > pairs.MaxQueryBytes {
			return fault.Invalid(fault.Body("qrels"), "file", fmt.Sprintf("The query of line %d is not among the queries, or is over %d bytes.", j.Line, pairs.MaxQueryBytes))
		}
		g.add(query, j.DocumentID, j.Grade)
	}
	return nil
}
