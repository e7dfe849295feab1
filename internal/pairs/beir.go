package pairs

import (
	"archive/zip"
	"bufio"
	"cmp"
	"compress/flate"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// beir writes a test collection in BEIR's layout. The corpus goes straight into
// the zip while the other files wait on disk; memory holds only keys.
type beir struct {
	corpus, queries *jsontext.Encoder
	qrels           map[Split]*csv.Writer
	// passages has the passage's key for the key of each id in the corpus.
	passages map[int64]int64
	asked    map[int64]bool
	judged   map[label]bool
}

type beirQuery struct {
	ID   string `json:"_id"`
	Text string `json:"text"`
}

type beirPassage struct {
	ID    string `json:"_id"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

func writeBEIR(w io.Writer, pairs iter.Seq2[Pair, error]) error {
	names := []string{"queries.jsonl", "qrels/train.tsv", "qrels/dev.tsv", "qrels/test.tsv"}
	files, buffers := make([]*os.File, len(names)), make([]*bufio.Writer, len(names))
	for i := range names {
		file, err := scratch()
		if err != nil {
			return err
		}
		defer file.Close()
		files[i], buffers[i] = file, bufio.NewWriter(file)
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	create := func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
	}
	corpus, err := create("corpus.jsonl")
	if err != nil {
		return err
	}
	b := beir{
		corpus: jsontext.NewEncoder(corpus), queries: jsontext.NewEncoder(buffers[0]), qrels: map[Split]*csv.Writer{},
		passages: map[int64]int64{}, asked: map[int64]bool{}, judged: map[label]bool{},
	}
	for i, split := range []Split{Train, Validation, Test} {
		// Given a bufio.Writer, csv writes into it and adds no buffer of its own.
		b.qrels[split] = csv.NewWriter(buffers[i+1])
		b.qrels[split].Comma = '\t'
		if err := b.qrels[split].Write([]string{"query-id", "corpus-id", "score"}); err != nil {
			return err
		}
	}
	for pair, err := range pairs {
		if err == nil {
			err = b.add(pair)
		}
		if err != nil {
			return err
		}
	}
	for i, name := range names {
		entry, err := create(name)
		if err = errors.Join(err, buffers[i].Flush()); err != nil {
			return err
		}
		if _, err := io.Copy(entry, io.NewSectionReader(files[i], 0, 1<<62)); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (b *beir) add(pair Pair) error {
	query := QueryKey(pair.Anchor)
	if !b.asked[query] {
		b.asked[query] = true
		if err := json.MarshalEncode(b.queries, beirQuery{ID: madeID("q", query), Text: pair.Anchor}); err != nil {
			return err
		}
	}
	if err := b.judge(query, pair.Split, pair.Positive, pair.PositiveExternalID, "1"); err != nil || pair.Negative == nil {
		return err
	}
	return b.judge(query, pair.Split, *pair.Negative, pair.NegativeExternalID, "0")
}

func (b *beir) judge(query int64, split Split, text, externalID, score string) error {
	passage := PassageKey(text)
	id := cmp.Or(externalID, madeID("p", passage))
	// One external id may have been reported with several texts, such as a document's chunks.
	if held, taken := b.passages[key(id)]; taken && held != passage {
		id += "#" + madeID("p", passage)
	}
	idKey := key(id)
	if _, written := b.passages[idKey]; !written {
		b.passages[idKey] = passage
		if err := json.MarshalEncode(b.corpus, beirPassage{ID: id, Text: text}); err != nil {
			return err
		}
	}
	if b.judged[label{query, idKey}] {
		return nil
	}
	b.judged[label{query, idKey}] = true
	return b.qrels[split].Write([]string{madeID("q", query), id, score})
}

func madeID(prefix string, key int64) string { return fmt.Sprintf("%s-%016x", prefix, uint64(key)) }
