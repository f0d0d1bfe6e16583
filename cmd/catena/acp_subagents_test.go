//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// delegates hands out two jobs, of which one needs approval.
func delegates(r mockmodel.Request) mockmodel.Reply {
	job, begun := r.Messages[1].Content, r.Last().Role == "tool"
	switch {
	case strings.HasPrefix(job, "job") && begun:
		return mockmodel.Say("finished " + job)
	case job == "job one":
		return reading("a.txt")
	case job == "job two":
		return writing("b.txt", "written")
	case begun:
		return done
	}
	return mockmodel.Use("dispatch_agent", `{"prompts": ["job one", "job two"]}`)
}

func TestEditorFollowsABatchOfSubAgentsAndLoadsTheirTranscripts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		offers string
		cards  int
	}{"flat": {offersNothing, 5}, "nested": {offersNewest, 4}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.Model.Answer(delegates)
			s.write("a.txt", "the file's text")
			policy := s.write("p.json", `{"default_action": "allow", "rules": [{"match": "local_fs.write_file", "action": "approve"}]}`)
			th := s.openStrictEditor(c.offers, "--policy", policy).newThread()
			turn := th.start("go")
			question := th.awaitCall("session/request_permission")
			wantEqual(t, "the session that is asked", question.Params.SessionID, th.id)
			wantIn(t, question.Params.ToolCall.Title, "b.txt")
			th.awaitText("1 of 2 done")
			th.awaitText("job two · 1 call · ")
			wantEqual(t, "the file before the answer", s.read("b.txt"), "")
			th.pick(question, "Allow")
			th.ends(turn, "end_turn")
			wantEqual(t, "the file", s.read("b.txt"), "written")

			live := th.view()
			wantEqual(t, "the answer", live.Answer, "Done.")
			wantEqual(t, "the batch's title", live.Cards[0].Title, "Sub-agents · 2 of 2 done · 2 calls")
			wantEqual(t, "cards", len(live.Cards), c.cards)
			loaded, replay := th.restart(c.offers)
			wantEqual(t, "replayed cards", len(replay.Cards), c.cards)
			for _, card := range live.Cards {
				wantEqual(t, card.Title, card.Status, "completed")
				wantEqual(t, "the replayed card", loaded.titled(replay, card.Title), card)
			}
			for job, file := range map[string]string{"job one": "a.txt", "job two": "b.txt"} {
				card := th.titled(live, job)
				wantIn(t, card.Text, "finished "+job)
				id := th.id + "/" + strings.TrimSuffix(card.ID, ":lane")
				loaded.awaitText(`"subagent_session_info":{"session_id":"` + id + `"`)
				streamed := viewOf(id, loaded.seen())
				reader, child := s.openStrictEditor(offersNothing).load(id)
				wantIn(t, child.Prompts, job)
				wantEqual(t, "the child's answer", child.Answer, "finished "+job)
				wantIn(t, reader.card(child).Title, file)
				if c.offers == offersNewest {
					wantEqual(t, "the live child session", fmt.Sprint(viewOf(id, th.seen())), fmt.Sprint(child))
					wantEqual(t, "the replayed child session", fmt.Sprint(streamed), fmt.Sprint(child))
				}
			}
		})
	}
}
