package chains

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestANumberPrintsAsItWasWritten(t *testing.T) {
	for text := range strings.FieldsSeq("12345678901234567890 9007199254740993 1250000.5 1e21 1E+3 0.10 1.0 -0 -0.0 0.0000001 100000000000000000000 0.1") {
		value, err := DecodeJSON([]byte(text))
		stored, _ := json.Marshal(value)
		if err != nil || Text(value) != text || string(stored) != text {
			t.Errorf("%s prints as %s and is stored as %s, %v", text, Text(value), stored, err)
		}
	}
}

func TestEqualNumbersHaveOneCanonicalForm(t *testing.T) {
	for want, forms := range map[any][]any{
		2:                                     {2, 2.0, json.Number("2.0"), json.Number("0.2e1")},
		0:                                     {json.Number("-0"), json.Number("0.00")},
		-0.05:                                 {json.Number("-0.050"), json.Number("-5e-2")},
		json.Number("1000000000000000000000"): {1e21, json.Number("1e21"), json.Number("1000000000000000000000.0")},
	} {
		for _, form := range forms {
			if got := canonical(form); got != want {
				t.Errorf("canonical(%#v) = %#v, want %#v", form, got, want)
			}
		}
	}
}

func nestedLists(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestJSONPastALimitIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		nestedLists(MaxValueDepth + 1):                   "1,000 levels",
		`{"a": 1e9999999}`:                               "exponent of 1e9999999",
		`[-1E-1000]`:                                     "exponent",
		strings.Repeat("7", 1001):                        "1,000 characters",
		"[" + strings.Repeat("0,", MaxValueItems) + "0]": "10,000,000 items",
		"\"caf\xe9\"":                                    "not UTF-8",
		`"cut \ud83d"`:                                   `\ud83d, which is half`,
		`"\ude00\ud83d"`:                                 "half",
	} {
		if _, err := DecodeJSON([]byte(text)); !errors.Is(err, ErrUnfitValue) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: err = %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{nestedLists(MaxValueDepth), `"` + nestedLists(2000) + ` \" 1e9999999"`, `["\ud83d\ude00", "\\ud83d", 1e0999, true, false]`} {
		if _, err := DecodeJSON([]byte(text)); err != nil {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}

func TestWhatWasStoredIsReadPastTheLimits(t *testing.T) {
	deep := []byte(nestedLists(5000))
	if _, err := DecodeStoredJSON(deep); err != nil {
		t.Error(err)
	}
	first := &Scope{Format1: true}
	if _, err := first.DecodeJSON(deep); err != nil {
		t.Error(err)
	}
	if got, _ := first.DecodeJSON([]byte("1.50")); got != 1.5 {
		t.Errorf("a step of format 1 read 1.50 as %#v", got)
	}
}

func TestCheckValueCountsASharedPartEachTime(t *testing.T) {
	var shared any = strings.Repeat("x", 1<<20)
	for range 60 {
		shared = []any{shared, shared}
	}
	if err := new(Scope).CheckValue(shared); !errors.Is(err, errTooLarge) {
		t.Errorf("err = %v", err)
	}
	deepest, _ := DecodeJSON([]byte(nestedLists(MaxValueDepth)))
	if err := new(Scope).CheckValue(deepest); err != nil {
		t.Error(err)
	}
	if err := new(Scope).CheckValue(map[string]any{"a": deepest}); !errors.Is(err, errTooDeep) {
		t.Errorf("err = %v", err)
	}
}
