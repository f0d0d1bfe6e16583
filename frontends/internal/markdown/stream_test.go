package markdown

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/catena/catena/frontends/internal/escape"
)

// fragments make up random texts. Each W becomes a word of its own.
var fragments = []string{
	"\n", "\n", "\n", "\n", "\n\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "W", "W ", "W W W ", "字字", "👩‍💻", "e\u0301",
	"\n- ", "\n  - ", "- ", "* ", "\n1. ", "\n   ", "12) ", "[x] ", "\n> ", "> ", "\n# ", "\n---\n", "\n===\n", "\n```\n", "\n```go\n", "~~~ W\n", "\n```diff\n+",
	"*", "**", "_", "~~", "`", "\\", "[", "]", "(", ")", "[W](W)", `![W](http://W.io "W")`, "\n[W]: W 'W'\n", "<http://W.io>", "[W](javascript:W)",
	"\n|W|W|\n|-|:-:|\n", "|W|W|W|\n", "|", `\|`, "<div W>", "<!-- W -->", "<script>W</script>", "<br>", `"onclick="`,
	"\x1b[31m", "\x1b]0;W\a", "\u009b", "\u202e", "&#27;", "&amp;", "\x00", "\xe5",
}

// randomText gives a text, and the words in it. A word is one rare character, so that no wrapping can split it.
func randomText(random *rand.Rand) (text string, words []string) {
	for range 1 + random.IntN(60) {
		text += fragments[random.IntN(len(fragments))]
	}
	for strings.Contains(text, "W") {
		words = append(words, string(rune(0x1401+len(words))))
		text = strings.Replace(text, "W", words[len(words)-1], 1)
	}
	return text, words
}

func inPieces(text string, width int, size func() int, between func(*Stream)) (rows []string) {
	s := NewStream(width)
	for text != "" {
		n := min(size(), len(text))
		rows, text = append(rows, s.Write(text[:n])...), text[n:]
		between(s)
	}
	return append(rows, s.Flush()...)
}

// atOnce lays out a text with no cut at all.
func atOnce(text string, width int) []string {
	return NewStream(width).rest([]byte(strings.TrimSuffix(strings.ReplaceAll(text, "\r", ""), "\n")))
}

func checkRows(t *testing.T, text string, rows []string, width int) {
	t.Helper()
	for _, row := range rows {
		bare := unstyled([]string{row})
		if uniseg.StringWidth(bare) > width || strings.ContainsAny(bare, "\n\t") || strings.ContainsFunc(bare, escape.Deceptive) {
			t.Fatalf("%q gives the row %q at width %d", text, row, width)
		}
	}
}

func TestAReturnEndsALineAsALineFeedDoes(t *testing.T) {
	const mixed, plain = "one\rtwo\r\n- three\r\r\nfour", "one\ntwo\n- three\n\nfour"
	if got, want := Render(mixed, 40), Render(plain, 40); !slices.Equal(got, want) {
		t.Errorf("the terminal shows %q, want %q", got, want)
	}
	if got, want := HTML(mixed), HTML(plain); got != want {
		t.Errorf("the page has %q, want %q", got, want)
	}
}

func TestAnyTextReadsTheSameHoweverItIsCut(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		text, words := randomText(random)
		width := minWidth + random.IntN(80)
		whole := Render(text, width)
		cut := inPieces(text, width, func() int { return 1 + random.IntN(20) }, func(s *Stream) { checkRows(t, text, s.Tail(), width) })
		if !slices.Equal(whole, cut) {
			t.Fatalf("%q gives %q whole and %q in pieces", text, whole, cut)
		}
		checkRows(t, text, whole, width)
		shown := unstyled(whole)
		if uncut := unstyled(atOnce(text, width)); shown != uncut {
			t.Fatalf("%q streams as\n%s\nbut is\n%s", text, shown, uncut)
		}
		for _, word := range words {
			if !strings.Contains(shown, word) {
				t.Fatalf("%q loses %s:\n%s", text, word, shown)
			}
		}
	}
}

func TestFinishedBlocksLeaveTheTail(t *testing.T) {
	s := NewStream(40)
	done := unstyled(s.Write("Intro\n\n- one\n- two\n- thr"))
	if tail := unstyled(s.Tail()); done != "Intro\n\n• one" || tail != "• two\n• thr" {
		t.Errorf("finished %q, with the tail %q", done, tail)
	}
	s.Write("ee four five six seven")
	s.Resize(20)
	if rest := unstyled(s.Flush()); rest != "• two\n• three four five\n  six seven" || s.Tail() != nil {
		t.Errorf("ends with %q, and then %q", rest, s.Tail())
	}
}

// A shape is one block that can be of any length. Its unit holds a numbered word.
type shape struct {
	name, head, unit string
	// seamless says that its cuts do not show.
	seamless bool
}

var longBlocks = []shape{
	{"paragraph", "", "some **bold** w%d\n", true},
	{"line", "", "some words w%d. ", false},
	{"list", "", "- item w%d\n  1. inner\n", true},
	{"table", "|a|b|\n|-|-:|\n", "|`x\\|y`|w%d|\n", false},
	{"code", "```go\n", "x := \"w%d\" // note\n", true},
	{"code with gaps", "```python\n", "def f():\n    \"\"\"w%d\n\n    if\n    \"\"\"\n\n", true},
	{"nested code", "> 10. a\n>\n>      ~~~~\n", ">      ~~~ w%d\n", true},
	{"indented code", "", "    w%d\n\n", true},
	{"diff", "```diff\n", "+w%d\n-old\n", true},
}

func (s shape) text(size int) (text string, units int) {
	b := []byte(s.head)
	for ; len(b) < size; units++ {
		b = append(b, strings.Replace(s.unit, "%d", fmt.Sprint(units), 1)...)
	}
	return string(b), units
}

func TestALongBlockStreamsWhole(t *testing.T) {
	numbered := regexp.MustCompile(`w\d+`)
	for _, s := range longBlocks {
		text, units := s.text(3 * maxOpen)
		text += "\n\nend"
		rows := inPieces(text, 60, func() int { return 97 }, func(stream *Stream) {
			if held := len(stream.source) + len(stream.line); held > 2*maxOpen {
				t.Fatalf("%s: holds %d bytes", s.name, held)
			}
		})
		words := numbered.FindAllString(unstyled(rows), -1)
		if !slices.Equal(words, numbered.FindAllString(text, -1)) {
			t.Errorf("%s: shows %d words of %d, or in another order", s.name, len(words), units)
		}
		if s.seamless && unstyled(rows) != unstyled(atOnce(text, 60)) {
			t.Errorf("%s: the cuts show", s.name)
		}
	}
}

func TestCodeIsNotCutInsideAString(t *testing.T) {
	for language, unit := range map[string]string{"python": "x = '''%d\n\nif\n'''\n\n", "go": "x := `%d\n\nif`\n/*\n\nif */\n\n"} {
		text, _ := shape{head: "```" + language + "\n", unit: unit}.text(maxOpen / 2)
		s := NewStream(60)
		early := s.Write(text)
		if len(early) == 0 || !slices.Equal(append(early, s.Flush()...), atOnce(text, 60)) {
			t.Errorf("%s: %d rows came early, and none should have another colour", language, len(early))
		}
	}
}
