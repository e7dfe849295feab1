package wordpiece

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// description is the part of tokenizer.json that matters here.
type description struct {
	AddedTokens []struct {
		Special bool `json:"special"`
	} `json:"added_tokens"`
	Normalizer struct {
		Type         string `json:"type"`
		CleanText    bool   `json:"clean_text"`
		SplitHan     bool   `json:"handle_chinese_chars"`
		StripAccents *bool  `json:"strip_accents"`
		Lowercase    bool   `json:"lowercase"`
	} `json:"normalizer"`
	PreTokenizer struct {
		Type string `json:"type"`
	} `json:"pre_tokenizer"`
	// Framing is checked because some models, such as MPNet, have [CLS] in their vocabulary but begin with <s>.
	Framing struct {
		Type   string         `json:"type"`
		Tokens map[string]any `json:"special_tokens"`
	} `json:"post_processor"`
	Model struct {
		Unknown     string `json:"unk_token"`
		TailPrefix  string `json:"continuing_subword_prefix"`
		LongestWord int    `json:"max_input_chars_per_word"`
		// Vocab is read late, because other kinds of tokenizer give it another shape.
		Vocab jsontext.Value `json:"vocab"`
	} `json:"model"`
}

// Parse reads a tokenizer.json, and refuses any that it would not follow exactly.
func Parse(data []byte) (*Tokenizer, error) {
	var d description
	if err := json.Unmarshal(data, &d); err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	// Older files do not name the model's type, but only WordPiece limits the length of words.
	if d.Model.LongestWord == 0 || d.Normalizer.Type != "BertNormalizer" || !d.Normalizer.CleanText ||
		d.PreTokenizer.Type != "BertPreTokenizer" {
		return nil, errors.New("its tokenizer is not BERT's WordPiece")
	}
	if d.Framing.Type != "BertProcessing" && (d.Framing.Tokens["[CLS]"] == nil || d.Framing.Tokens["[SEP]"] == nil) {
		return nil, errors.New("its tokenizer does not frame text with [CLS] and [SEP]")
	}
	for _, added := range d.AddedTokens {
		if !added.Special {
			return nil, errors.New("its tokenizer has added words")
		}
	}
	var vocab map[string]int32
	if err := json.Unmarshal(d.Model.Vocab, &vocab); err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	t := &Tokenizer{
		heads: vocab, tails: map[string]int32{}, isTail: make([]bool, len(vocab)),
		longestWord: d.Model.LongestWord,
		lowercase:   d.Normalizer.Lowercase, stripAccents: d.Normalizer.Lowercase, splitHan: d.Normalizer.SplitHan,
	}
	if d.Normalizer.StripAccents != nil {
		t.stripAccents = *d.Normalizer.StripAccents
	}
	for piece, id := range vocab {
		if id < 0 || int(id) >= len(vocab) {
			return nil, errors.New("its tokenizer's ids have gaps")
		}
		t.longestPiece = max(t.longestPiece, len(piece))
		if tail, ok := strings.CutPrefix(piece, d.Model.TailPrefix); ok {
			t.tails[tail], t.isTail[id] = id, true
		}
	}
	for piece, id := range map[string]*int32{"[CLS]": &t.Start, "[SEP]": &t.Separator, d.Model.Unknown: &t.unknown} {
		var ok bool
		if *id, ok = vocab[piece]; !ok {
			return nil, fmt.Errorf("its tokenizer lacks %s", piece)
		}
	}
	return t, nil
}
