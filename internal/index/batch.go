package index

import (
	"fmt"
	"slices"

	"rankloop/internal/analysis"
)

// A batch is a run of documents that one core analyses while the writer takes in earlier ones.
type batch struct {
	documents                  []Document
	firstDocument, firstRegion int
	size                       int // bytes of text and vectors
	done                       chan struct{}

	records                        record
	recordStarts                   []int // each document's, followed by its regions'
	words, documentWords, features []occurrence
	spellings                      []analysis.Term
	regionLengths, documentLengths []int32
	metadata                       [][]string // each document's keys
	err                            error
}

// A reader reduces regions to terms. It is not safe for concurrent use.
type reader struct {
	*analysis.Analyzer
	tokens          []analysis.Token
	words, features []analysis.Term
	content         []analysis.Term // the words less function words
	length          int32           // of the text read, in content words

	// Buffers of the structure source; the maps are empty between searches.
	wordWeights, featureWeights map[analysis.Term]float64
	occurrences                 []occurrence
	probes                      []probe
	strongest                   []weightedTerm
}

func newReader(language string) *reader {
	return &reader{Analyzer: analysis.New(language), wordWeights: map[analysis.Term]float64{}, featureWeights: map[analysis.Term]float64{}}
}

func (r *reader) reset() {
	r.words, r.content, r.features, r.length = r.words[:0], r.content[:0], r.features[:0], 0
}

// read adds a text whose words count the given number of times.
func (r *reader) read(text string, markup [][2]int, times int, allNames bool) {
	r.tokens = r.Append(r.tokens[:0], text, markup)
	r.features = analysis.AppendFeatures(r.features, r.tokens, allNames)
	for range times {
		for _, t := range r.tokens {
			r.words = append(r.words, t.Term)
			if !t.Is(analysis.Stop) {
				r.content = append(r.content, t.Term)
			}
			if !t.Is(analysis.Stop | analysis.Extra) {
				r.length++
			}
		}
	}
}

// readRegion reads a region in its context, and returns where its own words begin and how long its context is.
func (r *reader) readRegion(d *Document, region *Region) (firstWord int, contextLength int32) {
	r.reset()
	for _, line := range region.context(d.Title) {
		r.read(line, nil, titleCount, false)
	}
	firstWord, contextLength = len(r.words), r.length
	r.read(region.Text, region.Markup, 1, false)
	return firstWord, contextLength
}

// readOwn adds the entities and claims that a document brings. They are features only, never words.
func (r *reader) readOwn(d *Document) {
	for _, entity := range d.Entities {
		r.read(entity, nil, 0, true)
	}
	for _, claim := range d.Claims {
		r.read(claim, nil, 0, true)
	}
}

func (b *batch) analyse(r *reader) {
	defer close(b.done)
	r.OnSpelling = func(spelling analysis.Term) { b.spellings = append(b.spellings, spelling) }
	region := b.firstRegion
	for i := range b.documents {
		d := &b.documents[i]
		keys, err := metadataKeys(d.Metadata)
		if err != nil {
			b.err = fmt.Errorf("document %d: %w", b.firstDocument+i+1, err)
			return
		}
		b.metadata = append(b.metadata, keys)
		b.encode(d)
		b.count(r, d, b.firstDocument+i, region)
		region += len(d.Regions)
	}
}

func (b *batch) encode(d *Document) {
	b.recordStarts = append(b.recordStarts, len(b.records))
	b.records = b.records.document(d)
	repeats := make(map[string]int)
	for i := range d.Regions {
		region := &d.Regions[i]
		b.recordStarts = append(b.recordStarts, len(b.records))
		b.records = b.records.region(regionID(d.ID, region.Text, repeats[region.Text]), region)
		repeats[region.Text]++
	}
}

func (b *batch) count(r *reader, d *Document, document, firstRegion int) {
	var whole []analysis.Term
	var wholeLength int32
	for i := range d.Regions {
		firstWord, contextLength := r.readRegion(d, &d.Regions[i])
		if i == 0 { // the document holds its title once
			firstWord, contextLength = 0, 0
			r.readOwn(d)
		}
		if len(d.Regions) > 1 {
			whole = append(whole, r.words[firstWord:]...)
		}
		wholeLength += r.length - contextLength
		b.regionLengths = append(b.regionLengths, r.length)
		b.words = appendOccurrences(b.words, r.words, firstRegion+i)
		b.features = appendOccurrences(b.features, r.features, firstRegion+i)
	}
	b.documentLengths = append(b.documentLengths, wholeLength)
	b.documentWords = appendOccurrences(b.documentWords, whole, document)
}

// appendOccurrences sorts terms, and appends each distinct one with its count.
func appendOccurrences(dst []occurrence, terms []analysis.Term, ordinal int) []occurrence {
	slices.Sort(terms)
	for i, term := range terms {
		if i == 0 || term != terms[i-1] {
			dst = append(dst, occurrence{term, uint32(ordinal), 1})
		} else if last := &dst[len(dst)-1]; last.count < 255 {
			last.count++
		}
	}
	return dst
}
