package main

import (
	"strings"
	"testing"
)

func TestGraphDrawsANamedBodyInEachFormat(t *testing.T) {
	s := newSandbox(t)
	s.write("inner.json", `{"id": "inner", "tasks": [{"id": "deep", "handler": "noop"}]}`)
	s.write("outer.json", `{"id": "outer", "tasks": [{"id": "go", "handler": "chain", "run": "./inner.json"}]}`)
	for start, flags := range map[string][]string{"---\ntitle: \"outer\"\n---\nflowchart": nil, "digraph": {"--format", "dot"}, "<svg": {"--format", "svg"}} {
		picture := s.mustRun(append([]string{"graph", "outer.json"}, flags...)...)
		if !strings.HasPrefix(picture, start) || !strings.Contains(picture, "deep") {
			t.Errorf("graph %v gave\n%s", flags, picture)
		}
	}
}

func TestGraphWritesAFileInTheFormatOfItsExtension(t *testing.T) {
	s := newSandbox(t)
	for name, format := range map[string]string{"a.SVG": "svg", "a.dot": "dot", "a.mmd": "mermaid"} {
		wantEqual(t, "stdout", s.mustRun("graph", "agent", "-o", name), "")
		wantEqual(t, name, s.read(name), s.mustRun("graph", "agent", "--format", format))
	}
	s.write("mine.json", "kept")
	s.write("mine.svg", "kept")
	for cause, args := range map[string][]string{
		"does not tell the format": {"agent", "-o", "mine.json"},
		"--format is dot":          {"agent", "-o", "mine.svg", "--format", "dot"},
		"no-such-chain":            {"no-such-chain", "-o", "mine.svg"},
	} {
		got := s.run("", append([]string{"graph"}, args...)...)
		wantEqual(t, "exit code", got.Code, 2)
		wantIn(t, got.Stderr, cause)
		wantEqual(t, args[2], s.read(args[2]), "kept")
	}
}
