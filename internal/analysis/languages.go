package analysis

import (
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
	bcp47 "golang.org/x/text/language"
)

type language struct {
	code    string
	stemmer func(*snowballstem.Env) bool // nil leaves words whole
	stops   map[string]bool              // folded
}

func (l *language) stem(word string) string {
	if l.stemmer == nil {
		return word
	}
	env := snowballstem.NewEnv(word)
	l.stemmer(env)
	return env.Current()
}

func newLanguage(code string, stemmer func(*snowballstem.Env) bool, stops string) *language {
	l := &language{code: code, stemmer: stemmer, stops: make(map[string]bool)}
	for word := range strings.FieldsSeq(stops) {
		l.stops[fold(word)] = true
	}
	return l
}

// ParseLanguage reduces a BCP 47 tag such as "pt-BR" to its language code, and reports whether it is one.
func ParseLanguage(tag string) (code string, ok bool) {
	parsed, err := bcp47.Parse(tag)
	base, confidence := parsed.Base()
	if err != nil || confidence != bcp47.Exact {
		return "", false
	}
	if code = base.String(); code == "nb" || code == "nn" {
		code = "no"
	}
	return code, true
}

func languageOf(tag string) *language {
	code, _ := ParseLanguage(tag)
	switch code {
	case "zh", "ja", "ko", "th": // the words with spaces around them are mostly English
		code = "en"
	}
	for _, l := range languages {
		if l.code == code {
			return l
		}
	}
	return &language{code: code}
}

// English stands first, and so wins a tie in detection.
var languages = []*language{
	newLanguage("en", english.Stem, `a about also am an and any are aren as at be because been being both but by can could did didn
		do does doesn doing don for from had has have having he her here him his how i if in into is isn it its itself may me
		might must my no nor not of on or our shall she should so some such than that the their them then there these they this
		those to too very was wasn we were what when where whether which while who whom whose why will with would you your`),
	newLanguage("de", german.Stem, `aber als am an auch auf aus bei bin bis da das dass dem den der des die dies diese diesem diesen
		dieser dieses du durch ein eine einem einen einer eines er es für gab gibt haben hat hatte hatten ich ihr ihre im in ist kann
		man mit nach nicht noch oder sein seine seiner sich sie sind so über um und vom von vor wann war waren warum was welche
		welchem welchen welcher welches wem wen wenn wer werden wie wir wird wo wurde wurden zu zum zur`),
	newLanguage("fr", french.Stem, `à au aux avec ce ces cette comment dans de des du elle en est et il ils je la le les leur mais
		mon ne nous on ou par pas pour pourquoi qu quand que quel quelle quelles quels qui sa se ses son sont sur un une vous y`),
	newLanguage("es", spanish.Stem, `a al como con cual cuando de del donde el ella en es esta este fue ha la las le lo los más
		me mi no o para pero por que quien se si son su sus un una y`),
	newLanguage("it", italian.Stem, `a al alla anche che chi come con da dal dei del della delle di dove e gli ha i il in la le lo
		ma nel nella non o per perché più quale quando questo si sono su un una`),
	newLanguage("pt", portuguese.Stem, `a ao as com como da das de do dos e ela ele em foi mais mas na não nas no nos o onde os ou
		para pela pelo por qual quando que quem são se seu sua um uma`),
	newLanguage("nl", dutch.Stem, `aan als bij dan dat de deze die dit door een en er heeft het hij hoe ik in is je maar met naar
		niet of om ook op te uit van voor waar was wat welke werd wie wordt zijn`),
	newLanguage("sv", swedish.Stem, `är att av de den det du en ett för från han har hon hur i inte jag kan med men och om på
		sig som till vad var vem vi vilken`),
	newLanguage("da", danish.Stem, `af at blev de den der det du efter en er et for fra han har hun hvad hvem hvordan hvor i ikke
		jeg kan med men og om på sig som til var vi`),
	newLanguage("no", norwegian.Stem, `å av at ble de den det du en er et etter for fra han har hun hva hvem hvordan hvor i ikke
		jeg kan med men og om på seg som til var vi`),
	newLanguage("fi", finnish.Stem, `ei että hän ja joka jos kanssa kuin kun mikä mitä miten mutta myös ne niin ole oli on ovat
		se sekä sen tai tämä`),
	newLanguage("hu", hungarian.Stem, `a az azt csak de egy el és ez hogy hogyan is ki meg mi mint nem vagy van volt`),
	newLanguage("ro", romanian.Stem, `a al au care ce cu cum de din este fost în la mai nu o pe pentru sau se să și sunt un`),
	newLanguage("tr", turkish.Stem, `ama bir bu çok da daha de en gibi için ile kim mi nasıl ne nedir olan olarak ve veya`),
	newLanguage("ga", irish.Stem, `ag agus an ar atá bhí go i is le na ní sa sé seo sin tá`),
	newLanguage("ru", russian.Stem, `а был была были было бы в во вы где да для до его ее если же за и из или их к как какой
		когда кто ли мы на не но о он она они от по при с со так то у что это я`),
	newLanguage("ar", arabic.Stem, `أن أو إلى التي الذي على عن في كان كيف لا ما مع من هذا هذه هل هو هي و`),
	newLanguage("ta", tamil.Stem, `ஒரு மற்றும் இந்த அந்த என்று இது`),
	newLanguage("uk", nil, `але було був в від для до з за і із його на не та у це що як який`),
	newLanguage("pl", nil, `a co czy dla do i jak jest na nie o od oraz po przez się są to w z za że`),
	newLanguage("cs", nil, `a ale by byl co do jak jako je jsou k na nebo o od po pro se s to v ve z za že`),
	newLanguage("id", nil, `adalah akan apa atau bagaimana dalam dan dari dengan di ini itu ke pada tidak untuk yang`),
	newLanguage("vi", nil, `các cho có của đã để được không là một này những trong và với`),
}
