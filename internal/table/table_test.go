package table_test

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"rankloop/internal/table"
)

var pairColumns = []table.Column{
	{Name: "anchor", Aliases: []string{"query", "question"}, Required: true},
	{Name: "positive", Aliases: []string{"answer", "positive_text"}, Required: true},
	{Name: "tags", Kind: table.List},
	{Name: "metadata", Kind: table.JSON},
}

// TestMain fixes the seed of the property tests; -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func readAll(r io.Reader, format table.Format, columns []table.Column) ([]table.Record, error) {
	var records []table.Record
	for record, err := range table.Read(r, format, columns) {
		if err != nil {
			return records, err
		}
		records = append(records, record)
	}
	return records, nil
}

func TestFilesAsSavedGiveTheSameRecords(t *testing.T) {
	const (
		header = "anchor,positive,tags\n"
		rows   = "café 5\" pipe,\"one, two\nthree \"\"four\"\"\",a|b\n密码,reset,\n"
		clean  = header + rows
		jsonl  = `{"anchor":"café 5\" pipe","positive":"one, two\nthree \"four\"","tags":["a","b"]}` + "\n" +
			`{"Query":"密码","answer":"reset","tags":null}`
	)
	parted := func(separator string) string {
		return strings.NewReplacer(", ", ", ", ",", separator, "a|b", "a, b").Replace(clean)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(parted("\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		format table.Format
		file   string
		lines  [2]int
	}{
		"clean":           {table.CSV, clean, [2]int{2, 4}},
		"BOM":             {table.CSV, "\uFEFF" + clean, [2]int{2, 4}},
		"CRLF":            {table.CSV, strings.ReplaceAll(clean, "\n", "\r\n"), [2]int{2, 4}},
		"CR":              {table.CSV, strings.ReplaceAll(clean, "\n", "\r"), [2]int{2, 4}},
		"semicolons":      {table.CSV, parted(";"), [2]int{2, 4}},
		"pipes":           {table.CSV, parted("|"), [2]int{2, 4}},
		"padded":          {table.CSV, parted(" ; "), [2]int{2, 4}},
		"UTF-16 tabs":     {table.CSV, utf16, [2]int{2, 4}},
		"sep line":        {table.CSV, "sep=^\n" + parted("^"), [2]int{3, 5}},
		"title":           {table.CSV, "\"Pairs\" of May, query,,\n,,\n\n" + header + ",,\n" + rows + "\n,,", [2]int{6, 8}},
		"typed header":    {table.CSV, " QUESTION ,Positive Text,Tags,,\n" + rows, [2]int{2, 4}},
		"joined files":    {table.CSV, header + "\uFEFF" + clean, [2]int{3, 5}},
		"Python list":     {table.CSV, strings.Replace(clean, "a|b", `"['a', 'b']"`, 1), [2]int{2, 4}},
		"JSON list":       {table.CSV, strings.Replace(clean, "a|b", `"[""a"",""b""]"`, 1), [2]int{2, 4}},
		"JSON Lines":      {table.JSONLines, jsonl, [2]int{1, 2}},
		"JSON on Windows": {table.JSONLines, "\uFEFF" + strings.ReplaceAll(jsonl, "\n", "\r\n\r\n"), [2]int{1, 3}},
	} {
		want := []table.Record{
			{
				Line: c.lines[0], Lists: map[string][]string{"tags": {"a", "b"}},
				Text: map[string]string{"anchor": `café 5" pipe`, "positive": "one, two\nthree \"four\""},
			},
			{Line: c.lines[1], Text: map[string]string{"anchor": "密码", "positive": "reset"}},
		}
		got, err := readAll(iotest.OneByteReader(strings.NewReader(c.file)), c.format, pairColumns)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestOtherColumnsAndJSONValues(t *testing.T) {
	text := map[string]string{"anchor": "12345678901234567890", "positive": "p", "metadata": `{"a":1}`}
	for format, c := range map[table.Format]struct {
		file   string
		others map[string]any
	}{
		table.CSV: {",query,anchor,positive,metadata,Year,note,Label,label,label,LABEL\n0,q,12345678901234567890,p,\"{\"\"a\"\":1}\",2024,,a,,b,c",
			map[string]any{"query": "q", "year": "2024", "label": []string{"a", "b", "c"}}},
		table.JSONLines: {"\n" + `{"query":"q","anchor":12345678901234567890,"positive":"p","metadata":{"a":1},"Year":2024,"note":null}`,
			map[string]any{"query": jsontext.Value(`"q"`), "Year": jsontext.Value("2024")}},
	} {
		want := []table.Record{{Line: 2, Text: text, Others: c.others}}
		if got, err := readAll(strings.NewReader(c.file), format, pairColumns); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", format, got, err)
		}
	}
}

func TestASingleColumnKeepsItsCommas(t *testing.T) {
	got, err := readAll(strings.NewReader("Query\nyes, please\nQuery\n"), table.CSV, pairColumns[:1])
	if err != nil || len(got) != 2 || got[0].Text["anchor"] != "yes, please" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestErrorsNameTheLineAndQuoteNothing(t *testing.T) {
	const header, object = "anchor,positive\n", `{"anchor":"a","positive":"p"}` + "\n"
	for _, c := range []struct {
		format     table.Format
		file, want string
	}{
		{table.CSV, "secret\nquery,secret\na,b\n", `line 2: no header row names the column "positive"`},
		{table.CSV, "anchor,positive,Positive\nsecret,b,c\n", `line 1: the header names the column "positive" twice`},
		{table.CSV, header + "a,b\nsecret,b,c\n", "line 3: the row has 3 cells and the header 2"},
		{table.CSV, header + "secret\n", `line 2: the row ends before the column "positive"`},
		{table.CSV, header + "a,\"secret\nb,c\n", "line 2: a quote is opened and never closed"},
		{table.CSV, header + "a,\"secret\nb,\"c\"\n", "line 2: text follows a closing quote"},
		{table.CSV, header + "secret,caf\xe9\n", "line 2: the text is not UTF-8; save"},
		{table.CSV, "a\x00n\x00", "line 1: the text is not UTF-8; save"},
		{table.CSV, header + "secret,\x00\n", "line 2: the record holds a NUL"},
		{table.CSV, "anchor,positive,metadata\na,b,secret\n", `line 2: "metadata" must hold JSON`},
		{table.CSV, header + strings.Repeat(",", 20000), "line 2: the record has more than"},
		{table.JSONLines, object + `{"anchor":"secret"`, "line 2: the line is not one whole"},
		{table.JSONLines, `{"anchor":"secret \ud83d","positive":"p"}`, "line 1: the line is not one whole"},
		{table.JSONLines, "[" + object + "]", "line 1: this is a JSON array"},
		{table.JSONLines, `{"secret":1,"secret":2}`, "line 1: the object has the same key twice"},
		{table.JSONLines, object + `{"anchor":"secret"}`, `line 2: the object has no key "positive"`},
		{table.JSONLines, `{"anchor":["secret"],"positive":"p"}`, `line 1: "anchor" must be text`},
		{table.JSONLines, `{"anchor":"\\u0000","positive":"p","tags":[["secret"]]}`, `line 1: "tags" must be a list of texts`},
		{table.JSONLines, `{"anchor":"secret\u0000","positive":"p"}`, "line 1: the record holds a NUL"},
		{table.JSONLines, object + strings.Repeat("x", table.MaxRecordBytes+1), "line 2: the record is longer than"},
	} {
		_, err := readAll(strings.NewReader(c.file), c.format, pairColumns)
		if _, ok := errors.AsType[*table.Error](err); !ok || !strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestACutUploadGivesNoPartialRecord(t *testing.T) {
	cut := io.MultiReader(strings.NewReader("anchor,positive\na,half of"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if got, err := readAll(cut, table.CSV, pairColumns); len(got) > 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func write(t rapid.TB, rows ...[]string) *bytes.Buffer {
	var file bytes.Buffer
	w := table.NewWriter(&file)
	for _, row := range rows {
		if err := w.Write(row...); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return &file
}

func TestFormulasAreInert(t *testing.T) {
	got := write(t, []string{"=1+1", "@home", "-v flag", " +1", "'=1", "'tis", "a;=1"}).String()
	if want := "\uFEFF'=1+1,'@home,'-v flag,' +1,''=1,'tis,\"a;=1\"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrittenCellsComeBackUnchanged(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("'''=-@\"\",;|[] \t\r\n\u00a0\uFEFFaé密")), 1, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		anchor, positive, tags := cell.Draw(t, "anchor"), cell.Draw(t, "positive")+"x", rapid.SliceOfN(cell, 0, 3).Draw(t, "tags")
		file := write(t, []string{"anchor", "positive", "tags"}, []string{anchor, positive, table.ListCell(tags)})
		got, err := readAll(file, table.CSV, pairColumns)
		if err != nil || len(got) != 1 || got[0].Text["anchor"] != anchor || got[0].Text["positive"] != positive ||
			!slices.Equal(got[0].Lists["tags"], tags) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
