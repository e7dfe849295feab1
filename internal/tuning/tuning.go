// Package tuning learns from reviewed queries and lays what it learned over an index. It knows no database.
//
// A search looks up the reviewed queries that are most like its own. Only those act on it, and each passage
// through the nearest of its queries, so a passage gains nothing on other topics by having been chosen often.
package tuning

import "rankloop/internal/pipeline"

// Settings are the numbers that a fit chooses. A lift of 1 equals a first place in every source.
type Settings struct {
	// Words is the lift from a reviewed query that has the very words of the search's.
	Words float64 `json:"words"`
	// Lead is the lift for each unit of a reviewed query's lead beyond Margin. Its lead is how much more
	// like the search's query it is than any passage that its review did not keep.
	Lead    float64          `json:"lead"`
	Margin  float64          `json:"margin"`
	Weights pipeline.Weights `json:"weights"`
}
