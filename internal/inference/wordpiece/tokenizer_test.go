package wordpiece_test

import (
	"slices"
	"strings"
	"testing"

	"rankloop/internal/inference/wordpiece"
)

// The default models' own tokenizer is compared with Hugging Face's in package inprocess.
const tiny = `{
	"added_tokens": [{"special": true}],
	"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true},
	"pre_tokenizer": {"type": "BertPreTokenizer"},
	"post_processor": {"type": "BertProcessing"},
	"model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 12,
		"vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "a": 3, "##a": 4, "ab": 5, "##b": 6, ".": 7, "密": 8, "A": 9}}}`

func parse(tb testing.TB, description string) *wordpiece.Tokenizer {
	tb.Helper()
	tokenizer, err := wordpiece.Parse([]byte(description))
	if err != nil {
		tb.Fatal(err)
	}
	return tokenizer
}

func TestEncode(t *testing.T) {
	tokenizer := parse(t, tiny)
	for text, want := range map[string][]int32{
		"":                      {},
		"ÁBab.a":                {5, 4, 6, 7, 3},
		"a密a":                   {3, 8, 3},
		"a\u200b\x00\xffb":      {5},
		"abz a":                 {0, 3},
		"[SEP]":                 {0, 0, 0},
		strings.Repeat("a", 13): {0},
	} {
		if got := tokenizer.Encode(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
	cased := parse(t, strings.Replace(tiny, `"lowercase": true`, `"lowercase": false`, 1))
	if got := cased.Encode("Aa á"); !slices.Equal(got, []int32{9, 4, 0}) {
		t.Errorf("cased: got %v", got)
	}
}

func TestWindowsEndBetweenWords(t *testing.T) {
	tokenizer := parse(t, tiny)
	got := tokenizer.Windows(tokenizer.Encode("a a aaa a a"), 5)
	if want := [][]int32{{3, 3}, {3, 4, 4, 3, 3}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestParseRefusesWhatItWouldNotFollow(t *testing.T) {
	for old, replacement := range map[string]string{
		`"BertNormalizer"`:                `"Precompiled"`,
		`"BertPreTokenizer"`:              `"ByteLevel"`,
		`"max_input_chars_per_word": 12,`: ``,
		`"BertProcessing"`:                `"RobertaProcessing"`,
		`"special": true`:                 `"special": false`,
		`"[CLS]"`:                         `"<s>"`,
		`"A": 9`:                          `"A": 900`,
	} {
		if _, err := wordpiece.Parse([]byte(strings.Replace(tiny, old, replacement, 1))); err == nil {
			t.Errorf("accepted %s in place of %s", replacement, old)
		}
	}
}

func FuzzEncode(f *testing.F) {
	tokenizer := parse(f, tiny)
	f.Add("Ábab.a 密码 👩‍👧 \xff\xe4\xb8", "aaaaaaaa", uint8(2))
	f.Fuzz(func(t *testing.T, left, right string, size uint8) {
		ids := tokenizer.Encode(left + " " + right)
		if apart := slices.Concat(tokenizer.Encode(left), tokenizer.Encode(right)); !slices.Equal(ids, apart) {
			t.Fatalf("together %v, apart %v", ids, apart)
		}
		if slices.Contains(ids, tokenizer.Start) || slices.Contains(ids, tokenizer.Separator) {
			t.Fatalf("text became a control token: %v", ids)
		}
		windows := tokenizer.Windows(ids, int(size)+1)
		if !slices.Equal(slices.Concat(windows...), ids) || slices.ContainsFunc(windows, func(w []int32) bool { return len(w) > int(size)+1 }) {
			t.Fatalf("%v was cut into %v", ids, windows)
		}
	})
}
