package engine_test

import (
	"testing"

	"github.com/catena/catena/engine"
)

func TestANeighbourhoodHoldsTenLanesOrVisits(t *testing.T) {
	for at, want := range map[engine.Address]string{
		"": "", "step12/34": "", "each[9]/chat#9": "", "both[left]": "",
		"each[120]": "each[12", "each[129]/chat#2~1/0": "each[12", "each[129]/both[left]": "each[12",
		"each[129]/chat#10": "each[129]/chat#1", "chat#4567:compact": "chat#456",
	} {
		if got := at.Neighbourhood(); got != want {
			t.Errorf("%q is in %q, want %q", at, got, want)
		}
	}
}
