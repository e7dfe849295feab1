package index

import "testing"

func TestAFilterValueMatchesHoweverItsAccentsAreComposed(t *testing.T) {
	if valueKey("place", "Cafe\u0301") != valueKey("place", "Caf\u00e9") || valueKey("place", "Cafe") == valueKey("place", "Caf\u00e9") {
		t.Error("the keys do not follow what a reader sees")
	}
}
