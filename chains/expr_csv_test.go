package chains

import (
	"strings"
	"testing"
)

func TestCSVFunctions(t *testing.T) {
	for text, want := range map[string]string{
		`fromCSV("Open tickets\r\n\r\nid;text\r\n007;\"a\nb\"\r\n")`: `[{"id":"007","text":"a\nb"}]`,
		`fromCSV("")`: `[]`,
		`toCSV([{b: "=1+1", a: -5}, {a: "x,y", c: [1]}])`:  "a,b,c\n-5,'=1+1,\n\"x,y\",,[1]\n",
		`toCSV([{a: 1.5, b: 2, c: 3}], ["b", "a", "why"])`: "b,a,why\n2,1.5,\n",
		`toCSV([], ["a"])`: "a\n",
		`toCSV([])`:        "",
		`fromCSV("a,b\n1,x\n2,y") | filter(.a == "2") | toCSV()`: "a,b\n2,y\n",
	} {
		if got, err := evalText(t, text, testScope()); err != nil || got != want {
			t.Errorf("%s = %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		`fromCSV("a,b\n1,2\n3,4,5")`:              "fromCSV: line 3 has 3 cell(s)",
		`toCSV(input)`:                            `toCSV takes a list of objects, not "in"`,
		`toCSV([{a: 1}, 2])`:                      `item 2 is "2"`,
		`toCSV([{a: 1}], "a")`:                    "a list of names",
		`toCSV([{a: 1}], ["A"])`:                  "no row has any of the columns",
		`toCSV(map(1..4000, ({(string(#)): 1})))`: "limit",
	} {
		if _, err := evalText(t, text, testScope()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", text, err, want)
		}
	}
}

func TestTheCheckerKnowsTheCSVFunctions(t *testing.T) {
	for over, want := range map[string]string{"toCSV(input)": `"over" must give a list`, "fromCsv(input)": `"fromCSV"`, "fromCSV()": "not enough arguments"} {
		_, found := Compile(Source{"chain.json", `{"tasks": [{"id": "a", "handler": "map", "over": "` + over + `", "run": [{"id": "b", "handler": "noop"}]}]}`}, Options{})
		if err := found.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", over, err, want)
		}
	}
}
