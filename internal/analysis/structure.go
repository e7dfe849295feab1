package analysis

// Salts that keep the kinds of feature apart.
const nameSalt, claimSalt Term = 1, 2

// A sentence with fewer content words is a label rather than a statement.
const minClaimWords = 3

// AppendFeatures appends the entities and claims of one text's tokens to dst, once for each occurrence.
//
// Entities are key phrases (two content words with no punctuation or function word between them), identifiers,
// and words capitalised inside a sentence. With allNames every content word counts as a name: that suits a query,
// which is typed without capitals, and the entities that a document declares.
//
// A claim is a sentence that is no question, reduced to its stems, so that it matches across case,
// punctuation and inflection.
func AppendFeatures(dst []Term, tokens []Token, allNames bool) []Term {
	var previous Term // the content word just before, or 0
	claim, words := claimSalt, 0
	endSentence := func() {
		if words >= minClaimWords {
			dst = append(dst, claim)
		}
		claim, words = claimSalt, 0
	}
	for _, t := range tokens {
		if t.Is(opensSentence) {
			endSentence()
		}
		if !t.Is(Stop) && (t.Is(Exact) || !t.Is(Extra) && (allNames || t.Is(capital) && !t.Is(opensSentence))) {
			dst = append(dst, chain(nameSalt, t.Term))
		}
		if !t.Is(Extra) {
			claim = chain(claim, t.Term)
			if t.Is(Stop) {
				previous = 0
			} else {
				if previous != 0 && !t.Is(afterPause) {
					dst = append(dst, chain(previous, t.Term))
				}
				previous = t.Term
				words++
			}
		}
		if t.Is(inQuestion) {
			words = 0
		}
	}
	endSentence()
	return dst
}
