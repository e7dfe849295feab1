package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rankloop/internal/analysis"
	"rankloop/internal/extract"
	"rankloop/internal/index"
	"rankloop/internal/qrels"
	"rankloop/internal/rank"
)

// A collection is a BEIR folder, cut into regions as an upload would be.
type collection struct {
	name, language string
	documents      []index.Document
	queries        []query
}

type query struct {
	text      string
	judgments rank.Judgments[string]
}

type entry struct {
	ID    string `json:"_id"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// load keeps at most the given number of the split's queries, evenly spaced; 0 keeps all.
func load(folder, split string, most int) (*collection, error) {
	c := &collection{name: filepath.Base(folder)}
	corpus, err := readEntries(filepath.Join(folder, "corpus.jsonl"))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(corpus, func(a, b entry) int { return strings.Compare(a.ID, b.ID) })
	var detector analysis.Detector
	for _, e := range corpus {
		extracted, err := extract.Record(e.ID, e.Title, e.Text)
		if err != nil {
			return nil, fmt.Errorf("document %s: %w", e.ID, err)
		}
		d := index.Document{ID: e.ID, Title: extracted.Title}
		for _, r := range extracted.Regions {
			d.Regions = append(d.Regions, index.Region{Text: extracted.Source[r.Start:r.End], Headings: r.Headings, Markup: r.Markup})
		}
		detector.Add(extracted.Source)
		c.documents = append(c.documents, d)
	}
	c.language = detector.Language()

	judgments, err := readJudgments(filepath.Join(folder, "qrels", split+".tsv"))
	if err != nil {
		return nil, err
	}
	queries, err := readEntries(filepath.Join(folder, "queries.jsonl"))
	if err != nil {
		return nil, err
	}
	queries = slices.DeleteFunc(queries, func(q entry) bool { return judgments[q.ID] == nil })
	if most == 0 || most > len(queries) {
		most = len(queries)
	}
	for i := range most {
		q := queries[i*len(queries)/most]
		c.queries = append(c.queries, query{q.Text, judgments[q.ID]})
	}
	return c, nil
}

// readEntries reads JSON Lines from path, or from path.gz.
func readEntries(path string) (entries []entry, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = os.Open(path + ".gz")
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(file.Name(), ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	for decoder := json.NewDecoder(r); decoder.More(); {
		var e entry
		if err := decoder.Decode(&e); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// readJudgments keeps the queries that have a relevant document.
func readJudgments(path string) (map[string]rank.Judgments[string], error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	all, err := qrels.ReadJudgments(string(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	judgments := make(map[string]rank.Judgments[string])
	for _, j := range all {
		if j.Grade > 0 {
			if judgments[j.QueryID] == nil {
				judgments[j.QueryID] = rank.Judgments[string]{}
			}
			judgments[j.QueryID][j.DocumentID] = j.Grade
		}
	}
	return judgments, nil
}
