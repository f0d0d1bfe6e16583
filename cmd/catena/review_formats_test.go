package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func newFileDiff(name, line string) string {
	return fmt.Sprintf("diff --git %[1]q %[2]q\nnew file mode 100644\n--- /dev/null\n+++ %[2]q\n@@ -0,0 +1 @@\n+%[3]s\n", "a/"+name, "b/"+name, line)
}

// reviewOfAwkwardText reviews a change whose names and findings mean something in each format.
func reviewOfAwkwardText(t *testing.T, format string, more ...string) outcome {
	t.Helper()
	s := newSandbox(t)
	s.Model.Answer(func(mockmodel.Request) mockmodel.Reply {
		return mockmodel.Say(`{"findings": [
			{"code": "elsewhere", "problem": "Rare.", "severity": 3},
			{"code": "BUG()", "problem": "100%0A\n::error::{0} \"[a](b)\"\u001b", "severity": 5},
			{"code": "BUG()", "problem": "Ugly.", "severity": 1}]}`)
	})
	diff := newFileDiff("d/a b,c:%+\n::ö.py", "BUG()") + newFileDiff(".env", "A=1")
	return s.run(diff, append([]string{"run", "--chain", "review", "--var", "format=" + format}, more...)...)
}

func wantSameJSON(t *testing.T, got, want string) {
	t.Helper()
	var gotValue, wantValue any
	must(t, json.Unmarshal([]byte(want), &wantValue))
	if err := json.Unmarshal([]byte(got), &gotValue); err != nil || !reflect.DeepEqual(gotValue, wantValue) {
		t.Errorf("got %s (%v)\nwant %s", got, err, want)
	}
}

func TestReviewKeepsTextAsTextInEachFormat(t *testing.T) {
	t.Parallel()
	const withheld = "withheld, since the policy keeps it from models"
	const artifact = `"artifactLocation": {"uri": "d/a%20b%2Cc%3A%25%2B%0A%3A%3A%C3%B6.py"}`
	for format, want := range map[string]string{
		"github": `::error file=d/a b%2Cc%3A%25+%0A%3A%3Aö.py,line=1,title=Severity 5::100%250A ::error::{0} "[a](b)" ` + "\n" +
			"::warning file=d/a b%2Cc%3A%25+%0A%3A%3Aö.py,title=Severity 3::Rare.\n" +
			"::warning file=.env,title=Not reviewed::.env: " + withheld + "\n" +
			"Files reviewed: 1 of 2. Findings: 2, and 1 below severity 3.\n",
		"json": `{"passed": false, "files": 2, "reviewed": 1, "below_threshold": 1,
			"findings": [
				{"file": "d/a b,c:%+\n::ö.py", "line": 1, "commit": "", "severity": 5, "code": "BUG()",
					"problem": "100%0A ::error::{0} \"[a](b)\"\u001b"},
				{"file": "d/a b,c:%+\n::ö.py", "line": null, "commit": "", "severity": 3, "code": "", "problem": "Rare."}],
			"not_reviewed": [{"file": ".env", "part": "", "gap": true, "reason": "` + withheld + `"}]}`,
		"sarif": `{"version": "2.1.0", "runs": [{
			"tool": {"driver": {"name": "Catena",
				"rules": [{"id": "review", "shortDescription": {"text": "A defect that a model found in a change"}}]}},
			"results": [
				{"ruleId": "review", "level": "error", "properties": {"severity": 5},
					"message": {"text": "100%0A ::error::{{0}} \"\\[a\\](b)\"\u001b"},
					"locations": [{"physicalLocation": {"region": {"startLine": 1}, ` + artifact + `}}]},
				{"ruleId": "review", "level": "warning", "properties": {"severity": 3}, "message": {"text": "Rare."},
					"locations": [{"physicalLocation": {` + artifact + `}}]}],
			"invocations": [{"executionSuccessful": true, "toolExecutionNotifications": [
				{"level": "warning", "message": {"text": "Not reviewed: ` + withheld + `"},
					"locations": [{"physicalLocation": {"artifactLocation": {"uri": ".env"}}}]}]}]}]}`,
	} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			got := reviewOfAwkwardText(t, format)
			wantEqual(t, "the exit code", got.Code, 0)
			if format == "github" {
				wantEqual(t, "stdout", got.Stdout, want)
			} else {
				wantSameJSON(t, got.Stdout, want)
			}
			gated := reviewOfAwkwardText(t, format, "--var", "fail=true")
			wantEqual(t, "the exit code with fail=true", gated.Code, 1)
			wantEqual(t, "stdout with fail=true", gated.Stdout, got.Stdout)
		})
	}
}

func TestReviewGivesItsFormatHoweverItEnds(t *testing.T) {
	t.Parallel()
	fine, refused := newFileDiff("a.py", "fine"), newFileDiff("b.py", "REFUSE")
	for name, c := range map[string]struct {
		diff            string
		code            int
		reviewed, files int
	}{
		"no changes":        {"", 0, 0, 0},
		"no findings":       {fine, 0, 1, 1},
		"one part failed":   {fine + refused, 4, 1, 2},
		"every part failed": {refused, 1, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newDiffSandbox(t)
			s.startRepository()
			report := func(format string) string {
				got := s.run(c.diff, "run", "--chain", "review", "--policy", "readonly", "--var", "format="+format)
				wantEqual(t, "the exit code of "+format, got.Code, c.code)
				return got.Stdout
			}
			failures := c.files - c.reviewed

			var summary struct {
				Passed   bool
				Reviewed int
			}
			must(t, json.Unmarshal([]byte(report("json")), &summary))
			wantEqual(t, "passed", summary.Passed, failures == 0)
			wantEqual(t, "reviewed", summary.Reviewed, c.reviewed)

			sarif := report("sarif")
			wantEqual(t, "the SARIF is JSON", json.Valid([]byte(sarif)), true)
			wantParts(t, sarif, fmt.Sprintf(`"executionSuccessful": %t`, failures == 0))

			lines := strings.Split(strings.TrimSuffix(report("github"), "\n"), "\n")
			wantEqual(t, "the annotations", len(lines)-1, failures)
			wantEqual(t, "the last line", lines[len(lines)-1], fmt.Sprintf("Files reviewed: %d of %d. Findings: 0.", c.reviewed, c.files))
		})
	}
}
