package pairs_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"rankloop/internal/pairs"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

func TestWritingAndCorrectingPairs(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	examples := d.Path + "/examples"
	d.Report(testbed.Event("e", "q")).Want(201)
	pair := examples + "/" + d.Promote("e", []int{2}, M{"negative_mode": "auto"}).Want(200).String("example_ids.0")
	d.Patch(pair, M{"expected_revision": 1, "positive": "Better"}).Want(200).
		Has(M{"positive": "Better", "negative": "one", "revision": 2, "source": M{"kind": "search_feedback", "event_id": "e", "rank": 2}})
	d.Patch(pair, M{"expected_revision": 1, "positive": "lost"}).Want(409, "revision_conflict")
	d.Patch(pair, M{"expected_revision": 2, "positive": "one"}).Want(409, "retrieval_feedback_label_conflict")
	d.Patch(pair, M{"expected_revision": 2, "anchor": nil}).Want(422)

	d.Post(examples, M{"anchor": "Q", "positive": "one"}).Want(409, "retrieval_feedback_positive_conflict")
	d.Post(examples, M{"anchor": "Q", "positive": "new", "negative": "Better"}).Want(409, "retrieval_feedback_label_conflict")
	d.Post(examples, M{"anchor": "Q", "positive": " Better", "tags": []string{"a"}}).Want(200).Has(M{"revision": 3})
	saved := d.Post(examples, M{"anchor": "q", "positive": "saved", "source": M{"kind": "playground"}}).Want(201).Has(M{"tags": []string{"retrieval_feedback"}})
	d.Patch(examples+"/"+saved.String("id"), M{"expected_revision": 1, "positive": "Better"}).Want(409, "embedding_example_conflict")
	d.Post(examples, M{"anchor": "q", "positive": "p", "source": M{"kind": "search_feedback"}}).Want(422)

	for filters, want := range map[string][]string{"": {"saved", "Better"}, "q=BETT": {"Better"}, "q=one": {"Better"}, "tag=a": {"Better"}, "tag=b": {}} {
		d.Get(examples + "?" + filters).Want(200).Has(M{"data.*.positive": want, "total_count": len(want)})
	}
	d.Get(examples + "?cursor=" + d.Get(examples+"?limit=1").String("next_cursor")).Want(200).Has(M{"data.*.positive": []string{"Better"}})
	d.Delete(pair).Want(204)
	d.Delete(pair).Want(404, "embedding_example_not_found")
}

func importing(d *testbed.Dataset, mediaType, file string) *testbed.Reply {
	return d.Post(d.Path+"/examples/import", file, "Content-Type", mediaType)
}

func exported(d *testbed.Dataset, query string) string {
	return string(d.Get(d.Path + "/examples/export?" + query).Want(200).Body)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	const want = `{"anchor":"=1+1","positive":"two;\nlines"}` + "\n" + `{"anchor":"-v flag","positive":"@home","negative":"groß"}` + "\n"
	first := bed.Dataset()
	importing(first, "text/csv", "\ufeffOur pairs;;\r\n\r\nQuery;Positive;Negative\r\n=1+1;\"two;\nlines\";\r\n;;\r\n-v flag;@home;groß\r\n=1+1;\"two; lines\";\r\n").
		Want(200).Has(M{"created": 2, "reused": 1})
	sheet := exported(first, "format=csv")
	if strings.Contains(sheet, "\n=") || strings.Contains(sheet, ",@") {
		t.Errorf("a spreadsheet would run %q", sheet)
	}
	second, third := bed.Dataset(), bed.Dataset()
	importing(second, "text/csv", sheet).Want(200)
	importing(third, "application/x-ndjson", want).Want(200)
	for _, d := range []*testbed.Dataset{first, second, third} {
		if got := exported(d, ""); got != want {
			t.Errorf("got %s", got)
		}
	}
}

