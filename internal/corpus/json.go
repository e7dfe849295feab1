package corpus

import (
	"cmp"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/fault"
	"rankloop/internal/wire"
)

// name is a document's id in JSON, where exports often have a number.
type name string

func (n *name) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '0' {
		return json.UnmarshalDecode(dec, (*string)(n))
	}
	number, err := dec.ReadValue()
	*n = name(number)
	return err
}

// FromJSON reads {"documents": […]}.
func FromJSON() Reader {
	return func(u *upload, body io.Reader) error {
		raw, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		// The items are decoded one at a time, so that a million empty ones cost no more than their bytes.
		var request struct {
			Documents eachItem `json:"documents"`
		}
		request.Documents.take = u.addJSON
		if err := wire.Decode(raw, &request); request.Documents.refusal == nil {
			return err
		}
		return request.Documents.refusal
	}
}

// eachItem is a JSON list whose items are handed on as they are read.
type eachItem struct {
	take    func(index int, item jsontext.Value) error
	refusal error
}

func (e *eachItem) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, new([]struct{}))
	}
	_, err := dec.ReadToken()
	for i := 0; err == nil && dec.PeekKind() != ']'; i++ {
		var item jsontext.Value
		if item, err = dec.ReadValue(); err == nil {
			e.refusal = e.take(i, item)
			err = e.refusal
		}
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

func (u *upload) addJSON(index int, item jsontext.Value) error {
	var fields struct {
		Record
		ID      name                      `json:"id"`
		OtherID name                      `json:"_id"`
		Text    wire.Field[string]        `json:"text"`
		URL     string                    `json:"url"`
		Others  map[string]jsontext.Value `json:",embed"` //nolint:staticcheck // this JSON library has the option
	}
	var problems fault.Problems
	loc := fault.Body("documents", index)
	if err := wire.Decode(item, &fields); err != nil {
		refusal, _ := fault.As(err)
		if refusal.Problems == nil {
			return err
		}
		problem := refusal.Problems[0]
		return fault.Invalid(loc.At(problem.Loc[1:]...), problem.Type, problem.Msg)
	}
	// A null text is an empty one, as in JSON Lines. An absent one is more likely under another name.
	if !fields.Text.Null {
		fields.Text.Required(&problems, loc.At("text"))
	}
	record := fields.Record
	record.Text, record.URI = fields.Text.Value, cmp.Or(record.URI, fields.URL)
	others := make(map[string]any, len(fields.Others))
	for field, value := range fields.Others {
		if value.Kind() != 'n' {
			others[field] = value
		}
	}
	return u.addRecord(&problems, loc, string(cmp.Or(fields.ID, fields.OtherID)), record, others)
}
