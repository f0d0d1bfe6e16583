package chains

import (
	"fmt"
	"testing"
)

func TestAListFollowsTheInputOnlyWhereThatIsCertain(t *testing.T) {
	for _, c := range []struct {
		over, last string
		want       bool
	}{
		{"input", "previous_output", true},
		{"map(input, .text)", "map(tasks.each, ({n: #}))", true},
		{"type(input) == 'array' ? input : lines(input)", "let rows = tasks.each; rows | map(#)", true},
		{"type(input) == 'string' ? lines(input) : input", "tasks['each']", true},
		{"type(input) == 'array' ? reverse(input) : input", "tasks.each", false},
		{"len(input) > 3 ? input : reverse(input)", "tasks.each", false},
		{"filter(input, .text != '')", "tasks.each", false},
		{"input.rows", "tasks.each", false},
		{"input", "sortBy(tasks.each, .n)", false},
		{"input", "let rows = reverse(tasks.each); map(rows, #)", false},
		{"input", "tasks.each[0]", false},
	} {
		graph := mustCompile(t, fmt.Sprintf(`{"tasks": [
			{"id": "each", "handler": "map", "over": %q, "run": [{"id": "one", "handler": "eval", "expr": "input"}], "next": "last"},
			{"id": "last", "handler": "eval", "expr": %q}]}`, c.over, c.last))
		if got := graph.ResultFollowsInput(); got != c.want {
			t.Errorf("over %s, then %s: follows = %v", c.over, c.last, got)
		}
	}
}

func TestEveryWayToTheEndMustFollowTheInput(t *testing.T) {
	for other, want := range map[string]bool{
		`"handler": "eval", "expr": "reverse(input)"`:       false,
		`"handler": "noop"`:                                 true,
		`"handler": "noop", "prompt_template": "No rows."`:  true,
		`"handler": "raise_error", "prompt_template": "No"`: true,
	} {
		graph := mustCompile(t, `{"tasks": [{"id": "rows", "handler": "eval", "expr": "input", "transition": {"branches": [
			{"if": "len(output) > 1", "goto": "end"}, {"operator": "default", "goto": "other"}]}}, {"id": "other", `+other+`}]}`)
		if got := graph.ResultFollowsInput(); got != want {
			t.Errorf("%s: follows = %v", other, got)
		}
	}
}

func TestClassifyFollowsItsInput(t *testing.T) {
	graph, _ := CompileBuiltin("classify")
	if graph == nil || !graph.ResultFollowsInput() {
		t.Error("--output cannot put its labels beside the rows")
	}
}
