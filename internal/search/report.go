package search

// Report says what became of a search's report: its event, or the code that refused it.
type Report struct {
	EventID string `json:"eventId,omitzero"`
	Created *bool  `json:"created,omitzero"`
	Code    string `json:"code,omitzero"`
}
