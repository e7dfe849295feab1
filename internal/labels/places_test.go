package labels_test

import (
	"bytes"
	"slices"
	"testing"

	"rankloop/internal/index"
	"rankloop/internal/labels"
	"rankloop/internal/pairs"
)

func TestAPassageIsFoundByItsText(t *testing.T) {
	const (
		refunds  = "Refunds go back to the card that paid, and take up to five working days to arrive there."
		invoices = "Invoices are sent on the first of each month. They list every seat that was in use."
	)
	var file bytes.Buffer
	_, err := index.Build(t.Context(), &file, "en", func(yield func(index.Document, error) bool) {
		for _, d := range []index.Document{
			{ID: "billing", Regions: []index.Region{{Text: refunds}, {Text: invoices}}},
			{ID: "cafe", Regions: []index.Region{{Text: "The cafe\u0301  opens\nat nine."}, {Text: "Not supported."}}},
			{ID: "export", Regions: []index.Region{{Text: "Not supported."}, {Text: "请先重置密码再登录。之后可以修改头像。"}}},
		} {
			yield(d, nil)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	ix, err := index.Open(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	places := labels.Survey(ix)
	for _, c := range []struct {
		text, externalID string
		want             []int
	}{
		{"The café opens at nine.", "", []int{2}},
		{"Billing\n" + refunds + "\n\n" + invoices, "", []int{0, 1}},
		{"They list every seat that was in use.", "", []int{1}},
		{"Refunds go back to the card that paid, and take up to ten working days to arrive there.", "", []int{0}},
		{"请先重置密码再登录", "", []int{5}},
		{"Not supported.", "export", []int{4}},
		{"Not supported.", "renamed", []int{3, 4}},
		{"Refunds of invoices take five days by card.", "", nil},
	} {
		var placed labels.Pair
		places.Place(&placed, pairs.Pair{Positive: c.text, PositiveExternalID: c.externalID})
		if got := slices.Sorted(slices.Values(places.Regions(placed.Positive))); !slices.Equal(got, c.want) || placed.Matched != (c.want != nil) {
			t.Errorf("%q is in %v, not %v", c.text, got, c.want)
		}
	}
}
