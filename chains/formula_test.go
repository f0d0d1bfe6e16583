package chains

import (
	"slices"
	"strings"
	"testing"
)

func TestFormulaReadsItsOwnNames(t *testing.T) {
	formula, err := CompileFormula(`let n = len(output); map(lines(row.text), # + row["end"]) | take(n) | join(",")`, "row", "output")
	if err != nil {
		t.Fatal(err)
	}
	got, err := formula.Eval(map[string]any{"row": map[string]any{"text": "a\nb\nc", "end": "!"}, "output": "xy"})
	if got != "a!,b!" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if fields := formula.Paths("row"); !slices.EqualFunc(fields, [][]string{{"text"}, {"end"}}, slices.Equal) {
		t.Errorf("the fields are %v", fields)
	}
}

func TestFormulaRefusesOtherNames(t *testing.T) {
	for text, want := range map[string]string{
		"input": `unknown name "input"`, "output": `unknown name "output"`, "vars.row": `unknown name "vars"`,
		"let row = 1; row": `"row" is taken`, "row.": "of the expression",
	} {
		if _, err := CompileFormula(text, "row"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %s", text, err, want)
		}
	}
}
