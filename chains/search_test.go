package chains

import (
	"errors"
	"strings"
	"testing"
)

func TestTrimTakesLinearTime(t *testing.T) {
	const long = `trim(repeat("é", 500000) + "x", repeat("ü", 500000) + "é")`
	for text, want := range map[string]string{long: "x", `trim(" a ")`: "a", `trim("éaü", "üé")`: "a"} {
		if got, err := evalText(t, text, &Scope{}); err != nil || strings.Trim(got, `"`) != want {
			t.Errorf("%s = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestWorkOnTwoLongTextsCanBeStopped(t *testing.T) {
	stop, polls := errors.New("stop"), 0
	scope := &Scope{Input: strings.Repeat("é", 5000), Stopped: func() error {
		if polls++; polls > 30 {
			return stop
		}
		return nil
	}}
	if _, err := evalText(t, `trim(repeat(input, 100), "é")`, scope); !errors.Is(err, stop) {
		t.Errorf("trim: err = %v", err)
	}
	polls = 0
	if _, err := taskWith(t, "print", `{{regexReplaceAll "é" .input (repeat 5000 "$9")}}`).Print.Render(scope); !errors.Is(err, stop) {
		t.Errorf("regexReplaceAll: err = %v", err)
	}
}

func TestASearchHasALimit(t *testing.T) {
	const limit = "limit of 250 billion"
	scope := &Scope{Input: strings.Repeat("abcdefghijklmnopq", 1<<17)}
	for _, call := range []string{
		`input contains x`, `indexOf(input, x)`, `lastIndexOf(input, x)`,
		`split(input, x)`, `splitAfter(input, x)`, `replace(input, x, "")`,
	} {
		if _, err := evalText(t, `let x = input[:1000000] + "!"; `+call, scope); err == nil || !strings.Contains(err.Error(), limit) {
			t.Errorf("%s: err = %v", call, err)
		}
	}
	const x = `{{$x := trunc 1000000 .input}}`
	wantErrors(t, scope, map[string]string{
		x + `{{contains $x .input}}`: limit, x + `{{replace $x "" .input}}`: limit, x + `{{splitList $x .input}}`: limit,
		x + `{{split $x .input}}`: limit, x + `{{splitn $x 2 .input}}`: limit, `{{semverCompare .input "1.0.0"}}`: "limit of 4 KiB",
	})
	wantTexts(t, scope, map[string]string{`{{contains .input .input}} {{contains "qa" .input}}`: "true true"})
}
