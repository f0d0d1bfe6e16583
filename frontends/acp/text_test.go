package acp

import (
	"strings"
	"testing"
)

func TestTextStaysText(t *testing.T) {
	block := func(text string) string { return fenced("", text) }
	for _, c := range []struct {
		render     func(string) string
		text, want string
	}{
		{escapeMarkdown, `local_fs.read_file: a_b-c.go?x=1&y=2 C:\dir`, `local_fs.read_file: a_b-c.go?x=1&y=2 C:\dir`},
		{escapeMarkdown, "# __init__ *a* `b` ![c](d) <e> ~f~ &lt; \\*", "\\# \\_\\_init\\_\\_ \\*a\\* \\`b\\` !\\[c](d) \\<e> \\~f\\~ \\&lt; \\\\\\*"},
		{oneLine, "a\nb\rc\x1b[2J\u202ed\u0085é", `a ↵ b\x0dc\x1b[2J\u202ed\u0085é`},
		{block, "a\r\n````\n", "`````\na\n````\n`````"},
		{prose, "no model <x>: run `catena config set <key>`", "no model \\<x>: run `catena config set <key>`"},
		{prose, "odd ` [x](y)", "odd \\` \\[x](y)"},
		{prose, "a.json:1:2: bad\n  ^\n", "```\na.json:1:2: bad\n  ^\n```"},
		{prose, "bad key\n# Run `x`", "bad key\n\n\\# Run `x`"},
		{withoutColour, "\x1b[1;31mred\x1b[0m\r\n10%\r20%", "red\n10%\n20%"},
		{forTerminal, "\x1b[31mred\r\x1b[K\x1b]52;c;x\a\n", "\x1b[31mred\r\x1b[K\\x1b]52;c;x\\x07\r\n"},
	} {
		if got := c.render(c.text); got != c.want {
			t.Errorf("%q\n got %q\nwant %q", c.text, got, c.want)
		}
	}
}

func TestColoursSurviveBeingSplitAnywhere(t *testing.T) {
	const output = "a\x1b[38;5;196mb\x1b[0mc"
	for i := range len(output) {
		var shown strings.Builder
		var text, held string
		for _, piece := range []string{output[:i], output[i:]} {
			text, held = cutUnfinishedEscape(held + piece)
			shown.WriteString(forTerminal(text))
		}
		if shown.String() != output {
			t.Errorf("split at %d: %q", i, shown.String())
		}
	}
}
