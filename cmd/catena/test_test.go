package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine/chaintest"
)

const (
	greetChain = `{"id": "greet", "tasks": [
{"id": "say", "handler": "chat_completion", "transition": {"on_failure": "sorry", "branches": [{"operator": "default", "goto": "end"}]}},
{"id": "sorry", "handler": "noop"}]}`
	greetTest = `{"cases": [
{"name": "greets", "input": "hi", "script": {"say": [{"reply": "hello"}]}, "expect": {"output": "hello"}},
{"name": "is rude", "input": "hi", "script": {"say": [{"reply": "one\n\u001b[2J"}]}, "expect": {"output": "one\ntwo"}}]}`
)

func TestTestShowsDifferencesAndUntakenBranches(t *testing.T) {
	s := newEmptySandbox(t)
	s.write(".catena/greet.json", greetChain)
	s.write(".catena/greet.test.json", greetTest)
	s.write("node_modules/x/other.test.json", "not ours")
	got := s.run("", "test")
	for _, want := range []string{
		"  ok    greets\n  FAIL  is rude\n", "greet.test.json:3:107: the output differs", "        one\n      - two\n      + ",
		"greet.json:2:1: say → sorry (on_failure)\n", "1 passed, 1 failed, 1 of 2 branches taken\n",
	} {
		if got.Code != 1 || !strings.Contains(got.Stdout, want) || strings.Contains(got.Stdout, "\x1b") {
			t.Errorf("want %q in %+v", want, got)
		}
	}
	var results chaintest.Results
	if err := json.Unmarshal([]byte(s.run("", "test", "--json").Stdout), &results); err != nil {
		t.Fatal(err)
	}
	if p := results.Files[0].Cases[1].Problems[0]; p.Line != 3 || p.Expected != "one\ntwo" || results.Failed != 1 || len(results.Untaken) != 1 {
		t.Errorf("%+v", results)
	}
	if out := s.mustRun("test", ".catena/greet.json", "--run", "^greets$"); !strings.HasSuffix(out, "1 passed, 0 failed\n") {
		t.Error(out)
	}
	if _, err := os.Stat(s.Home); err == nil {
		t.Error("the tests made a home")
	}
}

func TestTestDoesNotPassWhatItCannotRun(t *testing.T) {
	s := newEmptySandbox(t)
	refuses := func(text string, args ...string) {
		t.Helper()
		if got := s.run("", append([]string{"test"}, args...)...); got.Code != 2 || !strings.Contains(got.Stderr, text) {
			t.Errorf("%v: want %q in %+v", args, text, got)
		}
	}
	refuses("no tests in")
	refuses("absent.test.json", "absent.test.json")
	s.write("greet.json", greetChain)
	refuses("greet.json has no tests", "greet.json")
	s.write("greet.test.json", greetTest)
	refuses("no case's name matches", "--run", "nothing")
	refuses("--run", "--run", "(")
	s.write("lost.test.json", greetTest)
	refuses("lost.test.json:1:1: error")
}

func TestTheExampleInTheTestingPagePasses(t *testing.T) {
	page, err := os.ReadFile("../../docs/guides/testing.md")
	if err != nil {
		t.Fatal(err)
	}
	s, blocks := newEmptySandbox(t), strings.Split(string(page), "```json\n")
	for i, name := range []string{"explain.json", "explain.test.json"} {
		text, _, _ := strings.Cut(blocks[i+1], "```")
		s.write(name, text)
	}
	if out := s.mustRun("test"); !strings.Contains(string(page), out) {
		t.Errorf("the page shows another report than:\n%s", out)
	}
}
