package llm

import (
	"encoding/json"
	"testing"
)

func TestACostIsShownWithoutLookingFree(t *testing.T) {
	for cost, want := range map[Cost]string{
		{}: "unknown", {Nano: 5}: "unknown", USD(0): "$0", USD(0.000000002): "$0.000000002", USD(0.0004237): "$0.000424",
		USD(0.05): "$0.05", USD(0.1): "$0.10", USD(0.1234): "$0.123", USD(5): "$5.00", USD(1234.567): "$1234.57",
	} {
		if got := cost.String(); got != want {
			t.Errorf("%#v is %q, want %q", cost, got, want)
		}
	}
}

func TestASumWithAnUnknownPartIsUnknown(t *testing.T) {
	var old, priced Usage
	if err := json.Unmarshal([]byte(`{"input": 7, "output": 1}`), &old); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(`{"input": 1, "output": 1, "usd": 0.1}`), &priced); err != nil {
		t.Fatal(err)
	}
	if got := (Usage{}).Plus(priced).Plus(Usage{}).Plus(priced).Plus(priced).Cost(); got != USD(0.3) {
		t.Errorf("three priced replies cost %#v", got)
	}
	for _, sum := range []Usage{old.Plus(priced), priced.Plus(old).Plus(priced)} {
		if data, _ := json.Marshal(sum.Cost()); string(data) != "null" {
			t.Errorf("%+v costs %s", sum, data)
		}
	}
}
