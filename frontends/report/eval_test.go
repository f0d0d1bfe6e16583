package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/trace"
)

const evalSecret = "s3cr3t-0f-the-user-4711"

// resultOf has a chain answer rows that all expect the label "bug". An empty answer is a failure.
func resultOf(t *testing.T, name, instruction string, rows int, answer func(row int) string) eval.Result {
	t.Helper()
	text := "{\"tasks\": [{\"id\": \"a\", \"handler\": \"prompt_to_string\",\n\"system_instruction\": " + fmt.Sprintf("%q", instruction) + "}]}"
	graph, found := chains.Compile(chains.Source{Name: name, Text: text}, chains.Options{})
	if found.Err() != nil {
		t.Fatal(found)
	}
	result := eval.Result{Variant: eval.Variant{Name: name, Graph: graph, Model: "m/small"}}
	for i := 1; i <= rows; i++ {
		row := eval.Row{Number: i, Input: fmt.Sprintf("<script>ticket %d %s", i, evalSecret), Expected: map[string]any{"label": "bug"}}
		c := eval.Case{Row: row, Repeat: 1, Run: "r", Usage: llm.Usage{Input: 90, Output: 10}, Output: map[string]any{"label": answer(i)}}
		switch answer(i) {
		case "bug":
			c.Score = 1
		case "":
			c.Output, c.Error = nil, "the model gave up"
		}
		result.Cases = append(result.Cases, c)
	}
	return result
}

func renderEval(t *testing.T, results ...eval.Result) document {
	t.Helper()
	var page strings.Builder
	e := Eval{
		Report: eval.ReportOf(results...), Data: "tickets.csv", Secrets: redact.New(redact.Credential("KEY", evalSecret)...),
		Trace: func(string) (*trace.Trace, error) { return nil, errors.New("it was pruned") },
	}
	if err := WriteEval(&page, e); err != nil {
		t.Fatal(err)
	}
	doc := parsePage(t, page.String())
	doc.lacks(t, evalSecret, "NaN")
	for _, element := range doc.elements {
		if element.Data == "script" {
			t.Fatal("a row became a script")
		}
	}
	return doc
}

func TestAnEvalsPageShowsWhichChainIsBetterAndWhere(t *testing.T) {
	old := resultOf(t, "old.json", "Label it.", 40, func(row int) string { return []string{"bug", "feature", "feature", ""}[row%4] })
	tuned := resultOf(t, "new.json", "Label it well. "+evalSecret, 40, func(row int) string {
		if row == 4 {
			return "question"
		}
		return "bug"
	})
	renderEval(t, old, tuned).has(t, "B is better than A, by more than noise.", "25.0%", "97.5%", "+72.5 points", "won 30, lost 1", "Tokens a case",
		`+"system_instruction": "Label it well.`, "Expected label", "10/40", "feature ×20", "(failed) ×10", "question ×1",
		"A does better than B 1 row", "B does better than A 30 rows", "All are right 9 rows", "the model gave up", "What was sent cannot be read: it was pruned")
	renderEval(t, tuned, old).has(t, "B is worse than A, by more than noise.")
	renderEval(t, old, old, old).has(t, "B and C are within noise of A", "All fall short alike 30 rows")
	renderEval(t, old).has(t, "The score is 25.0%", "Short of a full score 30 rows")
}

func TestALargeEvalsPageKeepsWinsAndLossesAndCountsTheRest(t *testing.T) {
	answers := func(right int) func(int) string {
		return func(row int) string {
			if row%2 == right {
				return "bug"
			}
			return fmt.Sprint("guess ", row)
		}
	}
	doc := renderEval(t, resultOf(t, "a.json", "A.", 4000, answers(0)), resultOf(t, "b.json", "B.", 4000, answers(1)))
	doc.has(t, "ticket 999 ", "ticket 1000 ", "Left out of this page: 1,500 rows.", "and 1,996 more")
	doc.lacks(t, "ticket 1001 ", "ticket 1002 ")
}

func TestALongListOfExamplesHidesNoLaterChange(t *testing.T) {
	got := foldLongRuns("@@\n" + strings.Repeat("+example\n", longestRun+5) + " same\n-old\n")
	if want := "@@\n" + strings.Repeat("+example\n", longestRun) + "@@ and 5 more lines @@\n same\n-old\n"; got != want {
		t.Errorf("got %q", got)
	}
}
