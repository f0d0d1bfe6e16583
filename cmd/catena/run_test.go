package main

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestRepoReportNeedsNoModelAndIgnoresAnIdleStdin(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("cmd/main.go", "package main\n\n// TODO: say hello\nfunc main() {}\n")
	idle, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer idle.Close()
	defer writer.Close()

	cmd := s.command("run", "--chain", "repo-report")
	cmd.Stdin = idle
	report, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(string(report), "say hello"); n != 1 {
		t.Errorf("the report names the TODO %d times:\n%s", n, report)
	}
}

func TestRunJSONPrintsOnlyEvents(t *testing.T) {
	t.Parallel()
	const answer = "left \u202e\u009b\x1b[2J right"
	s := newSandbox(t, mockmodel.Use("list_dir", `{"path": "."}`), mockmodel.Say(answer))
	stdout := s.mustRun("run", "--json", "look")

	var types []string
	var text string
	for line := range strings.Lines(stdout) {
		var event struct{ Type, Run, Text string }
		if err := json.Unmarshal([]byte(line), &event); err != nil || event.Run == "" {
			t.Fatalf("%q is not an event: %v", line, err)
		}
		if types = append(types, event.Type); event.Type == "text_delta" {
			text += event.Text
		}
	}
	if types[0] != "run_started" || types[len(types)-1] != "run_ended" || !slices.Contains(types, "call_ended") {
		t.Errorf("events: %v", types)
	}
	if text != answer || strings.ContainsAny(stdout, "\u202e\u009b\x1b") {
		t.Errorf("the answer reads %q in:\n%q", text, stdout)
	}
}

func TestAPipedResultIsUnchanged(t *testing.T) {
	t.Parallel()
	const answer = "a\tb\r\n\x1b[1m\u202ec\n"
	if got := newSandbox(t, mockmodel.Say(answer)).mustRun("run", "hello"); got != answer {
		t.Errorf("stdout = %q, want %q", got, answer)
	}
}

func TestInputReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("pass.json", `{"id": "pass", "tasks": [{"id": "pass", "handler": "noop"}]}`)
	for name, saved := range map[string]string{
		"BOM and CRLF": "\ufeff[\"é\"]\r\n",
		"UTF-16":       "\xff\xfe[\x00\"\x00\xe9\x00\"\x00]\x00",
	} {
		args := []string{"run", "--chain", "pass.json", "--input-type", "json"}
		piped := s.run(saved, args...)
		file := s.run("", append(args, "--input", "@"+s.write("input", saved))...)
		if want := (outcome{Stdout: "[\"é\"]\n"}); piped != want || file != want {
			t.Errorf("%s: piped %+v, from a file %+v", name, piped, file)
		}
	}
}

func TestAnInputPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	if err := os.Truncate(s.write("huge", ""), 64<<20+1); err != nil {
		t.Fatal(err)
	}
	if got := s.run("", "run", "--input", "@huge"); got.Code != 2 || !strings.Contains(got.Stderr, "64 MiB") {
		t.Errorf("got %+v", got)
	}
}

func TestTheReadmeChainChecksAndRuns(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	chain := string(regexp.MustCompile("(?s)```json\r?\n(.*?)```").FindSubmatch(readme)[1])
	for command, want := range map[string]string{"echo fine": "All tests pass.\n", "echo broken && exit 1": "It is broken.\n"} {
		s := newSandbox(t, mockmodel.Say("It is broken."))
		s.write("chain.json", strings.Replace(chain, "go test ./...", command, 1))
		if got := s.run("", "check", "chain.json"); got.Code != 0 || got.Stderr != "" {
			t.Errorf("check: %+v", got)
		}
		if got := s.mustRun("run", "--auto", "--chain", "chain.json"); got != want {
			t.Errorf("after %q: stdout = %q, want %q", command, got, want)
		}
	}
}
