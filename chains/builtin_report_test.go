package chains

import (
	"cmp"
	"strings"
	"testing"
)

// reportFrom runs the tasks of repo-report that have no effect, on given results of the others.
func reportFrom(t *testing.T, survey string, results map[string]any) string {
	t.Helper()
	graph, _ := CompileBuiltin("repo-report")
	scope := &Scope{Tasks: results, Surroundings: Surroundings{ProjectDir: "/src/app"}}
	var err error
	results["survey"], err = DecodeJSON([]byte(survey))
	for _, task := range graph.Tasks {
		var stepErr error
		switch task.Handler {
		case Eval:
			results[task.ID], stepErr = task.Expr.Eval(scope)
		case Noop:
			results[task.ID], stepErr = task.Prompt.Render(scope)
		default:
		}
		err = cmp.Or(err, stepErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	return results["finish"].(string)
}

func TestRepoReport(t *testing.T) {
	const files = `{"files": [{"path": "go.mod", "size": 24}, {"path": "cmd/app/main.go", "size": 3072}, {"path": "cmd/a|b.PY", "size": 1000}]`
	for name, c := range map[string]struct {
		survey      string
		results     map[string]any
		want, never []string
	}{
		"whole": {
			files + `, "total": 3, "truncated": false}`,
			map[string]any{"search": "cmd/app/main.go:7: \t// TODO: {{x}}\x1b", "summary": &history{[]message{{"assistant", "A tool. "}}}},
			[]string{
				"# Report on `app`", "3 files, 4.0 KiB", "Build files: go.mod.", "| Go          |      1 |    3.0 KiB |   75% |", "| Python ",
				"`cmd/`: `app/`, `a\\|b.PY`", "1 line in 1 file.", "    cmd/app/main.go:7: // TODO: {{x}}", "by a model\n\nA tool.",
			},
			[]string{"part of the folder", "At least", "\x1b"},
		},
		"partial, with no model": {
			files + `, "total": 90000, "truncated": true}`,
			map[string]any{"search": "a:1: TODO\n[Truncated after 1 results.]", "summary": "the prompt", "summary_error": "no model"},
			[]string{"stopped at 3 files of 90000", "At least 1 line"},
			[]string{"Summary", "the prompt"},
		},
		"failed search": {
			files + `, "total": 3, "truncated": false}`,
			map[string]any{"search": map[string]any{}, "search_error": "timed out"},
			[]string{"The search failed: timed out"},
			[]string{"None found"},
		},
		"empty": {
			`{"files": [], "total": 0, "truncated": false}`,
			map[string]any{"search": "No matches."},
			[]string{"No files were found"},
			[]string{"##"},
		},
	} {
		report := reportFrom(t, c.survey, c.results)
		for _, text := range c.want {
			if !strings.Contains(report, text) {
				t.Errorf("%s: no %q in\n%s", name, text, report)
			}
		}
		for _, text := range append(c.never, "<no value>", "%!") {
			if strings.Contains(report, text) {
				t.Errorf("%s: %q in\n%s", name, text, report)
			}
		}
	}
}
