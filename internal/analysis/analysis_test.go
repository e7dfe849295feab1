package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"rankloop/internal/analysis"
)

// matched lists the pieces of text that carry the first term of the query.
func matched(language, text, query string) (pieces []string) {
	a := analysis.New(language)
	want := slices.DeleteFunc(a.Append(nil, query, nil), func(t analysis.Token) bool { return t.Is(analysis.Extra) })[0].Term
	for _, t := range a.Append(nil, text, nil) {
		if t.Term == want {
			pieces = append(pieces, text[t.Start:t.End])
		}
	}
	return pieces
}

func TestWordsMatchAsTyped(t *testing.T) {
	for _, c := range []struct{ language, text, query, want string }{
		{"en", "The cafe\u0301 is open", "CAFÉ", "cafe\u0301"},
		{"en", "a \ufb01lter", "filters", "\ufb01lter"},
		{"en", "ＡＰＩ limits", "api", "ＡＰＩ"},
		{"en", "ＥＲＲ＿４２ here", "err_42", "ＥＲＲ＿４２"},
		{"en", "ﾃﾞｰﾀ", "デー", "ﾃﾞｰ"},
		{"en", "データ", "テー", ""},
		{"en", "hy\u00adphen", "hyphen", "hy\u00adphen"},
		{"en", "the runner’s shoes", "runners", "runner"},
		{"en", "send e-mails", "email", "e-mails"},
		{"en", "pages 1-2", "12", ""},
		{"en", "C, C++ and C#.", "c", "C"},
		{"en", "C, C++ and C#.", "c++", "C++"},
		{"en", "C, C++ and C#.", "c#", "C#"},
		{"en", "ERR_CONN_42.", "conn", "CONN"},
		{"en", "in v1.2.3.", "1.2.3", "v1.2.3"},
		{"en", "call parseHTTPRequest()", "request", "Request"},
		{"en", "on GitHub", "github", "GitHub"},
		{"en", "def __init__(self)", "init", "init"},
		{"de", "Die Straße", "STRASSEN", "Straße"},
		{"de-AT", "Die Schlüssel", "schlussels", "Schlüssel"},
		{"es", "la configuración", "configuraciones", "configuración"},
		{"es", "la configuración", "configuracion", "configuración"}, //nolint:misspell // Spanish
		{"fr", "l'élève", "eleves", "élève"},
		{"tr", "İstanbul", "istanbul", "İstanbul"},
		{"pl", "Łódź", "lodz", "Łódź"},
		{"ru", "зелёная ёлка", "елки", "ёлка"},
		{"el", "ΟΔΟΣ", "οδός", "ΟΔΟΣ"},
		{"ar", "كِتَاب", "كتاب", "كِتَاب"},
		{"hi", "काम", "कम", ""},
		{"zh", "请先重置密码再登录", "密码", "密码"},
		{"zh", "请先重置密码再登录", "密", "密"},
		{"zh", "用API登录", "api", "API"},
		{"ko", "\u1112\u1161\u11ab\u1100\u1173\u11af을", "한글", "\u1112\u1161\u11ab\u1100\u1173\u11af"},
	} {
		if got := strings.Join(matched(c.language, c.text, c.query), "|"); got != c.want {
			t.Errorf("%q in %q (%s) matches %q; want %q", c.query, c.text, c.language, got, c.want)
		}
	}
}

func TestFunctionWords(t *testing.T) {
	const text = "A note: what the WHO says of vitamin A isn't it's own"
	var content []string
	for _, token := range analysis.New("en").Append(nil, text, nil) {
		if !token.Is(analysis.Stop) {
			content = append(content, text[token.Start:token.End])
		}
	}
	if got := strings.Join(content, " "); got != "note WHO says vitamin A own" {
		t.Errorf("content words are %q", got)
	}
}

func TestMarkupHoldsNoWords(t *testing.T) {
	a := analysis.New("en")
	got := a.Append(nil, "[guide](secret.md) next", [][2]int{{0, 1}, {6, 18}})
	if len(got) != 2 || got[0].Start != 1 || got[0].End != 6 || got[1].Start != 19 {
		t.Errorf("tokens are %+v", got)
	}
}

