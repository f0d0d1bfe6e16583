package engine

import (
	"testing"

	"github.com/catena/catena/chains"
)

func TestJSONAmongProseIsReadOnlyIfItStandsAlone(t *testing.T) {
	for text, want := range map[string]string{
		"Here it is: {\"n\": 1}. Done.":                       `{"n":1}`,
		"```json\n[{\"n\": 1}]\n```\nNext:\n- [ ] fix it [1]": `[{"n":1}]`,
		"```json\n{\"code\": \"```go\\nx\\n```\"}\n```":       "{\"code\":\"```go\\nx\\n```\"}",
		"```\n42\n```":                                           `42`,
		"```json\n[7]\n```":                                      `[7]`,
		`See [the "}" above]: {"n": 3}`:                          `{"n":3}`,
		`{"n": 1}, that is {"n":1}`:                              `{"n":1}`,
		"[{\"n\": 1}]\nHad there been none I would give [].":     "",
		"[{\"n\": 1},]\nHad there been none I would give [].":    "",
		`Not {"n": 1} but {"n": 2}.`:                             "",
		`{"why": "a stray }", "inner": {"n": 1}, oops}`:          "",
		`{"why": "a \" and a }", "inner": {"n": 1},} {"n": 2}`:   "",
		`So: {"a:": {"ok": false, "ok": true}}`:                  "",
		`So: {"a:": "b\":", "c": [{"d": 1}]}`:                    `{"a:":"b\":","c":[{"d":1}]}`,
		"I cannot say, but see [1].":                             "",
		"```json\n{\"n\": 1}\n```\nor\n```json\n{\"n\": 2}\n```": "",
	} {
		if value, err := soleJSON(text); chains.Text(value) != want || (err == nil) != (want != "") {
			t.Errorf("in %q read %s and %v, want %q", text, chains.Text(value), err, want)
		}
	}
}