func TestAnImportIsAllOrNothingAndNamesTheLine(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	good := "anchor,positive,negative\n"
	for i := range 2100 { // more than is written at a time
		good += fmt.Sprintf("q%d,zq7secret,\n", i)
	}
	importing(d, "text/csv", good+"q, ,\n").Want(400, "invalid_import").Has(M{"detail.line": 2102}).Lacks("secret")
	importing(d, "text/csv", good+"q0,other,zq7secret\n").Want(409, "retrieval_feedback_label_conflict").Has(M{"detail.line": 2102}).Lacks("secret")
	importing(d, "application/x-ndjson", "{\"anchor\":\"a\",\"positive\":\"b\"}\n{zq7secret").Want(400, "invalid_import").Has(M{"detail.line": 2}).Lacks("secret")
	importing(d, "text/csv", "").Want(400, "invalid_import")
	importing(d, "application/pdf", good).Want(415)
	importing(d.Limit("storage", M{"max_training_examples": 2099}), "text/csv", good).Want(409, "embedding_dataset_capacity_exceeded")
	d.Pairs().Has(M{"total_count": 0})

	importing(d.Limit("storage", M{"max_training_examples": 2100}), "text/csv", good).Want(200).Has(M{"created": 2100})
	total := 0
	for split, share := range map[string]float64{"train": 0.6, "validation": 0.15, "test": 0.25} {
		n := strings.Count(exported(d, "split="+split), "\n")
		if total += n; float64(n) < 2100*(share-0.04) {
			t.Errorf("%s has %d pairs", split, n)
		}
	}
	if total != 2100 {
		t.Errorf("the splits hold %d pairs", total)
	}
}

func TestTheBEIRExportKeepsReportedIDs(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	d.Report(testbed.With(testbed.Event("e", "q"), M{"results": []M{{"rank": 1, "text": "one", "metadata": M{"external_id": "chunk-782"}}}})).Want(201)
	d.Promote("e", []int{1}).Want(200)
	archive := exported(d, "format=beir")
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	stores.Must(t, err)
	for name, want := range map[string]string{"corpus.jsonl": `"chunk-782"`, "queries.jsonl": `"q"`, "qrels/dev.tsv": "\tchunk-782\t1"} {
		if got, err := fs.ReadFile(files, name); err != nil || !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s is %q, %v", name, got, err)
		}
	}
}

func TestNearCopiesOfAQueryShareASplit(t *testing.T) {
	for i := range 200 {
		want := pairs.SplitOf(fmt.Sprint("Reset password ", i))
		for _, spelling := range []string{"reset  password %d?", "RESET PASSWORD %d", "Ｒｅｓｅｔ pass-word, %d"} {
			if got := pairs.SplitOf(fmt.Sprintf(spelling, i)); got != want {
				t.Fatalf("%q with %d is in %s, not %s", spelling, i, got, want)
			}
		}
	}
}

func TestAnImportKnowsOtherNamesAndAmendsPairs(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	importing(d, "text/csv", "query,pos\nq,p\nr,p\n").Want(200).Has(M{"created": 2})
	importing(d, "text/csv", "query,Positive text,Negative text,tags\nq,p,,a\nq,p,n,b\nr,p,,\n").Want(200).Has(M{"reused": 3})
	d.Pairs().Has(M{"data.*.negative": []any{nil, "n"}, "data.*.revision": []int{1, 2}, "data.1.tags": []string{"a", "b"}})
	importing(d, "application/x-ndjson", `{"query":"s","positive":"p","negatives":["m","n"]}`).Want(400, "invalid_import")

	repeats := func(n int) string { return "anchor,positive,tags\n" + strings.Repeat("r,p,late\n", n) }
	importing(d.Limit("storage", M{"max_training_examples": 2}), "text/csv", repeats(21)).Want(400, "invalid_import").Has(M{"detail.limit": 20})
	d.Get(d.Path + "/examples?tag=late").Has(M{"total_count": 0})
	importing(d, "text/csv", repeats(20)).Want(200)
}

func TestTheBEIRExportPartsTextsThatShareAnID(t *testing.T) {
	t.Parallel()
	d, same := testbed.Start(t).Dataset(), M{"external_id": "doc"}
	d.Report(testbed.With(testbed.Event("e", "q"), M{"results": []M{{"rank": 1, "text": "one", "metadata": same}, {"rank": 2, "text": "two", "metadata": same}}})).Want(201)
	d.Promote("e", []int{1}, M{"negative_mode": "auto"}).Want(200)
	archive := exported(d, "format=beir")
	files, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	stores.Must(t, err)
	qrels, err := fs.ReadFile(files, "qrels/dev.tsv")
	if err != nil || !regexp.MustCompile("\tdoc\t1\n.*\tdoc#p-.*\t0\n$").Match(qrels) {
		t.Errorf("got %q, %v", qrels, err)
	}
}

// The keys are stored.
func TestKeysNeverChange(t *testing.T) {
	sum := sha256.Sum256([]byte("grösse ss"))
	if want := int64(binary.BigEndian.Uint64(sum[:]) | 1); pairs.QueryKey(" GRÖSSE\tß ") != want || pairs.PassageKey("grösse\n ss") != want {
		t.Error("a key has changed")
	}
}
