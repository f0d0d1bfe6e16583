package markdown

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/chroma/v3"
)

var styleCodes = regexp.MustCompile("\x1b\\[[0-9;]*m")

func unstyled(rows []string) string { return styleCodes.ReplaceAllString(strings.Join(rows, "\n"), "") }

func TestRowsAtThirtyColumns(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"styles", "## Title\n**a** `b` ``c`d`` ~~e~~ 这是**重点**的", "Title\n\na b c`d e 这是重点的"},
		{"marks that are code", "*.go, 2*3*4, 2 * 3, *p\nsrc/**/a lib/**/b\n__init__ ~5~10 a_b_c", ""},
		{"escapes resolve once", `\*a\* &lt; \&lt; &amp;lt; C:\dir`, `*a* < &lt; &lt; C:\dir`},
		{"line ends", "a\r\nb  \r\nc", "a\nb\nc"},
		{"HTML", "<div>\n<!-- note -->\nList<T> <b>x</b>\n</div>", ""},
		{"definitions", "[a][1]\n\n[1]: http://a.example \"t\"", ""},
		{"link", `[docs](http://a.example "t")`, `docs (http://a.example) "t"`},
		{"link that poses as another", "[http://a.io](http://b.io)", "http://a.io (http://b.io)"},
		{"link that is its label", "[http://a.io](http://a.io) <http://b.io>", "http://a.io http://b.io"},
		{"image", "![cat](c.png)", "image: cat (c.png)"},
		{"controls", "\x1b[2J &#27; &#x202e; \xff", `\x1b[2J \x1b \u202e ` + "\ufffd"},
		{"nested list", "- one two three four five sixty seven\n  - [x] a\n  - [ ] b\n-", "• one two three four five\n  sixty seven\n  ◦ ☑ a\n  ◦ ☐ b\n•"},
		{"numbers stay", "3. a\n\n12. b\n    c", ""},
		{"quote", "> a\n>\n> - b\n> > c", "│ a\n│\n│ • b\n│ │ c"},
		{"wide prose", strings.Repeat("字", 15) + "。好", strings.Repeat("字", 14) + "\n字。好"},
		{"code", "````go x\n```\n\t# **x**\n````\n---", "─── go x\n```\n    # **x**\n───\n\n" + strings.Repeat("─", 30)},
		{"long code", "    " + strings.Repeat("x", 31), "───\n" + strings.Repeat("x", 30) + "\n↪x\n───"},
		{"code in an item", "1. a\n   ```\n   b", "1. a\n   ───\n   b\n   ───"},
		{"table", "| a | 名前 |\n|--:|:-:|\n| 100 | `\\|` |", `
┌─────┬──────┐
│   a │ 名前 │
├─────┼──────┤
│ 100 │  |   │
└─────┴──────┘`},
		{"table that wraps, with excess cells", "k|v\n-|-\na|one two three four five six\nb<br>c|d|e|f", `
┌───┬────────────────────────┐
│ k │ v                      │
├───┼────────────────────────┤
│ a │ one two three four     │
│   │ five six               │
├───┼────────────────────────┤
│ b │ d|e|f                  │
│ c │                        │
└───┴────────────────────────┘`},
		{"rule under a table", "a\n|b|\n|-|\n---", "a\n\n┌───┐\n│ b │\n└───┘\n\n" + strings.Repeat("─", 30)},
		{"table that cannot fit", "file|function|note\n-|-|-\nengine/run.go|startEverything|ok\nb.go||no", `
file: engine/run.go
function: startEverything
note: ok
───────────────
file: b.go
note: no`},
	} {
		want := strings.TrimPrefix(c.want, "\n")
		if want == "" {
			want = c.text
		}
		if got := unstyled(Render(c.text, 30)); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got, want)
		}
	}
}

func TestStylesEndWithEachRow(t *testing.T) {
	got := Render("**one two** `x`\n```go\nreturn \"a\"\n```", 12)
	want := []string{"\x1b[1mone two\x1b[0m \x1b[36mx\x1b[0m", "", "\x1b[2m─── go\x1b[0m", "\x1b[35mreturn\x1b[0m \x1b[33m\"a\"\x1b[0m", "\x1b[2m───\x1b[0m"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDiffTellsHeadersFromChanges(t *testing.T) {
	got := Diff("db/q.sql", "--- a\n+++ b\n@@ -1 +1 @@\n--- note\n+select a\u200b\n 1234567890123456+x", 17)
	want := []string{
		"\x1b[1m--- a\x1b[0m", "\x1b[1m+++ b\x1b[0m", "\x1b[36m@@ -1 +1 @@\x1b[0m", "\x1b[31m--- note\x1b[0m",
		"\x1b[32m+\x1b[0m\x1b[1;32mselect\x1b[0m\x1b[32m a\\u200b\x1b[0m", " \x1b[36m1234567890123456\x1b[0m", "\x1b[2m↪\x1b[0m+x",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLanguagesAreFoundByNameAndByFile(t *testing.T) {
	for name, want := range map[string]string{
		"golang": "Go", "sh": "Bash", "yml": "YAML", "tsx": "TypeScript", "src/A.PY": "Python", "a/Dockerfile": "Docker", "x.h": "C", "sql": "SQL",
	} {
		if lexer := lexerFor(name); lexer == nil || lexer.Config().Name != want {
			t.Errorf("%s gives %v, want %s", name, lexer, want)
		}
	}
	for _, name := range []string{"", ".", "a.", "text", "jungle"} {
		if lexer := lexerFor(name); lexer != nil {
			t.Errorf("%q gives %v", name, lexer)
		}
	}
}

func TestCodeIsPlainAndWholeWhenItsLexerFails(t *testing.T) {
	const code = "if a {}\n"
	lexer := func(rule chroma.Rule) chroma.Lexer {
		return chroma.MustNewLexer(&chroma.Config{}, func() chroma.Rules { return chroma.Rules{"root": {rule}} })
	}
	for name, spans := range map[string][]span{
		"drops text":  new(highlighter).spans(lexer(chroma.Rule{Pattern: `(if) `, Type: chroma.ByGroups(chroma.Keyword)}), code),
		"panics":      new(highlighter).spans(lexer(chroma.Rule{Pattern: `if`, Type: chroma.Keyword, Mutator: chroma.Push("nowhere")}), code),
		"is too slow": (&highlighter{debt: time.Hour}).spans(lexerFor("go"), code),
	} {
		if !slices.Equal(spans, styled(plain, code)) {
			t.Errorf("a lexer that %s gives %v", name, spans)
		}
	}
}
