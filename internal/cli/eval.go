package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unicode/utf8"

	"rankloop/internal/table"
)

type evalCommand struct {
	inCollection
	inDataset
	Judgments     string   `xor:"labels" placeholder:"FILE" help:"Judge by a CSV or JSON Lines file of query, document and optionally relevance. Default: by the dataset's held-out pairs."`
	Qrels         string   `xor:"labels" and:"qrels" placeholder:"FILE" help:"Judge by TREC or BEIR qrels, with --queries."`
	Queries       string   `and:"qrels" placeholder:"FILE" help:"The queries that the qrels name."`
	World         int      `placeholder:"VERSION" help:"Compare the active set-up with this World."`
	Tuning        string   `placeholder:"ID" help:"Compare it with this tuning."`
	ModelRevision int      `placeholder:"N" help:"Compare it with this revision of the collection's model."`
	AtLeast       *float64 `placeholder:"NDCG" help:"Fail below this nDCG@10."`
	MaxDrop       *float64 `placeholder:"NDCG" help:"Fail if nDCG@10 falls by more than this."`
}

func (*evalCommand) Help() string {
	return `With nothing to compare, it scores the active set-up. The exit code is 3 if the candidate is measurably worse, if a bound is missed, or if no query could be judged.

Examples:

    rankloop eval -c handbook --judgments judgments.csv --at-least 0.7
    rankloop eval -c handbook --world 4 --max-drop 0.01`
}

type judgment struct {
	Query      string `json:"query"`
	DocumentID string `json:"documentId"`
	Relevance  int    `json:"relevance"`
}

type evaluationRequest struct {
	DatasetID     int64      `json:"datasetId,omitzero"`
	Judgments     []judgment `json:"judgments,omitzero"`
	Qrels         string     `json:"qrels,omitzero"`
	Queries       string     `json:"queries,omitzero"`
	WorldVersion  int        `json:"worldVersion,omitzero"`
	TuningID      string     `json:"tuningId,omitzero"`
	ModelRevision int        `json:"modelRevision,omitzero"`
}

func (c *evalCommand) Run(ctx context.Context, s *session) (err error) {
	request := evaluationRequest{WorldVersion: c.World, TuningID: c.Tuning, ModelRevision: c.ModelRevision}
	switch {
	case c.Judgments != "":
		request.Judgments, err = s.readJudgments(c.Judgments)
	case c.Qrels != "":
		if request.Qrels, err = readText(c.Qrels); err == nil {
			request.Queries, err = readText(c.Queries)
		}
	default:
		_, err = c.dataset(ctx, s)
		request.DatasetID = c.Dataset
	}
	if err != nil {
		return err
	}
	collection, err := c.collection(ctx, s)
	if err != nil {
		return err
	}
	result, err := runJob[comparison](ctx, s, "Evaluating", collection.Path+"/evaluations", request)
	if err != nil {
		return err
	}
	s.noteDegradations(result.v.Degradations)
	text := result.v.String()
	if c.World == 0 && c.Tuning == "" && c.ModelRevision == 0 {
		text = fmt.Sprintf("nDCG@10 on %d queries: %.3f.", result.v.Queries, result.v.Candidate)
	}
	if err := s.show(result, "%s", text); err != nil {
		return err
	}
	if err := c.gate(result.v); err != nil {
		return exitError{err, exitGate}
	}
	return nil
}

func (c *evalCommand) gate(r comparison) error {
	switch {
	case r.Queries == 0:
		return errors.New("no query could be judged: review more searches, or pass --judgments")
	case c.AtLeast != nil && r.Candidate < *c.AtLeast:
		return fmt.Errorf("nDCG@10 is %.4f, below %g", r.Candidate, *c.AtLeast)
	case c.MaxDrop != nil && r.Baseline-r.Candidate > *c.MaxDrop:
		return fmt.Errorf("nDCG@10 fell by %.4f, more than %g", r.Baseline-r.Candidate, *c.MaxDrop)
	case c.MaxDrop == nil && len(r.Interval) == 2 && r.Interval[1] < 0:
		return errors.New("the candidate is measurably worse than the active set-up")
	}
	return nil
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("%s is not UTF-8: save it with that encoding", path)
	}
	return string(data), err
}

var judgmentColumns = []table.Column{
	{Name: "query", Aliases: []string{"question", "anchor"}, Required: true},
	{Name: "document", Aliases: []string{"document_id", "doc_id", "corpus_id"}, Required: true},
	{Name: "relevance", Aliases: []string{"score", "grade"}},
}

func (s *session) readJudgments(path string) ([]judgment, error) {
	format, ok := table.FormatOf(path)
	if !ok {
		return nil, usage("--judgments takes a .csv, .tsv or .jsonl file")
	}
	file, err := s.open(path, "Reading")
	if err != nil {
		return nil, err
	}
	defer file.close()
	var all []judgment
	for record, err := range table.Read(file, format, judgmentColumns) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		grade, err := strconv.ParseFloat(cmp.Or(record.Text["relevance"], "1"), 64)
		j := judgment{record.Text["query"], record.Text["document"], int(grade)}
		if err != nil || grade != float64(j.Relevance) || j.Query == "" || j.DocumentID == "" {
			return nil, fmt.Errorf("%s: line %d: it needs a query, a document and, if any, a whole number for relevance", path, record.Line)
		}
		all = append(all, j)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no judgments", path)
	}
	return all, nil
}
