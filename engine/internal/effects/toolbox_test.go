package effects

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/internal/toolsets/web"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// toolboxUnder makes a small project, with a policy given as a preset's name or as text.
func toolboxUnder(t *testing.T, text string) *toolbox {
	t.Helper()
	policy, ok := policies.Preset(text)
	if !ok {
		if policy, _ = policies.Parse("p.json", []byte(text)); policy == nil {
			t.Fatal("the policy is not valid")
		}
	}
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(top, "project")
	for _, name := range []string{".env", "tls.key", "notes.txt", "src/a.go", "../outside/a"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("KEY\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"out": "../outside", "alias": ".env", "dangling": "../outside/new"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	return &toolbox{catalog: newCatalog(files.Tools(), shell.Tools(), web.Tools()), Policy: policy, Env: tools.Env{Root: root, Dir: root}}
}

func toolCall(name, key, value string) tools.Call {
	toolset, tool, _ := strings.Cut(name, ".")
	args, _ := json.Marshal(map[string]string{key: value})
	return tools.Call{Toolset: toolset, Tool: tool, Args: args}
}

func judgeAndRun(t *testing.T, box *toolbox, call tools.Call) (policies.Decision, engine.CallResult) {
	verdict := box.Verdict(t.Context(), "", call)
	return verdict.Decision, box.Run(t.Context(), "", call, verdict.Action, func(string) {})
}

func TestACommandsFilesAreJudgedByWhereTheyLead(t *testing.T) {
	box := toolboxUnder(t, "dev")
	for want, lines := range map[policies.Action][]string{
		policies.Allow: {"ls > new.txt", "cat src/*.go", "grep -rn KEY src", "rg KEY src", "cd src && ls > ../b"},
		policies.Approve: {
			"ls > out/new.txt", "ls > dangling", "ls > out/../b", "cd out && ls", "cat out/a", "cat alias", "cat < alias", "cat .e*", "cat *", "grep -r KEY", "rg KEY .",
		},
	} {
		for _, line := range lines {
			verdict := box.Verdict(t.Context(), "", toolCall("local_shell.local_shell", "command", line))
			if verdict.Decision.Action != want {
				t.Errorf("%s: %+v", line, verdict.Decision)
			}
		}
	}
}

func TestASearchThatLeavesSecretsOutRunsUnasked(t *testing.T) {
	box := toolboxUnder(t, "dev")
	if err := os.WriteFile(filepath.Join(box.Env.Root, "src", ".env"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for options, want := range map[string]policies.Action{
		"--include='*.go'": policies.Allow, "--include '*.go' --include='*.md'": policies.Allow,
		"": policies.Approve, "--include='*'": policies.Approve, "--include='*env'": policies.Approve,
		"--include='*.go' --include='.e*'": policies.Approve, "--exclude=a --include='*.go'": policies.Approve,
	} {
		verdict := box.Verdict(t.Context(), "", toolCall("local_shell.local_shell", "command", "grep -rn KEY "+options+" src"))
		if verdict.Decision.Action != want {
			t.Errorf("%s: %+v", options, verdict.Decision)
		}
	}
}

func TestAlwaysIsOfferedOnlyWhereARuleWouldSpareTheQuestion(t *testing.T) {
	box := toolboxUnder(t, "dev")
	for line, want := range map[string]int{"ls": 0, "make && ls && make test": 2, "cat .env": 1, "cat alias": 0, "$X": 0} {
		if got := box.Verdict(t.Context(), "", toolCall("local_shell.local_shell", "command", line)).Always; len(got) != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestArgumentsAreJudgedHoweverTheyAreSpelled(t *testing.T) {
	box := toolboxUnder(t, `{"rules": [{"when": [{"key": "args", "op": "eq", "value": "x"}], "action": "deny"}]}`)
	for _, args := range []string{`["x"]`, `"[\"x\"]"`, `"a x"`, `"'x'"`, `["a x"], "shell": true`} {
		call := tools.Call{Toolset: "local_shell", Tool: "local_shell", Args: []byte(`{"command": "echo", "args": ` + args + `}`)}
		if verdict := box.Verdict(t.Context(), "", call); verdict.Decision.Action != policies.Deny {
			t.Errorf("%s: %+v", args, verdict)
		}
	}
}

func TestSearchAndListingObeyTheRulesOnReading(t *testing.T) {
	box := toolboxUnder(t, `{"rules": [{"match": "local_fs.read_file", "path": ["notes.txt"], "action": "deny"}]}`)
	for _, call := range []tools.Call{toolCall("local_fs.grep", "pattern", "KEY"), toolCall("local_fs.find_files", "pattern", "*"), toolCall("local_fs.list_dir", "path", ".")} {
		_, result := judgeAndRun(t, box, call)
		if text := result.Text; !strings.Contains(text, "src") || strings.Contains(text, ".env") || strings.Contains(text, "tls.key") || strings.Contains(text, "notes") {
			t.Errorf("%s gave %q", call.Tool, text)
		}
	}
}

func TestALocalServerNeedsAPersonOrARuleThatNamesIt(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "reached") }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL+"/end", http.StatusFound))
	defer first.Close()
	const named = `{"match": "webtools.*", "when": [{"key": "url", "op": "host", "value": "127.0.0.1"}], "action": "allow"}`
	for _, c := range []struct {
		policy, url string
		unattended  policies.Action
		text        string
	}{
		{"default", other.URL, policies.Deny, "reached"},
		{"default", first.URL, policies.Deny, "denied by default"},
		{`{"default_action": "allow"}`, first.URL, policies.Deny, "denied by default"},
		{`{"rules": [` + named + `]}`, first.URL, policies.Allow, "reached"},
		{`{"rules": [{"if": "args.url endsWith '/end'", "action": "deny"}, ` + named + `]}`, first.URL, policies.Allow, "which the policy denies"},
	} {
		decision, result := judgeAndRun(t, toolboxUnder(t, c.policy), toolCall("webtools.web_get", "url", c.url))
		if decision.Unattended().Action != c.unattended || !strings.Contains(result.Text, c.text) {
			t.Errorf("%s: %+v, %q", c.policy, decision, result.Text)
		}
	}
}
