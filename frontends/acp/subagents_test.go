//go:build unix

package acp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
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
	}{"flat": {acptest.OffersNothing, 5}, "nested": {acptest.OffersNewest, 4}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.Model.Answer(delegates)
			s.write("a.txt", "the file's text")
			policy := s.write("p.json", `{"default_action": "allow", "rules": [{"match": "local_fs.write_file", "action": "approve"}]}`)
			th := s.openStrictEditor(c.offers, withPolicy(policy)).NewThread()
			turn := th.Start("go")
			question := th.AwaitCall("session/request_permission")
			wantEqual(t, "the session that is asked", question.Params.SessionID, th.ID)
			wantIn(t, question.Params.ToolCall.Title, "b.txt")
			th.AwaitText("1 of 2 done")
			th.AwaitText("job two · 1 call · ")
			wantEqual(t, "the file before the answer", s.read("b.txt"), "")
			th.Pick(question, "Allow")
			th.Ends(turn, "end_turn")
			wantEqual(t, "the file", s.read("b.txt"), "written")

			live := th.View()
			wantEqual(t, "the answer", live.Answer, "Done.")
			wantEqual(t, "the batch's title", live.Cards[0].Title, "Sub-agents · 2 of 2 done · 2 calls")
			wantEqual(t, "cards", len(live.Cards), c.cards)
			loaded, replay := s.restart(th, c.offers)
			wantEqual(t, "replayed cards", len(replay.Cards), c.cards)
			for _, card := range live.Cards {
				wantEqual(t, card.Title, card.Status, "completed")
				wantEqual(t, "the replayed card", loaded.Titled(replay, card.Title), card)
			}
			for job, file := range map[string]string{"job one": "a.txt", "job two": "b.txt"} {
				card := th.Titled(live, job)
				wantIn(t, card.Text, "finished "+job)
				id := th.ID + "/" + strings.TrimSuffix(card.ID, ":lane")
				loaded.AwaitText(`"subagent_session_info":{"session_id":"` + id + `"`)
				streamed := acptest.ViewOf(id, loaded.Seen())
				reader, child := s.openStrictEditor(acptest.OffersNothing).Load(id)
				wantIn(t, child.Prompts, job)
				wantEqual(t, "the child's answer", child.Answer, "finished "+job)
				wantIn(t, reader.Card(child).Title, file)
				if c.offers == acptest.OffersNewest {
					wantEqual(t, "the live child session", fmt.Sprint(acptest.ViewOf(id, th.Seen())), fmt.Sprint(child))
					wantEqual(t, "the replayed child session", fmt.Sprint(streamed), fmt.Sprint(child))
				}
			}
		})
	}
}
