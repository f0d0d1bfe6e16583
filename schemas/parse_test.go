package schemas

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func mustParse(t testing.TB, text string) *Document {
	t.Helper()
	doc, found := Parse("f.json", []byte(text))
	if len(found) > 0 {
		t.Fatal(found)
	}
	return doc
}

// brief gives one line for each finding.
func brief(found Diagnostics) string {
	var lines []string
	for _, d := range found {
		lines = append(lines, fmt.Sprintf("%d:%d: %s%s", d.Line, d.Col, d.Message, prefixed(" | ", d.Hint)))
	}
	return strings.Join(lines, "\n")
}

func TestFilesReadAlikeHoweverTheyWereSaved(t *testing.T) {
	const clean = "{\n  \"é😀\": \"a // b\", \"n\": [12345678901234567890]\n}"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"BOM":             "\uFEFF" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"trailing commas": strings.Replace(clean, "]", ",],", 1),
		"comments":        `/* " ` + strings.Repeat("[", 200) + " */" + clean + " // no line break follows",
	} {
		t.Run(name, func(t *testing.T) {
			doc := mustParse(t, text)
			var got any
			want := map[string]any{"é😀": "a // b", "n": []any{json.Number("12345678901234567890")}}
			if err := doc.Decode(&got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("decoded %v, %v", got, err)
			}
			if pos := doc.Pos("/n/0").String(); pos != "f.json:2:25" {
				t.Errorf("position %s", pos)
			}
		})
	}
}

func TestUnreadableFilesNameThePlaceAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "1:1: the file is empty",
		" \n":                    "1:1: the file is empty",
		"{\"a\": 1\n \"b\": 2}":  `2:2: expected "," or "}", found a string | a comma may be missing`,
		`[1 2]`:                  `1:4: expected "," or "]", found "2"`,
		`{"a": [1}`:              `1:9: expected "," or "]", found "}" | this bracket does not match`,
		`{"a" 1}`:                `1:6: expected ":" after the key`,
		`{"a": }`:                `1:7: unexpected "}" | a value is missing`,
		`{"a": 1,, "b": 2}`:      `1:9: unexpected "," | remove the comma`,
		`{a: 1}`:                 `1:2: unexpected "a" | put text in double quotes`,
		`{1: 1}`:                 `1:2: expected a key`,
		`{"a": True}`:            `1:7: unexpected "True"`,
		`{'a': 1}`:               `1:2: unexpected "'" | JSON puts keys and text in straight double quotes`,
		`{“a”: 1}`:               `1:2: unexpected "“" | JSON puts`,
		"{\u00a0}":               `1:2: unexpected "\u00a0" | replace this invisible`,
		"# note\n{}":             `1:1: unexpected "#" | start a comment with //`,
		`{"a": "say "hi""}`:      `1:13: expected "," or "}", found "hi" | write a quote inside a string as \"`,
		`{"é": "C:\users"}`:      `1:10: this backslash starts no escape`,
		"{\"a\": \"x\ny\"}":      `1:7: this string does not end on its line`,
		"{\"a\": \"x\ty\"}":      `1:9: a string cannot hold the control character '\t'`,
		`{"a": "x`:               `1:9: the file ends inside a string`,
		"{\"a\": [1\n\n":         `1:9: the file ends too early`,
		`{} /* x`:                `1:4: this comment is never closed`,
		`{}}`:                    `1:3: unexpected "}" after the end`,
		"{\"a\": \"caf\xe9\"}":   `1:11: the file is not UTF-8 text | save it as UTF-8`,
		"{\x00}\x00":             `1:2: the file is not UTF-8 text`,
		strings.Repeat("[", 1e6): "1:129: values are nested deeper than the limit of 128",

		strings.Repeat(" ", MaxFileBytes) + "1": "0:0: the file is larger than the limit of 4 MiB",
	} {
		if doc, found := Parse("f.json", []byte(text)); doc != nil || !strings.HasPrefix(brief(found), want) {
			t.Errorf("%s:\n got %s\nwant %s", quote(text), brief(found), want)
		}
	}
}

func TestAnErrorCountsTheFindingsThatItLeavesOut(t *testing.T) {
	text := mustParse(t, `{"rules": [`+strings.Repeat("1,", 130)+`]}`).Validate(Policy).Error()
	if strings.Count(text, "error:") != 100 || !strings.HasSuffix(text, "\n… and 30 more") {
		t.Error(text)
	}
}

func TestOnlyCommentKeysMayRepeat(t *testing.T) {
	doc, found := Parse("f.json", []byte(`{"//": 1, "//": 2, "a": 1, "\u0061": 2}`))
	want := `1:28: key "a" is given twice | the first is at line 1, column 20; keep one of them`
	if doc == nil || brief(found) != want {
		t.Errorf("got %s", brief(found))
	}
}

func TestHugeNumbersAreRefusedBeforeTheyAreComputed(t *testing.T) {
	doc, found := Parse("f.json", []byte(`{"rules": [{"action": "deny", "timeout_s": 1e999999999}]}`))
	if got := brief(append(found, doc.Validate(Policy)...)); !strings.HasPrefix(got, "1:44: this number is out of range") {
		t.Error(got)
	}
}

func TestPointersFallBackToTheNearestParent(t *testing.T) {
	doc := mustParse(t, `{"a/b": [1, {"~": 2}]}`)
	for pointer, col := range map[string]int{"": 1, "/a~1b/1/~0": 19, "/a~1b/1/x/y": 13, "/a~1b/7": 9, "/a~1b/-1": 9, "/z": 1} {
		if got := doc.Pos(pointer).Col; got != col {
			t.Errorf("%q is at column %d, want %d", pointer, got, col)
		}
	}
}

func TestCaretLandsInsideEscapedStringsOnLongLines(t *testing.T) {
	padding := strings.Repeat("é", 5000)
	for _, literal := range []string{`"abXcd"`, `"a\n\"\u00e9\ud83d\ude00😀\ud83dXcd"`} {
		var decoded string
		if err := json.Unmarshal([]byte(literal), &decoded); err != nil {
			t.Fatal(err)
		}
		text := `["` + padding + `",` + literal + `,"` + padding + `"]`
		d := mustParse(t, text).ErrorAt("/1", strings.Index(decoded, "X"), "", "here")
		if []rune(text)[d.Col-1] != 'X' || []rune(d.Source)[d.Caret] != 'X' || len(d.Source) > 200 {
			t.Errorf("column %d:\n%s", d.Col, d)
		}
	}
}

func TestDecodeGoesOnPastAWrongType(t *testing.T) {
	var got struct{ A, B int }
	if err := mustParse(t, `{"a": "x", "b": 2}`).Decode(&got); err == nil || got.B != 2 {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzAnyFileGetsAnAnswer(f *testing.F) {
	f.Add(`{"Rules": [{"action": "", "when": [{"key": 1.0, "": null}]}], /* c */ "//": "\u00e9"}`)
	f.Add(`{"tasks": [{"id": "a", "transition": {"branches": [{}]}}], "vars": {"": 1}}`)
	f.Add(`{"contexts": {"": 0, "a%/~": 1e3}, "projects": {"": {"a": 1}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []Kind{Chain, Policy, Config} {
			doc, found := Parse("f.json", []byte(text))
			if doc == nil {
				if found.Err() == nil {
					t.Fatal("refused without a reason")
				}
				return
			}
			found = doc.Validate(kind)
			var value any
			if err := doc.Decode(&value); err != nil {
				t.Fatal(err, found)
			}
		}
	})
}
