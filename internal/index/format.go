// Package index builds and searches the immutable file that holds one World: docs/index-format.md gives its layout.
package index

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// FormatVersion changes with the layout and with anything baked into it, such as the BM25 constants.
// It is part of an index's profile, beside analysis.Version.
const FormatVersion = 1

// MaxRegions is the most regions, and the most documents, in one index: a posting names one in 24 bits.
const MaxRegions = 1<<24 - 1

var (
	// ErrCorrupt means that the bytes are not a whole index.
	ErrCorrupt = errors.New("the index file is damaged")
	// ErrVersion means that the index was built with another format or analyser, and must be compiled again.
	ErrVersion = errors.New("the index file is of another version")
	// ErrEmpty means that no document had a region.
	ErrEmpty = errors.New("there are no regions to index")
	// ErrTooLarge means that there were more than MaxRegions regions or documents.
	ErrTooLarge = fmt.Errorf("an index holds at most %d regions", MaxRegions)
)

const (
	magic       = "RANKLOOP"
	alignment   = 64 // of each section, for vector loads
	trailerSize = 8  // the contents' length and checksum
)

// Info describes an index.
type Info struct {
	Language   string `json:"language"`
	Documents  int    `json:"documents"` // those with a region
	Regions    int    `json:"regions"`
	Vectors    int    `json:"vectors"`    // 0 in an index built without an embedder
	Dimensions int    `json:"dimensions"` // likewise
}

// contents is the JSON object near the end of the file.
type contents struct {
	Format   int `json:"format"`
	Analyser int `json:"analyser"`
	Info
	Sections [sectionCount][2]uint64 `json:"sections"` // start and end
}

// Sections, in file order.
const (
	secRecords = iota
	secDocumentRecords
	secRegionRecords
	secFirstRegion
	secRegionDocument
	secFirstVector
	secVectorRegion
	secWords
	secDocumentWords
	secFeatures
	secSpellings
	secDocumentIDs
	secMetadata
	secVectors
	sectionCount
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// output counts what is written. Its first error sticks, and Flush returns it.
type output struct {
	*bufio.Writer
	sink countingWriter
}

type countingWriter struct {
	w    io.Writer
	size uint64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	c.size += uint64(len(p))
	return c.w.Write(p)
}

func newOutput(w io.Writer) *output {
	o := &output{sink: countingWriter{w: w}}
	o.Writer = bufio.NewWriterSize(&o.sink, 256<<10)
	return o
}

func (o *output) offset() uint64 { return o.sink.size + uint64(o.Buffered()) }
func (o *output) put(p []byte)   { _, _ = o.Write(p) }

// Arrays of little-endian integers inside the file. An index out of range reads as 0, so that damage cannot panic.
type (
	uint32s []byte
	uint64s []byte
)

func (a uint32s) len() int { return len(a) / 4 }
func (a uint64s) len() int { return len(a) / 8 }

func (a uint32s) at(i int) int {
	if uint(i) >= uint(a.len()) {
		return 0
	}
	return int(le.Uint32(a[4*i:]))
}

func (a uint64s) at(i int) uint64 {
	if uint(i) >= uint(a.len()) {
		return 0
	}
	return le.Uint64(a[8*i:])
}

func (a *uint32s) add(v int)    { *a = le.AppendUint32(*a, uint32(v)) }
func (a *uint64s) add(v uint64) { *a = le.AppendUint64(*a, v) }

// slice is data[start:end], or nil if that is out of range.
func slice(data []byte, start, end uint64) []byte {
	if start > end || end > uint64(len(data)) {
		return nil
	}
	return data[start:end]
}
