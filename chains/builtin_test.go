package chains

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestBuiltinChainsPassEveryCheck(t *testing.T) {
	if names := BuiltinNames(); !slices.Equal(names, []string{"agent", "best-of", "btw", "classify", "commit", "compact", "fix-tests", "judge", "repo-report", "research", "review"}) {
		t.Fatalf("names = %v", names)
	}
	for _, name := range BuiltinNames() {
		src, _ := Builtin(name)
		if _, found := Compile(src, Options{}); len(found) > 0 {
			t.Fatal(found)
		}
		first, _ := CompileBuiltin(name)
		second, _ := CompileBuiltin(name)
		if first != second || first.ID != name || first.Source.Name != "builtin:"+name {
			t.Errorf("%s: got %p and %p, id %q, source %q", name, first, second, first.ID, first.Source.Name)
		}
	}
	for _, name := range []string{"", "nope", "../builtin/agent", "agent.test"} {
		if _, ok := CompileBuiltin(name); ok {
			t.Errorf("found a built-in chain %q", name)
		}
	}
}

func TestAgentPromptIsTheSameOnEveryTurn(t *testing.T) {
	agent, _ := CompileBuiltin("agent")
	chat := agent.Tasks[0]
	if chat.Needs != NeedProject|NeedSettings {
		t.Errorf("needs = %b: the clock or the tool list would spoil the server's prompt cache", chat.Needs)
	}
	prompt, err := chat.Instruction.Render(&Scope{Surroundings: Surroundings{ProjectDir: "/src/app", ProjectNotes: "Use {{tabs}}."}})
	if err != nil || !strings.Contains(prompt, "/src/app") || !strings.HasSuffix(strings.TrimSpace(prompt), "Use {{tabs}}.") || len(prompt) > 1200 {
		t.Errorf("prompt = %q, %v", prompt, err)
	}
}

func TestContenoxChainsCompile(t *testing.T) {
	paths, _ := filepath.Glob("../../shared/corpus/contenox/chains/*.json")
	if len(paths) == 0 {
		t.Skip("no corpus")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		_, found := Compile(Source{path, string(text)}, Options{Toolsets: []string{"mission", "oracle", "ntfy", "nws"}})
		for _, d := range found {
			// Four of them do loop so, three would trim a route's one message, and one leaves its last calls unrun.
			known := []string{"has no bound", `"shift" has no effect on a route`, `no task after "revise" runs`}
			if !slices.ContainsFunc(known, func(words string) bool { return strings.Contains(d.Message, words) }) {
				t.Error(d)
			}
		}
	}
}

func BenchmarkCompileAgent(b *testing.B) {
	src, _ := Builtin("agent")
	for b.Loop() {
		_, _ = compile(src, Options{}, false)
	}
}
