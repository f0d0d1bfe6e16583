package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const ticketSheet = "Open tickets;\r\n;\r\nnr;text\r\n007;crash\r\n2;=1+1\r\n3;\"two\r\nlines\"\r\n"

// runSheet runs tasks on the tickets, with the result in out.csv.
func (s *sandbox) runSheet(tasks string) outcome {
	s.t.Helper()
	s.write("in.csv", ticketSheet)
	return s.runTasks(tasks, "--input", "@in.csv", "--input-type", "csv", "--output", "out.csv")
}

func eachRow(expr, more string) string {
	return `{"id": "each", "handler": "map", "over": "input", "run": [{"id": "one", "handler": "eval", "expr": "` + expr + `"}]` + more + `}`
}

const askAboutEachRow = `{"id": "each", "handler": "map", "over": "input", "concurrency": 1, "run": [
	{"id": "ask", "handler": "prompt_to_string", "prompt_template": "{{.input.text}}"}]}`

func TestASheetComesBackWithTheResultsBesideItsRows(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	got := s.runSheet(eachRow("{nr: input.nr, text: upper(input.text), less: -int(input.nr), x: 6 % (int(input.nr) - 2)}", `, "on_error": "collect"`))
	wantEqual(t, "the exit code", got.Code, 4)
	wantEqual(t, "stdout", got.Stdout, "")
	wantIn(t, got.Stderr, `in.csv: skipped line 1, "Open tickets;"`, `the result's is "result_text"`, "1 of 3 items failed")
	written := s.read("out.csv")
	wantIn(t, written, "nr;text;result_text;less;x;error\n007;crash;CRASH;-7;1;\n2;'=1+1;;;;\"", "\n3;\"two\nlines\";\"TWO\nLINES\";-3;0;\n")

	wantEqual(t, "the exit code of resume", s.run("", "resume", "--last", "--output", "again.csv").Code, 4)
	wantEqual(t, "the sheet from the record", s.read("again.csv"), written)
}

func TestRowsArePairedOnlyWhereThatIsCertain(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	const sorted = `, {"id": "sorted", "handler": "eval", "expr": "sortBy(tasks.each, .n)"}`
	got := s.runSheet(eachRow("{n: int(input.nr)}", `, "next": "sorted"`) + sorted)
	wantEqual(t, "a sorted result", s.read("out.csv"), "n;error\n2;\n3;\n7;\n")
	wantIn(t, got.Stderr, "the input's columns are left out")

	got = s.runSheet(eachRow("{item: input, n: int(input.nr)}", `, "next": "sorted"`) + sorted)
	wantEqual(t, "one that carries its rows", s.read("out.csv"), "nr;text;n;error\n2;'=1+1;2;\n3;\"two\nlines\";3;\n007;crash;7;\n")
	wantEqual(t, "a warning", strings.Contains(got.Stderr, "warning"), false)
}

func TestARunThatStopsWritesWhatItFinished(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("bug"), mockmodel.Reply{Status: 400, Error: "too rude"})
	got := s.runSheet(askAboutEachRow)
	wantEqual(t, "the exit code", got.Code, 1)
	wantIn(t, got.Stderr, "1 of 3 items are finished", " --output out.csv")
	wantIn(t, s.read("out.csv"), "nr;text;result;error\n007;crash;bug;\n2;'=1+1;;", "too rude", "lines\";;not finished: the run stopped\n")

	got = s.run("", "resume", "--last", "--output", "in.csv")
	wantEqual(t, "the exit code with the input as output", got.Code, 2)
	s.Model.Script(mockmodel.Say("sum"), mockmodel.Say("née"))
	s.mustRun("resume", "--last", "--output", "out.csv")
	wantEqual(t, "the whole sheet", s.read("out.csv"), "\ufeffnr;text;result;error\n007;crash;bug;\n2;'=1+1;sum;\n3;\"two\nlines\";née;\n")

	whole := s.read("out.csv")
	wantIn(t, s.runSheet(askAboutEachRow).Stderr, "left as it was")
	wantEqual(t, "the sheet after a run that finished nothing", s.read("out.csv"), whole)
}

func TestAWaitingRunWritesItsSheetAndTheAnswerCompletesIt(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	got := s.runSheet(`{"id": "each", "handler": "map", "over": "input", "run": [
		{"id": "nr", "handler": "eval", "expr": "'auto'", "transition": {"branches": [{"if": "input.nr == '2'", "goto": "ask"}, {"operator": "default", "goto": "end"}]}},
		{"id": "ask", "handler": "ask", "prompt_template": "Which?"}]}`)
	wantEqual(t, "the exit code", got.Code, 3)
	wantEqual(t, "the sheet", s.read("out.csv"), "nr;text;result;error\n007;crash;auto;\n2;'=1+1;;not finished: the run stopped\n3;\"two\nlines\";auto;\n")

	_, hint, _ := strings.Cut(got.Stderr, "  catena approvals")
	hint, _, _ = strings.Cut(hint, "\n")
	s.mustRun(strings.Fields("approvals" + hint)...)
	wantIn(t, s.read("out.csv"), "2;'=1+1;VALUE;\n")
}

func TestOutputAsJSON(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	for name, want := range map[string]string{"out.json": `[{"a":"<"},1.50]` + "\n", "out.JSONL": `{"a":"<"}` + "\n1.50\n"} {
		s.runTasks(`{"id": "same", "handler": "noop"}`, "--input", `[{"a": "<"}, 1.50]`, "--input-type", "json", "-o", name)
		wantEqual(t, name, s.read(name), want)
	}
}

func TestAHopelessOutputOrSheetIsRefusedBeforeAnythingIsPaidFor(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("in.csv", ticketSheet)
	s.write("book.xlsx", "PK\x03\x04\x00\x00\xff")
	s.write("latin.csv", "a,b\n1,n\xe9e\n")
	s.write("ragged.csv", "a,b\n1,2\n3,4,5\n")
	must(t, os.Mkdir(filepath.Join(s.Project, "folder.csv"), 0o700))
	for _, c := range [][3]string{
		{"in.csv", "./in.csv", "is the run's input"}, {"in.csv", "chain.json", "is the chain"}, {"in.csv", "no/out.csv", "there is no folder no"},
		{"in.csv", "folder.csv", "name a file"}, {"in.csv", "out.xlsx", "end the name with .csv"},
		{"book.xlsx", "out.csv", "it is a workbook"}, {"latin.csv", "out.csv", `line 2 is not UTF-8 text`}, {"ragged.csv", "out.csv", "ragged.csv: line 3 has 3"},
	} {
		got := s.runTasks(askAboutEachRow, "--input", "@"+c[0], "--input-type", "csv", "--output", c[1])
		wantEqual(t, "the exit code", got.Code, 2)
		wantIn(t, got.Stderr, c[2])
	}
	wantEqual(t, "requests", len(s.Model.Requests()), 0)
	wantEqual(t, "the input", s.read("in.csv"), ticketSheet)
}

func TestASheetGivenAsLinesGetsAWarning(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("in.CSV", ticketSheet)
	wantIn(t, s.runTasks(eachRow("input", ""), "--input", "@in.CSV", "--input-type", "lines").Stderr, "in.CSV: warning", "--input-type csv")
}
