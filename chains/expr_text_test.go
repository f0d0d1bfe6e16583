package chains

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestExpressionsTakeALongTextApart(t *testing.T) {
	type list = []any
	for text, want := range map[string]any{
		`chunks("ab\ncd\nefgh\n", 2)`: list{"ab\ncd\n", "efgh\n"},
		`chunks("hello world", 2)`:    list{"hello ", "world"},
		`chunks("", 1)`:               list{},
		`chunks(tasks.chat, 1000)`:    list{"hello"},
		`parseDiff("words")`:          map[string]any{"words": "words", "files": list{}},
		`map(parseDiff("--- a/x\n+++ b/x\n@@ -3 +3 @@\n-a\n+b\n").files, [.path, .status, .added, .removed, .text])`: list{
			list{"x", "changed", 1, 1, "    |@@ -3 +3 @@\n    |-a\n   3|+b\n"},
		},
	} {
		got, err := taskWith(t, "expr", text).Expr.Eval(testScope())
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %#v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{`chunks("a", 0)`: "above 0", `chunks("a", "b")`: "above 0", `parseDiff("@@ -1 +1 @@")`: "line 1"} {
		if _, err := taskWith(t, "expr", text).Expr.Eval(testScope()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestChunksAreTheWholeTextInWholeCharacters(t *testing.T) {
	letters := []rune("ab ,\nö語😀")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := make([]rune, random.IntN(60))
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		size := bytesPerToken * (1 + random.IntN(8))
		var joined strings.Builder
		for _, part := range chunks(string(text), size) {
			part := part.(string)
			if part == "" || len(part) > size || !utf8.ValidString(part) {
				t.Fatalf("%q in parts of %d has %q", string(text), size, part)
			}
			joined.WriteString(part)
		}
		if joined.String() != string(text) {
			t.Fatalf("%q became %q", string(text), &joined)
		}
	}
}
