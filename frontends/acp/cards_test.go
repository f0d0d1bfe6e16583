//go:build unix

package acp_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func TestARefusedCallsCardKeepsItsCommand(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]mockmodel.Reply{
		"rejected":        shell("make --keep-going"),
		"denied":          shell("make --keep-going && rm a"),
		"a bad argument":  mockmodel.Use("shell", `{"command": "make --keep-going", "timeout": "soon"}`),
		"an unknown tool": mockmodel.Use("run_it", `{"command": "make --keep-going"}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, call, done)
			policy := s.write("p.json", `{"rules": [{"match": "local_shell.*", "command": ["rm *"], "action": "deny"}]}`)
			th := s.openEditor(acptest.OffersZed, withPolicy(policy)).NewThread()
			th.Choose("reject_once")
			live := th.Card(th.Say("go"))
			wantIn(t, strings.ReplaceAll(live.Title, `\`, ""), ": make --keep-going")
			wantEqual(t, "the status", live.Status, "failed")
			th, replay := s.restart(th, acptest.OffersZed)
			wantEqual(t, "the replayed title", th.Card(replay).Title, live.Title)
		})
	}
}

func TestATitleKeepsItsDashesAndDotsFromTypesetting(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("grep", `{"pattern": "go vet --all ./... a-b"}`), done)
	th := s.openEditor(acptest.OffersZed).NewThread()
	wantIn(t, th.Card(th.Say("go")).Title, `go vet -\-all ./..\. a-b`)
}

func TestTheEditorsTerminalIsHeadedByTheCardsTitle(t *testing.T) {
	t.Parallel()
	th := newSandbox(t, shell("echo hi"), done).openEditor(acptest.OffersZed, auto).NewThread()
	th.Say("go")
	var shown acptest.CardView
	var heading string
	for _, f := range th.Updates("tool_call_update") {
		if shown.Terminal != "" {
			heading += f.Params.Update.Title
		}
		shown = shown.With(f.Params.Update)
	}
	wantEqual(t, "the title sent after the terminal", heading, "acp_terminal.exec: echo hi")
}

func TestTheTaskListMakesNoCard(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("update_tasks", `{"tasks": [{"content": "Look", "status": "pending"}]}`), done)
	th := s.openEditor(acptest.OffersZed).NewThread()
	wantEqual(t, "cards", len(th.Say("go").Cards), 0)
	wantIn(t, th.Updates("plan")[0].Raw, "Look")
	_, replay := s.restart(th, acptest.OffersZed)
	wantEqual(t, "replayed cards", len(replay.Cards), 0)
}

func TestASubAgentsCallsAndQuestionsSayWhoseTheyAre(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if r.Last().Content == "one more" {
			return mockmodel.Use("dispatch_agent", `{"prompt": "job one"}`)
		}
		return delegates(r)
	})
	s.write("a.txt", "text")
	th := s.openEditor(acptest.OffersDisplay).NewThread()
	th.Choose("allow_once")
	v := th.Say("go")
	for job, call := range map[string]string{"job one": "read_file: a.txt", "job two": "write_file: b.txt"} {
		agent, _, _ := strings.Cut(strings.TrimPrefix(th.Titled(v, job).Title, "↳ "), ":")
		wantIn(t, agent, "Sub-agent ")
		wantEqual(t, "the call's title", th.Titled(v, call).Title, agent+" › local_fs."+call)
	}
	shown, _ := dialogOf(th.AwaitCall(permissionRequest))
	wantIn(t, shown.Text, "From: Sub-agent ", ": job two")

	v = th.Say("one more")
	wantEqual(t, "the titles", v.Cards[0].Title+"\n"+v.Cards[1].Title, "Sub-agent 1: job one · 1 call\nSub-agent 1 › local_fs.read_file: a.txt")
}

func TestNoticesWaitForTheLastLane(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Status: 503, Error: "busy"}, done, done, done)
	chain := s.write("map.json", `{"tasks": [{"id": "each", "handler": "map", "over": "['one', 'two', 'three']", "concurrency": 1,
		"run": [{"id": "say", "handler": "prompt_to_string", "prompt_template": "{{.input}}"}]}]}`)
	th := s.openEditor(acptest.OffersZed, withChain(chain)).NewThread()
	v := th.Say("go")
	wantIn(t, v.Answer, "> *In ", "Trying again", "busy")
	wantEqual(t, "cards", len(v.Cards), 4)
	cards, words := th.Updates("tool_call"), th.Updates("agent_message_chunk")
	wantEqual(t, "words before the last lane's card", words[0].Index < cards[len(cards)-1].Index, false)
}

func TestNoIsNotDrawnAsAYes(t *testing.T) {
	t.Parallel()
	for choice, status := range map[string]string{"Notify them": "completed", "No, not now": "failed"} {
		s := newEmptySandbox(t)
		chain := s.write("ask.json", `{"tasks": [{"id": "q", "handler": "ask", "prompt_template": "Well?", "choices": ["Notify them", "No, not now"]}]}`)
		th := s.openStrictEditor(acptest.OffersZed, withChain(chain)).NewThread()
		turn := th.Start("go")
		question := th.AwaitCall(permissionRequest)
		wantEqual(t, "the kinds", question.Params.Options[0].Kind+" "+question.Params.Options[1].Kind, "allow_once reject_once")
		th.Pick(question, choice)
		th.Ends(turn, "end_turn")
		wantEqual(t, "the answer", th.View().Answer, choice)
		wantEqual(t, "the card", th.Card(th.View()).Status, status)
	}
}
