package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const writeOutChain = `{"tasks": [{"id": "a", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "write_file", "args": {"path": "out", "content": "x"}}}]}`

func TestEvalGivesEachCaseItsOwnFolder(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	temp := t.TempDir()
	s.Env = append(s.Env, "TMPDIR="+temp)
	s.write("AGENTS.md", "the notes of the user's project")
	s.write("bugs.jsonl", `{"input": "mend", "files": {"src/want.txt": "good", "AGENTS.md": "the notes of the case"}}
		{"input": "mend", "files": {"src/want.txt": "other"}}`)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if r.Last().Role == "tool" {
			return done
		}
		return writing("got.txt", "good")
	})
	for range 2 {
		report := s.evalReport("eval", "agent", "--data", "bugs.jsonl", "--repeat", "2", "--verify", "cmp got.txt src/want.txt")
		wantEqual(t, "the score", report.Variants[0].Score, 0.5)
		wantEqual(t, "the requests, which the second eval finds cached", len(s.Model.Requests()), 8)
	}
	var sent strings.Builder
	for _, request := range s.Model.Requests() {
		sent.Write(request.Body)
	}
	wantIn(t, sent.String(), "the notes of the case")
	wantEqual(t, "whether the user's notes were sent", strings.Contains(sent.String(), "the notes of the user"), false)
	wantEqual(t, "the user's file", s.read("got.txt"), "")
	left, err := os.ReadDir(temp)
	must(t, err)
	wantEqual(t, "the folders left", len(left), 0)
}

func TestEvalSparesTheUsersFolder(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	s.write("write.json", writeOutChain)
	s.write("touch.json", `{"tasks": [{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo x > out"}}}]}`)
	lax := s.write("lax.json", `{"version": 1, "default_action": "allow", "rules": []}`)
	s.mustRun("config", "set", "hitl-policy-name", lax)
	evalOf := func(more ...string) outcome {
		return s.run("", append([]string{"eval", "--data", "rows.csv", "--limit", "1", "--score", "true"}, more...)...)
	}
	for _, args := range [][]string{{"write.json", "--auto", "--policy", lax}, {"touch.json"}} {
		wantIn(t, evalOf(args...).Stderr, "refused, with nobody to ask: 1")
		wantEqual(t, "the user's file", s.read("out"), "")
	}
	evalOf("touch.json", "--policy", lax)
	wantEqual(t, "the file of a command that was allowed", s.read("out"), "x\n")
}

func TestEvalRunsTheUsersHooksInTheCasesFolder(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	must(t, os.MkdirAll(s.Home, 0o700))
	must(t, os.WriteFile(filepath.Join(s.Home, "config.json"), []byte(`{"hooks": [{"on": "after_tool", "command": "cp out copy"}]}`), 0o600))
	s.write("write.json", writeOutChain)
	s.write("rows.jsonl", `{"files": {}}`)
	wantEqual(t, "the score", s.evalReport("eval", "write.json", "--data", "rows.jsonl", "--verify", "test -f copy").Variants[0].Score, 1)
}

func TestEvalEndsAnEndlessCheck(t *testing.T) {
	t.Parallel()
	s := newEvalSandbox(t)
	wantIn(t, s.mustRun(evalOfLabels("--limit", "1", "--verify", "sleep 600", "--verify-timeout", "50ms")...), "missed 1 of 1", "--verify did not end in 50ms")
}
