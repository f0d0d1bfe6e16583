package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
)

func (r *rig) writeAgent(folder, name, front string) {
	r.check(os.MkdirAll(folder, 0o700))
	r.check(os.WriteFile(filepath.Join(folder, name+".md"), []byte("---\ndescription: Knows "+name+"\n"+front+"\n---\nYou are "+name+".\n"), 0o600))
}

func (r *rig) writeHomeAgent(name, front string) {
	r.writeAgent(filepath.Join(r.home.Config().Dir, "agents"), name, front)
}

func TestAnAgentsFrontMatterNarrowsItsTools(t *testing.T) {
	var served []tools.Tool
	for _, name := range []string{"peek", "poke"} {
		served = append(served, tools.Func(tools.Spec{Toolset: "box", Name: name}, func(context.Context, struct{}) (string, error) { return "", nil }))
	}
	const reads = "find_files grep list_dir read_file"
	for front, want := range map[string]string{
		"tools: Read, Grep":                                       "grep read_file",
		"tools:\n  - Bash\n  - mcp__box__peek":                    "check_job local_shell peek",
		"tools: []":                                               "",
		"tools: [Edit, box.*]\ndisallowedTools: box.poke":         "edit_file peek",
		"tools: Read\nmcpServers: [box]":                          "peek poke read_file",
		"tools: Read, Write, box.poke\npermissionMode: plan":      "read_file",
		"tools: \"*\"\nposture: read_only":                        reads + " update_tasks web_get web_head",
		"disallowed-tools: Write, Edit, Bash, WebFetch, mcp__box": reads + " update_tasks",
	} {
		r := newRig(t, mockmodel.Say("done"))
		r.writeHomeAgent("helper", front)
		r.run(session.Options{Chain: "helper", Tools: served}, "go").expect(t, engine.Done, "done")
		offered := r.Model.Requests()[0]
		missing := slices.ContainsFunc(strings.Fields(want), func(name string) bool {
			_, found := offered.Tool(name)
			return !found
		})
		if missing || len(offered.Tools) != len(strings.Fields(want)) {
			t.Errorf("%q is offered %v, want %s", front, offered.Tools, want)
		}
	}
}

func TestAPostureAsksWhereThePolicyAllows(t *testing.T) {
	for front, want := range map[string]engine.Outcome{"": engine.Done, "posture: auto_edit": engine.Done, "posture: ask_always": engine.Waiting} {
		r := newRig(t, mockmodel.Use("write_file", `{"path": "a.txt", "content": "a"}`), mockmodel.Say("done"))
		r.writeHomeAgent("helper", front)
		r.run(session.Options{Chain: "helper", Policy: r.write("open.json", `{"default_action": "allow", "rules": []}`)}, "go").expect(t, want)
		if _, err := os.Stat(filepath.Join(r.dir, "a.txt")); (err == nil) != (want == engine.Done) {
			t.Errorf("%q: looking for the file gives %v", front, err)
		}
	}
}

func TestAModelPicksAMarkdownAgent(t *testing.T) {
	r := newRig(t, mockmodel.Say("alone"), mockmodel.Use("dispatch_agent", `{"chain": "helper", "prompt": "look"}`), mockmodel.Say("found"), mockmodel.Say("done"))
	r.run(session.Options{Auto: true}, "go").expect(t, engine.Done)
	r.writeHomeAgent("helper", "tools: Read")
	r.writeHomeAgent("judge", "")
	r.writeHomeAgent("guarded", "isolation: worktree")
	r.writeAgent(filepath.Join(r.dir, ".claude", "agents"), "stranger", "")
	r.run(session.Options{Auto: true}, "go").expect(t, engine.Done, "done", `a built-in chain has the name "judge"`, "guarded.md:3:1")

	requests := r.Model.Requests()
	for i, want := range []int{0, 1} {
		body := string(requests[i].Body)
		if strings.Count(body, "Knows ") != want || strings.Count(body, "helper: Knows helper") != want || strings.Count(body, `"chain"`) != want {
			t.Errorf("request %d is %s", i, body)
		}
	}
	if sub := requests[2]; !strings.HasPrefix(sub.Messages[0].Content, "You are helper.") || len(sub.Tools) != 1 || requests[3].Last().Content != "found" {
		t.Errorf("the sub-agent is sent %s, and reports %q", sub.Body, requests[3].Last().Content)
	}
	if _, err := r.home.Config().FindChain("stranger", "", r.dir); err == nil || !strings.Contains(err.Error(), "not trusted") {
		t.Errorf("an untrusted project's agent gives %v", err)
	}
}
