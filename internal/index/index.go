package index

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"sync"

	"rankloop/internal/analysis"
)

// An Index searches the bytes of an index file in place. It is safe for concurrent use.
// Regions and documents are named by ordinal, from 0, in the order in which they were built.
type Index struct {
	info                                           Info
	records                                        []byte
	documentRecords, regionRecords                 uint64s
	firstRegion, regionDocument                    uint32s
	words, documentWords, features, spellings, ids table
	metadata                                       metadataTable
	vectors                                        vectorTable

	readers      *sync.Pool
	accumulators sync.Pool
}

// readerPools holds a *sync.Pool of readers for each language. Indexes share them, and so their warm word caches.
var readerPools sync.Map

// Open reads the table of contents and nothing more, so data is best memory-mapped. It must stay unchanged while
// the index, or a Query or Scope of it, is in use; whatever else the index returns is a copy.
// Damage that Open cannot see gives wrong results, never a panic: check a file's digest first.
func Open(data []byte) (*Index, error) {
	if len(data) < len(magic)+trailerSize || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, ErrCorrupt
	}
	end := uint64(len(data) - trailerSize)
	trailer := uint32s(data[end:])
	encoded := slice(data, end-uint64(trailer.at(0)), end)
	var c contents
	if int(crc32.Checksum(encoded, castagnoli)) != trailer.at(1) || json.Unmarshal(encoded, &c) != nil {
		return nil, ErrCorrupt
	}
	if c.Format != FormatVersion || c.Analyser != analysis.Version {
		return nil, ErrVersion
	}
	var s [sectionCount][]byte
	for i, span := range c.Sections {
		if s[i] = slice(data, span[0], span[1]); s[i] == nil {
			return nil, ErrCorrupt
		}
	}
	ix := &Index{
		info: c.Info, records: s[secRecords], documentRecords: s[secDocumentRecords], regionRecords: s[secRegionRecords],
		firstRegion: s[secFirstRegion], regionDocument: s[secRegionDocument],
		words: s[secWords], documentWords: s[secDocumentWords], features: s[secFeatures], spellings: s[secSpellings],
		ids: s[secDocumentIDs], metadata: s[secMetadata],
		vectors: vectorTable{first: s[secFirstVector], region: s[secVectorRegion]},
	}
	if c.Regions < 1 || c.Regions != ix.regionRecords.len() || c.Documents < 1 || c.Documents != ix.documentRecords.len() {
		return nil, ErrCorrupt
	}
	if err := ix.vectors.open(s[secVectors], c.Info); err != nil {
		return nil, err
	}
	pool, _ := readerPools.LoadOrStore(c.Language, &sync.Pool{New: func() any { return newReader(c.Language) }})
	ix.readers, _ = pool.(*sync.Pool)
	ix.accumulators.New = func() any { return &accumulator{make([]uint32, c.Regions), make([]uint32, c.Documents)} }
	return ix, nil
}

// Info describes the index.
func (ix *Index) Info() Info { return ix.info }

// Region returns a region, without its vectors.
func (ix *Index) Region(region int) Region { return ix.record(ix.regionRecords.at(region)).region() }

// Document returns a document, without its regions.
func (ix *Index) Document(document int) Document {
	return ix.record(ix.documentRecords.at(document)).document()
}

// DocumentOf returns the ordinal of a region's document.
func (ix *Index) DocumentOf(region int) int {
	return min(ix.regionDocument.at(region), ix.info.Documents-1)
}

// regionsOf returns the regions of the documents from..to-1, as first..end-1.
func (ix *Index) regionsOf(from, to int) (first, end int) {
	return ix.firstRegion.at(from), min(ix.firstRegion.at(to), ix.info.Regions)
}

func (ix *Index) record(offset uint64) cursor {
	return slice(ix.records, offset, uint64(len(ix.records)))
}

func (ix *Index) reader() *reader {
	r, _ := ix.readers.Get().(*reader)
	return r
}
