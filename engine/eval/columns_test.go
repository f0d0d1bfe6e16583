package eval

import (
	"strings"
	"testing"
)

func TestANameThatWouldBeNullInEveryRowIsRefused(t *testing.T) {
	rows, _, err := parseData([]byte(`{"input": "a", "want": {"label": null}}`+"\n"+`{"input": "b", "want": {"label": "x", "n": 1}}`), ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ expect, score, want string }{
		{"{n: row.want.n, label: row.want.lable}", "", `no row has "want.lable": did you mean "label"?`},
		{"row.want", "output.lable == expected.lable", `--score reads expected.lable, which --expect gives for no row: did you mean "label"?`},
		{"{label: get(row, 'lable')}", "", "anything but null"},
		{"{}", "", "anything but null"},
		{"{label: row.want.label, note: row?.note}", "output.label == expected.label", ""},
		{"[]", "", ""},
	} {
		s, err := newScorer(Spec{Expect: c.expect, Score: c.score})
		if err == nil {
			_, err = s.prepare(rows)
		}
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %s: the error is %v, want %q", c.expect, c.score, err, c.want)
		}
	}
}

func TestACellEqualsTheNumberOrBooleanThatItSpells(t *testing.T) {
	names := map[string]any{"output": decoded(t, `{"n": 5, "ok": true}`), "row": decoded(t, `{"n": "5.0", "ok": "TRUE", "blank": ""}`)}
	for text, want := range map[string]bool{
		"output.n == row.n": true, "row.ok == output.ok": true, "row.n != 5": false, "output.n in [row.n]": true,
		"output == {n: row.n, ok: row.ok}": true,
		"row.n == 6":                       false, "row.n == '5'": false, "row.blank == 0": false, "row.blank == nil": false,
	} {
		formula, err := compileFormula("score", text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := formula.Eval(names); got != want || err != nil {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
}
