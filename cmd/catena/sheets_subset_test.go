package main

import (
	"strings"
	"testing"
)

func TestASheetKeepsItsColumnsThroughAFilterOrASort(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	over := func(rows, expr, more string) string {
		return strings.Replace(eachRow(expr, more), `"input"`, `"`+rows+`"`, 1)
	}
	for rows, want := range map[string]string{
		"input[:1]":                   "nr;text;result;error\n007;crash;7;\n",
		"filter(input, .nr != '007')": "nr;text;result;error\n2;'=1+1;2;\n3;\"two\nlines\";3;\n",
		"reverse(input)":              "nr;text;result;error\n3;\"two\nlines\";3;\n2;'=1+1;2;\n007;crash;7;\n",
	} {
		got := s.runSheet(over(rows, "int(input.nr)", ""))
		wantEqual(t, rows, s.read("out.csv"), want)
		wantEqual(t, "a warning", strings.Contains(got.Stderr, "warning"), false)
	}

	got := s.runSheet(over("input[1:]", "6 % (int(input.nr) - 2)", `, "on_error": "collect"`))
	wantIn(t, s.read("out.csv"), "nr;text;result;error\n2;'=1+1;;\"task", "\n3;\"two\nlines\";0;\n")
	wantIn(t, got.Stderr, "1 of 2 items failed\nTo try only those again: catena resume ", " --failed --output out.csv")
}

func TestAResultThatIsCSVIsWrittenAsItIs(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.runSheet(`{"id": "a", "handler": "eval", "expr": "toCSV(input, ['text', 'nr'])"}`)
	wantEqual(t, "what toCSV gave", s.read("out.csv"), "text,nr\ncrash,007\n'=1+1,2\n\"two\nlines\",3\n")

	s.runSheet(`{"id": "a", "handler": "eval", "expr": "'a,b\\nx,=1+1\\n'"}`)
	wantEqual(t, "a text with a formula", s.read("out.csv"), "result;error\n\"a,b\nx,=1+1\n\";\n")
}

func TestASheetsNameWithoutItsAtSignIsRefused(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("in.csv", ticketSheet)
	s.write("out.csv", "kept")
	got := s.runTasks(eachRow("input.nr", ""), "--input", "in.csv", "--input-type", "csv", "--output", "out.csv")
	got.expect(t, 2, "--input @FILE")
	wantEqual(t, "the earlier output", s.read("out.csv"), "kept")
}