func TestMarkupInsideAWord(t *testing.T) {
	const text = `ERR\_42 caf&eacute; one<br>two`
	markup := [][2]int{{3, 4}, {11, 19}, {23, 27}}
	if got := analysis.Unmarked(text, markup); got != "ERR_42 café one two" {
		t.Errorf("shown as %q", got)
	}
	a := analysis.New("en")
	plain, tokens := a.Append(nil, "ERR_42 café one two", nil), a.Append(nil, text, markup)
	var pieces []string
	for i, token := range tokens {
		if pieces = append(pieces, text[token.Start:token.End]); token.Term != plain[i].Term {
			t.Errorf("token %d differs from the plain text's", i)
		}
	}
	if got := strings.Join(pieces, " "); got != `ERR\_42 ERR 42 caf&eacute; one two` {
		t.Errorf("tokens cover %s", got)
	}
}

func TestTokensLieInTheTextWhateverIsCached(t *testing.T) {
	warm := analysis.New("en")
	rapid.Check(t, func(t *rapid.T) {
		alphabet := rapid.OneOf(rapid.RuneFrom([]rune("aAbC1 _.-+#'é\u0301\u00ad密ｰﾞ＿＋ß½\n")), rapid.Rune())
		text := rapid.StringOf(alphabet).Draw(t, "text")
		tokens := warm.Append(nil, text, nil)
		if cold := analysis.New("en").Append(nil, text, nil); !slices.Equal(tokens, cold) {
			t.Fatalf("warm %v, cold %v", tokens, cold)
		}
		for _, token := range tokens {
			if token.Start >= token.End || !utf8.ValidString(text[token.Start:token.End]) {
				t.Fatalf("bad range in %+v", token)
			}
		}
	})
}

func FuzzAppend(f *testing.F) {
	f.Add("a__b C++ \xff"+strings.Repeat("x-", 200), 3, 1)
	a := analysis.New("fr")
	f.Fuzz(func(t *testing.T, text string, from, to int) {
		for _, token := range a.Append(nil, text, [][2]int{{from, to}}) {
			if token.Start < 0 || token.Start >= token.End || int(token.End) > len(text) {
				t.Fatalf("bad range in %+v", token)
			}
		}
	})
}

func TestFeatures(t *testing.T) {
	a := analysis.New("en")
	shared := func(x, y string) (n int) {
		theirs := analysis.AppendFeatures(nil, a.Append(nil, y, nil), false)
		for _, feature := range analysis.AppendFeatures(nil, a.Append(nil, x, nil), false) {
			if slices.Contains(theirs, feature) {
				n++
			}
		}
		return n
	}
	for _, c := range []struct {
		x, y string
		want int
	}{
		{"the boundary layers", "a boundary-layer", 1},
		{"the boundary layer", "boundary, layer", 0},
		{"visit Oslo", "near Oslo", 1},
		{"Water is wet", "Water and ice", 0},
		{"see ERR_42", "ERR_42 is bad", 1},
		{"Keys are kept in the vault.", "First. keys are kept in the vaults", 1},
		{"Keys are kept in the vault.", "Keys are not kept in the vault.", 0},
		{"Keys are kept in the vault.", "Keys are kept in the vault?", 0},
	} {
		if got := shared(c.x, c.y); got != c.want {
			t.Errorf("%q and %q share %d features; want %d", c.x, c.y, got, c.want)
		}
	}
}

func TestDetector(t *testing.T) {
	for text, want := range map[string]string{
		"The key is in the drawer of the desk.":                    "en",
		"Der Schlüssel liegt in der Schublade und ist nicht neu.":  "de",
		"La clé est dans le tiroir et elle ne marche pas.":         "fr",
		"La llave está en el cajón de la mesa y no es para mí.":    "es",
		"De sleutel ligt in de la van het bureau en is niet oud.":  "nl",
		"Klucz jest w szufladzie, ale nie pasuje do drzwi na dole": "pl",
		"Ключ лежит в ящике, но он не подходит.":                   "ru",
		"请先重置 API 密码再登录":                                           "zh",
		"設定画面で認証情報を更新してください":                                       "ja",
		"SKU-1 Widget; SKU-2 Gadget de luxe":                       "en",
		"":                                                         "en",
	} {
		var d analysis.Detector
		if d.Add(text); d.Language() != want {
			t.Errorf("%q is taken for %s; want %s", text, d.Language(), want)
		}
	}
}

func TestParseLanguage(t *testing.T) {
	for tag, want := range map[string]string{"EN": "en", "pt-BR": "pt", "nb": "no", "deu": "de", "": "", "und": "", "klingon!": ""} {
		if got, ok := analysis.ParseLanguage(tag); got != want || ok != (want != "") {
			t.Errorf("%q gives %q, %v", tag, got, ok)
		}
	}
}
