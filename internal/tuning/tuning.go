// Package tuning learns from reviewed queries and lays what it learned over an index. It knows no database.
//
// A search looks up the reviewed queries that are most like its own. Only those act on it, and each passage
// through the nearest of its queries, so a passage gains nothing on other topics by having been chosen often.
package tuning

import "rankloop/internal/pipeline"

// Settings are the numbers that a fit chooses. At 0 each of the first three is off.
type Settings struct {
	// Attach is how much the words of a reviewed query count as its passages' own.
	Attach float64 `json:"attach"`
	// Move is the share of the way that a passage's vector goes toward its reviewed query's.
	Move float64 `json:"move"`
	// Lift is what a passage gains in the fusion from a query just like the search's, in first places.
	Lift    float64          `json:"lift"`
	Weights pipeline.Weights `json:"weights"`
}
