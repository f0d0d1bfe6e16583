package chat

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
)

func TestNoCharacterActsOnATerminal(t *testing.T) {
	var all strings.Builder
	for r := range rune(0x3000) {
		all.WriteRune(r)
	}
	text := all.String() + "\x9b"
	for _, r := range Printable(text) {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			t.Errorf("Printable passes %U", r)
		}
	}
	if strings.ContainsAny(PrintableLine(text), "\n\t\u2028") {
		t.Error("PrintableLine gives more than a line")
	}
	if ordinary := "naïve 日本語 שלום 👩\u200d💻\n\tend"; Printable(ordinary) != ordinary {
		t.Errorf("ordinary text became %q", Printable(ordinary))
	}

	encoded, err := json.Marshal(all.String())
	var decoded string
	if err != nil || json.Unmarshal([]byte(PrintableJSON(string(encoded))), &decoded) != nil || decoded != all.String() {
		t.Error("PrintableJSON changed the value")
	}
}

func TestAGlimpseFitsItsColumns(t *testing.T) {
	for line, want := range map[string]string{
		"ten chars!":                "ten chars!",
		"eleven char":               "eleven ch…",
		"日本語日本語":                    "日本語日…",
		"\x1b[32mok\x1b[0m\tfast\r": "ok  fast",
		"10%\r50%\r100%":            "100%",
	} {
		if got := glimpse(line, 10); got != want {
			t.Errorf("glimpse(%q) = %q, want %q", line, got, want)
		}
	}
}

func TestOnlyAPlainWordApproves(t *testing.T) {
	for line, want := range map[string]engine.Answer{
		"y": {Approved: true}, " YES ": {Approved: true},
		"": {}, "n": {}, "No": {},
		"a": {Approved: true, Always: true}, "Always": {Approved: true, Always: true},
		"v": {Always: true}, "never": {Always: true},
		"always ask first":    {Reason: "always ask first"},
		"yes, but not in src": {Reason: "yes, but not in src"},
	} {
		if want.By = engine.ByPerson; !reflect.DeepEqual(readAnswer(line), want) {
			t.Errorf("readAnswer(%q) = %+v", line, readAnswer(line))
		}
	}
}

func TestAQuestionShowsAllOfWhatWouldHappen(t *testing.T) {
	long := strings.Repeat("x", 500)
	for name, test := range map[string]struct {
		action tools.Action
		want   []string
	}{
		"a command, with what could hide in it": {
			tools.Action{Command: "echo " + long + "\nrm\u200b x\rls"},
			[]string{"  │ echo " + long, `  │ rm\u200b x\rls`},
		},
		"an edit deep in a CRLF file": {
			tools.Action{Change: &tools.Change{Old: new("a\r\nb\r\n"), New: "a\r\nc\r\n", Line: 40}},
			[]string{"  @@ line 40", "   a", "  -b", "  +c"},
		},
		"a change of line endings alone": {
			tools.Action{Change: &tools.Change{Old: new("a\n"), New: "a\r\n"}},
			[]string{"  @@ line 1", "  -a", `  +a\r`},
		},
		"a new file":     {tools.Action{Change: &tools.Change{New: "a\n"}}, []string{"  new file", "  +a"}},
		"any other call": {tools.Action{}, []string{"  {", `    "url": "u"`, "  }"}},
	} {
		verdict := &engine.Verdict{Action: test.action, Call: tools.Call{Tool: "tool", Args: []byte(`{"url":"u"}`)}}
		got := describe(engine.Question{Verdict: verdict}, "").subject(&pane{}, 80)
		if !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
