package index

import "math"

// The constants of BM25. Impacts are computed with them when an index is built: change FormatVersion with them.
const (
	k1 = 1.2
	b  = 0.75
	// titleCount is how many times a word of the title or a heading counts.
	titleCount = 2
)

// saturation is the part of BM25 that does not depend on the query, in 0..1.
func saturation(count, relativeLength float64) float64 {
	return count / (count + k1*(1-b+b*relativeLength))
}

func idf(holders, regions int) float64 {
	return math.Log1p((float64(max(regions-holders, 0)) + 0.5) / (float64(holders) + 0.5))
}

// documentShare is the part of a region's lexical score that is its whole document's BM25. It keeps a short
// document from losing by being split, and fades for a long one, which says less about each of its regions.
func documentShare(regions int) float64 {
	const shortDocument = 4 // regions
	return 0.5 * min(1, math.Sqrt(shortDocument/float64(regions)))
}

// lengths are the word counts of regions or of documents.
type lengths struct {
	each  []int32
	total float64
}

func (l *lengths) add(n int32) {
	l.each = append(l.each, n)
	l.total += float64(n)
}

func (l *lengths) relative(i int) float64 {
	return float64(l.each[i]) * float64(len(l.each)) / max(l.total, 1)
}

// wordImpact is a region's part of the score. A document of one region has no postings of its own, so its part is added here.
func (w *writer) wordImpact(region int, count float64) float64 {
	document := w.regionDocument.at(region)
	regions := w.regionsOf(document)
	impact := (1 - documentShare(regions)) * saturation(count, w.regionLengths.relative(region))
	if regions == 1 {
		impact += w.documentImpact(document, count)
	}
	return impact
}

func (w *writer) documentImpact(document int, count float64) float64 {
	return documentShare(w.regionsOf(document)) * saturation(count, w.documentLengths.relative(document))
}

func (w *writer) featureImpact(region int, count float64) float64 {
	return saturation(count, w.regionLengths.relative(region))
}

func (w *writer) regionsOf(document int) int {
	return w.firstRegion.at(document+1) - w.firstRegion.at(document)
}
