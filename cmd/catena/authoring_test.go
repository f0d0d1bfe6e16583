package main

import (
	"strings"
	"testing"
)

func TestARefusedVariableShowsItsDescription(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("c.json", `{"id": "c", "vars": {"n": {"type": "integer", "description": "How many"}}, "tasks": [{"id": "a", "handler": "eval", "expr": "vars.n"}]}`)
	s.run("", "run", "--chain", "c.json", "--var", "n=few", "x").expect(t, 2, `"n" cannot be few`, "(How many)")
}

func TestCoverageLeavesOutANamedBodyThatIsNotUnderTest(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.write("greet.json", greetChain)
	s.write("outer.json", `{"id": "outer", "tasks": [{"id": "sub", "handler": "chain", "run": "./greet.json", "next": "end"}]}`)
	s.write("outer.test.json", `{"cases": [{"name": "greets", "input": "hi", "script": {"sub/say": [{"reply": "hello"}]}, "expect": {"output": "hello"}}]}`)
	s.run("", "test", "outer.json").expect(t, 0, "1 of 1 branches taken")
	s.write("greet.test.json", greetTest)
	s.run("", "test").expect(t, 1, "say → sorry", "2 of 3 branches taken")
}

func TestARerunRefusesEditsThatComeBeforeItsStart(t *testing.T) {
	t.Parallel()
	const chain = `{"id": "c", "tasks": [{"id": "a", "handler": "noop", "prompt_template": "one", "next": "b"},
	  {"id": "b", "handler": "chain", "run": "./sub.json", "next": "c"}, {"id": "c", "handler": "eval", "expr": "'three'"}]}`
	s := newSandbox(t)
	s.write("c.json", chain)
	s.write("sub.json", `{"id": "sub", "tasks": [{"id": "x", "handler": "noop"}]}`)
	s.mustRun("run", "--chain", "c.json", "x")
	rerun := []string{"resume", s.ids("runs", "list")[0], "--from", "c", "--chain", "c.json"}

	s.write("c.json", strings.NewReplacer("three", "3", `"id": "a",`, `"id": "a",  "description": "first",`).Replace(chain))
	s.run("", rerun...).gives(t, "3")
	s.write("sub.json", `{"id": "sub", "tasks": [{"id": "x", "handler": "eval", "expr": "2"}]}`)
	s.run("", rerun...).expect(t, 2, "edits in b,", "--from b")
	s.write("c.json", strings.Replace(chain, "one", "1", 1))
	s.run("", rerun...).expect(t, 2, "edits in a, b,", "--from a")
	if runs := s.ids("runs", "list"); len(runs) != 2 {
		t.Errorf("a refusal left a run behind: %v", runs)
	}
}
