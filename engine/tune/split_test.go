package tune

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/eval"
)

func numberedRows(n int) (rows []eval.Row) {
	for i := range n {
		rows = append(rows, eval.Row{Number: i + 1, Input: fmt.Sprintf("item %d.", i+1), Expected: fmt.Sprint("label", i%3)})
	}
	return rows
}

func inputsOf(rows []eval.Row) (inputs []string) {
	for _, row := range rows {
		inputs = append(inputs, eval.Folded(row.Input))
	}
	return inputs
}

func noneKnown(eval.Row) bool { return false }

func TestNoInputIsOnTwoSidesOfASplit(t *testing.T) {
	for _, n := range []int{18, 19, 50, 300, 5000} {
		rows := numberedRows(n)
		for i, row := range rows[:n/2] {
			rows = append(rows, eval.Row{Number: n + i + 1, Input: " " + strings.ToUpper(row.Input.(string))})
		}
		distinct := withoutTwins(eval.Variant{Graph: compile(t, `{"tasks": [{"id": "a", "handler": "prompt_to_string"}]}`)}, rows)
		s, err := splitRows(distinct, uint64(n), noneKnown)
		if err != nil {
			t.Fatal(err)
		}
		sides := map[string][]eval.Row{"all": slices.Concat(s.heldOut, s.taught), "scored": slices.Concat(s.heldOut, s.study, slices.Concat(s.search...))}
		for name, side := range sides {
			if distinct := slices.Compact(slices.Sorted(slices.Values(inputsOf(side)))); len(distinct) != len(side) {
				t.Errorf("%d rows: of %s, %d of %d are distinct", n, name, len(distinct), len(side))
			}
		}
		if len(sides["all"]) != n || len(distinct) != n || len(s.heldOut) < 6 || len(s.study) == 0 || len(s.search[0]) == 0 {
			t.Errorf("%d rows: %d used, %d distinct, %d held out", n, len(sides["all"]), len(distinct), len(s.heldOut))
		}
	}
}

func TestASplitFollowsTheSeedAndNotTheOrder(t *testing.T) {
	heldOut := func(rows []eval.Row, seed uint64) []string {
		s, _ := splitRows(rows, seed, noneKnown)
		return inputsOf(s.heldOut)
	}
	rows, reversed := numberedRows(300), numberedRows(300)
	slices.Reverse(reversed)
	if len(heldOut(rows, 1)) != 60 || !slices.Equal(heldOut(rows, 1), heldOut(reversed, 1)) || slices.Equal(heldOut(rows, 1), heldOut(rows, 2)) {
		t.Errorf("held out: %q", heldOut(rows, 1))
	}
}

func TestRowsThatAChainHasAsExamplesAreLeftOut(t *testing.T) {
	graph := compile(t, `{"tasks": [{"id": "a", "handler": "prompt_to_string", "prompt_template": "Label: {{.input}}",
		"examples": [{"input": "Label: item 2.", "output": "x"}]}]}`)
	s, err := splitRows(numberedRows(19), 0, knownTo(graph, nil))
	if err != nil || s.known != 1 || slices.Contains(inputsOf(slices.Concat(s.heldOut, s.taught)), "item 2.") {
		t.Errorf("%d known, %v", s.known, err)
	}
	if _, err := splitRows(numberedRows(18), 0, knownTo(graph, nil)); !errors.Is(err, ErrFewRows) {
		t.Errorf("with 17 rows: %v", err)
	}
}

func TestRowsThatAVariableGivesAsExamplesAreLeftOut(t *testing.T) {
	graph := compile(t, `{"vars": {"shown": {"type": "string"}}, "tasks": [
		{"id": "a", "handler": "prompt_to_string", "examples": {"expr": "fromCSV(vars.shown)"}}]}`)
	isKnown := knownTo(graph, map[string]string{"shown": "input,output\n\"Say \"\"item 12\"\"\",x\n"})
	if !isKnown(eval.Row{Input: `say "item 12"`}) || isKnown(eval.Row{Input: `say "item 1"`}) {
		t.Error("the wrong rows are known")
	}
}

func TestRowsThatAModelCannotTellApartAreTwins(t *testing.T) {
	ticket := func(id int, text string) any { return map[string]any{"id": id, "text": text} }
	rows := []eval.Row{
		{Number: 1, Input: ticket(1, "It works"), Expected: "praise"},
		{Number: 2, Input: ticket(2, "It works"), Expected: "other"},
		{Number: 3, Input: ticket(3, "It works!"), Expected: "praise"},
		{Number: 4, Input: ticket(4, "It works?"), Expected: "question"},
	}
	const first = `{"id": "a", "handler": "prompt_to_string", "prompt_template": "Label: {{.input.text}}"`
	for tasks, want := range map[string][]int{
		first + `}`: {1, 4},
		first + `, "next": "b"}, {"id": "b", "handler": "eval", "expr": "input.id"}`: {1, 2, 3, 4},
	} {
		var kept []int
		for _, row := range withoutTwins(eval.Variant{Graph: compile(t, `{"tasks": [`+tasks+`]}`)}, rows) {
			kept = append(kept, row.Number)
		}
		if !slices.Equal(kept, want) {
			t.Errorf("%s: rows %v are kept, want %v", tasks, kept, want)
		}
	}
}
