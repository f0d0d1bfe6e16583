package chat

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// onScreen gives the text that is left once a terminal has carried out the codes.
func onScreen(written string) string {
	erase := regexp.MustCompile("\x1b\\[(\\d+)D\x1b\\[K")
	text := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(written, "")
	for at := erase.FindStringSubmatchIndex(text); at != nil; at = erase.FindStringSubmatchIndex(text) {
		columns, _ := strconv.Atoi(text[at[2]:at[3]])
		before := []rune(text[:at[0]])
		text = string(before[:len(before)-columns]) + text[at[1]:]
	}
	return strings.ReplaceAll(text, " \n", "\n")
}

func TestMarkdownReadsTheSameHoweverItIsCut(t *testing.T) {
	for text, want := range map[string]string{
		"## Title\n**a** `b` ``c`d``":            "Title\na b c`d",
		"*.go, 2 * 3, *p, a**b, **/x":            "",
		"#hash\n--flag\n-1\n__init__":            "",
		"````\n```\n# **x**\n````\n# y":          "````\n```\n# **x**\n````\ny",
		"> q\n  * i\n---":                        "│ q\n  • i\n" + strings.Repeat("─", 15),
		"- one two three four five sixty seven":  "• one two three four five\n  sixty seven",
		"12. one two three four five sixty":      "12. one two three four five\n    sixty",
		"https://example.com/a/very/long/path/x": "",
		"ends with `":                            "",
		strings.Repeat("*", 300) + "x":           "",
	} {
		if want == "" {
			want = text
		}
		whole, cut := newMarkdown(30), newMarkdown(30)
		var pieces strings.Builder
		for _, r := range text {
			pieces.WriteString(cut.feed(string(r)))
		}
		if a, b := onScreen(whole.feed(text)+whole.flush()), onScreen(pieces.String()+cut.flush()); a != want || b != want {
			t.Errorf("%q gives %q whole and %q in pieces, want %q", text, a, b, want)
		}
	}
}
