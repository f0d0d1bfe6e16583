package chains

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestDecodeJSONLosesNoDigit(t *testing.T) {
	for text, want := range map[string]any{
		"-7": -7, "0.1": 0.1, "1.50": json.Number("1.50"), "1e3": json.Number("1e3"), "null": nil,
		"12345678901234567890123": json.Number("12345678901234567890123"),
		"0.12345678901234567890":  json.Number("0.12345678901234567890"),
		"1e999":                   json.Number("1e999"),
		"1e-999":                  json.Number("1e-999"),
		` {"a": [1, "2"]} `:       map[string]any{"a": []any{1, "2"}},
	} {
		if got, err := DecodeJSON([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %#v, %v; want %#v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "1 2", "{}]", "{"} {
		if got, err := DecodeJSON([]byte(text)); err == nil {
			t.Errorf("%q = %v, want an error", text, got)
		}
	}
}

func TestText(t *testing.T) {
	for want, value := range map[string]any{
		"": nil, `a "b"`: `a "b"`, "1000000000000000000000": 1e21, "0.5": 0.5, "true": true, "1e999": json.Number("1e999"),
		"hello": testScope().Tasks["chat"], `{"a":["<&>",1]}`: map[string]any{"a": []any{"<&>", 1}},
	} {
		if got := Text(value); got != want {
			t.Errorf("Text(%#v) = %q, want %q", value, got, want)
		}
	}
}

func TestFirstNumber(t *testing.T) {
	for text, want := range map[string]float64{
		"7": 7, ` "-2.5" `: -2.5, "score: 7/10": 7, "1 2": 12, "1e3": 1000, "p=.5": 0.5, "It is -3.": -3, "Done. 5": 5,
	} {
		if got, ok := FirstNumber(text); !ok || got != want {
			t.Errorf("FirstNumber(%q) = %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "none", "NaN", "Infinity", "-."} {
		if got, ok := FirstNumber(text); ok {
			t.Errorf("FirstNumber(%q) = %v", text, got)
		}
	}
}

func TestMatchesToken(t *testing.T) {
	for _, c := range []struct {
		operator      Operator
		when, yes, no string
	}{
		{Equals, "a", "a", "A"}, {Contains, "b", "abc", "aBc"}, {StartsWith, "a", "ab", " ab"}, {EndsWith, "b", "ab", "ab\n"},
		{GreaterThan, "5", "score: 7/10", "5"}, {LessThan, "5", "-6", "none"},
		{InRange, "-10--2", "-2", "-1.5"}, {InRange, "0.5 - 2", "0.5", "3"},
	} {
		b := Branch{Operator: c.operator, When: c.when}
		if !b.MatchesToken(c.yes) || b.MatchesToken(c.no) {
			t.Errorf("%s %q should take %q and not %q", c.operator, c.when, c.yes, c.no)
		}
	}
}

func TestParseThink(t *testing.T) {
	for text, want := range map[string]string{"": "", "auto": "", "none": "off", "false": "off", "True": "high", " low ": "low", "xhigh": "xhigh"} {
		if got, ok := ParseThink(text); !ok || got != want {
			t.Errorf("ParseThink(%q) = %q, %v; want %q", text, got, ok, want)
		}
	}
	if _, ok := ParseThink("hard"); ok {
		t.Error(`"hard" is no level`)
	}
}
