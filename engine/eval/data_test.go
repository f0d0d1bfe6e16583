package eval

import (
	"strings"
	"testing"
)

func TestDataReadsAsPeopleSaveIt(t *testing.T) {
	for _, c := range [][2]string{
		{".csv", "\ufeffinput;label\r\nhé;a\r\n\r\nho;b\r\n"},
		{".jsonl", "\ufeff{\"input\": \"hé\"}\r\n\r\n{\"input\": \"ho\"}"},
		{".txt", "{\"input\": \"hé\"}\n{\"input\": \"ho\"}\n"},
	} {
		rows, _, err := parseData([]byte(c[1]), c[0])
		if err != nil || len(rows) != 2 || rows[0].Fields["input"] != "hé" || rows[1].Number != 2 {
			t.Errorf("%q: %v, %v", c[1], rows, err)
		}
	}
}

func TestBadDataIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                               "no rows",
		"{}\n\n{oops":                      "line 3 is not JSON",
		"[1]":                              "line 1 is not an object",
		`{"files": {"../x": ""}}`:          `row 1: "files": "../x" is not inside`,
		`{"files": {"/x": ""}}`:            "is not inside",
		`{"files": {"a/../../x": ""}}`:     "is not inside",
		`{"files": "{\"../x\": \"\"}"}`:    "is not inside",
		`{"files": {"x": {"deep": "no"}}}`: "must be a string",
	} {
		if _, _, err := parseData([]byte(text), ".jsonl"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %s", text, err, want)
		}
	}
}
