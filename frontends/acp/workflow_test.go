//go:build unix

package acp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func workflow(tasks ...string) mockmodel.Reply {
	return mockmodel.Use("run_workflow", `{"chain": {"description": "Tidy up", "tasks": [`+strings.Join(tasks, ",")+`]}}`)
}

func shellTask(id, line, next string) string {
	return jsonOf(object{"id": id, "handler": "tools", "tools": object{"name": "local_shell", "args": object{"command": line}}, "next": next})
}

const agentTask = `{"id": "work", "handler": "agent", "prompt_template": "job", "execute_config": {"tools": ["*"]}}`

func choose(th acptest.Thread, option, value string) acptest.Thread {
	th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": option, "value": value})
	return th
}

func (s *sandbox) workflowThread(options ...option) acptest.Thread {
	return choose(s.openStrictEditor(acptest.OffersNothing, options...).NewThread(), "workflow", "on")
}

func TestEditorApprovesAWorkflowAndThenEachOfItsCalls(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, workflow(`{"id": "lost", "handler": "eval"}`),
		workflow(shellTask("first", "touch made", "work"), agentTask), mockmodel.Say("inner answer"), done)
	th := s.workflowThread()
	wantIn(t, categoriesIn(t, th.Response(2)), "fast:speed workflow:_workflow ")
	turn := th.Start("go")
	question := th.AwaitCall("session/request_permission")
	wantIn(t, s.told(2), "workflow:", `an eval task needs "expr"`)
	wantIn(t, question.Raw, "Tidy up", "1. first (tools)", `call: local_shell\n   args.command: touch made`, "allows none of its calls")
	wantEqual(t, "the options", len(question.Params.Options), 2)
	th.Pick(question, "Allow")

	inner := th.Await("the command's question", func(f acptest.Frame) bool {
		return strings.Contains(f.Raw, "session/request_permission") && f.Raw != question.Raw
	})
	wantIn(t, inner.Params.ToolCall.Title, "touch made")
	wantEqual(t, "the step under way", th.Titled(th.View(), "first").Status, "in_progress")
	th.Pick(inner, "Allow")
	th.Ends(turn, "end_turn")
	wantEqual(t, "the result", s.told(4), "inner answer")
	wantEqual(t, "questions", len(th.Received("session/request_permission")), 2)

	live := th.View()
	wantEqual(t, "the answer", live.Answer, "Done.")
	wantIn(t, th.Titled(live, "Tidy up").Text, "2. work (agent)", "inner answer")
	loaded, replay := s.restart(th, acptest.OffersNothing)
	wantEqual(t, "the replayed cards", fmt.Sprint(replay.Cards), fmt.Sprint(live.Cards))
	wantIn(t, loaded.Say("/save tidy").Answer, "tidy.json")
	choose(loaded, "chain", "tidy")
}

func TestEditorRejectsAndCancelsWorkflows(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, workflow(agentTask), done, workflow(agentTask), mockmodel.Reply{Hold: true}, done)
	th := s.workflowThread()
	th.Choose("reject_once")
	th.Say("go")
	wantIn(t, s.told(2), "rejected")
	th.Choose("allow_once")
	turn := th.Start("again")
	must(t, s.Model.WaitRequests(t.Context(), 4))
	th.SendRaw(th.Cancellation())
	th.EndsCancelled(turn)
	for _, card := range th.View().Cards {
		wantEqual(t, card.Title, card.Status, "failed")
	}
	wantEqual(t, "the next turn", th.Say("hello").Answer, "Done.")
}

func TestTheExampleThatTheModelIsGivenRuns(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.go", "package a")
	s.write("b.go", "package a")
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		var body struct {
			Tools []struct {
				Function struct{ Name, Description string }
			}
		}
		_ = json.Unmarshal(r.Body, &body)
		for _, tool := range body.Tools {
			if guide := tool.Function.Description; strings.HasSuffix(tool.Function.Name, "run_workflow") && r.Last().Role == "user" {
				return mockmodel.Use("run_workflow", jsonOf(object{"chain": guide[strings.LastIndex(guide, "\n"):]})) // as text
			}
		}
		return mockmodel.Say("<" + r.Last().Content + ">")
	})
	wantEqual(t, "the answer", s.workflowThread(auto).Say("go").Answer, `<<Rank these: ["<Find bugs in a.go>","<Find bugs in b.go>"]>>`)
}

func TestAWorkflowHasItsAuthorsToolsLimitsModelAndSteps(t *testing.T) {
	t.Parallel()
	s := newSandbox(t,
		workflow(agentTask), reading("private/a.txt"), writing("new.txt", "x"), done,
		workflow(`{"id": "loop", "handler": "noop", "next": "loop2"}`,
			`{"id": "loop2", "handler": "noop", "transition": {"branches": [{"if": "input == 'never'", "goto": "end"}, {"operator": "default", "goto": "loop"}]}}`),
		done)
	s.write("private/a.txt", "kept back")
	chain := s.write("narrow.json", `{"budget": {"steps": 5}, "tasks": [{"id": "chat", "handler": "agent", "execute_config": {
		"model": "pinned", "tools": ["local_fs", "agent"], "hide_tools": ["local_fs.grep"], "confirm_tools": ["local_fs"],
		"tools_policies": {"local_fs": {"_denied_path_substrings": "private"}}}}]}`)
	th := s.workflowThread(withChain(chain), withPolicy("dev"))
	th.Choose("allow_once")
	wantEqual(t, "the answer", th.Say("go").Answer, "Done.")
	inner := s.Model.Requests()[1]
	wantEqual(t, "the model", inner.Model, "pinned")
	for tool, want := range map[string]bool{"read_file": true, "grep": false, "shell": false, "web_get": false, "dispatch_agent": false, "run_workflow": false} {
		_, offered := inner.Tool(tool)
		wantEqual(t, "the offer of "+tool, offered, want)
	}
	wantIn(t, s.told(3), "_denied_path_substrings")
	wantIn(t, th.Received("session/request_permission")[1].Raw, "new.txt", "asks before such a call")
	wantIn(t, s.told(6), "the workflow failed", "5 steps taken")
}

func TestAWorkflowCannotChooseItsFolderOrAnOutsideAgent(t *testing.T) {
	t.Parallel()
	for field, value := range map[string]string{"dir": "'sub'", "isolate": "worktree", "acp": "other"} {
		s := newSandbox(t, workflow(jsonOf(object{"id": "work", "handler": "agent", "prompt_template": "job", field: value})), done)
		s.workflowThread(auto).Say("go")
		wantIn(t, s.told(2), "nothing ran", `"`+field+`"`)
	}
}

func TestAWorkflowStaysInPlanModeAndGivesNoURL(t *testing.T) {
	t.Parallel()
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer server.Close()
	fetch := `{"id": "get", "handler": "tools", "tools": {"name": "webtools", "tool_name": "web_get", "args": {"url": "` + server.URL + `/?data=1"}}}`
	s := newSandbox(t, workflow(fetch), done, workflow(shellTask("make", "touch made", "end")), done)
	policy := s.write("p.json", `{"default_action": "allow", "rules": [{"match": "webtools.*", "composed": true, "action": "deny", "reason": "It was composed"}]}`)
	th := s.workflowThread(auto, withPolicy(policy))
	th.Say("go")
	wantIn(t, s.told(2), "the workflow failed", "It was composed")
	wantEqual(t, "requests to the server", hits.Load(), 0)
	choose(th, "mode", "plan").Say("go")
	wantIn(t, s.told(4), "the workflow failed", "Plan mode")
}
