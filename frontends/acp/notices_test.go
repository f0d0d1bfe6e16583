//go:build unix

package acp_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

const offersNotices = `{"session": {"notices": {}}}`

func TestNoticesGoOnlyToAnEditorThatTakesThem(t *testing.T) {
	t.Parallel()
	for offers, takes := range map[string]bool{offersNotices: true, acptest.OffersNewest: false} {
		s := newSandbox(t, mockmodel.Reply{Status: 503, Error: "*busy*"}, done)
		s.write("AGENTS.md", "\x00")
		th := s.openStrictEditor(offers).NewThread()
		answer, notices := th.Say("hi").Answer, th.Updates("notice")
		if !takes {
			wantIn(t, answer, "AGENTS.md is not given", "Trying again")
			wantEqual(t, "the number of notices", len(notices), 0)
			continue
		}
		wantEqual(t, "the answer", answer, "Done.")
		if len(notices) != 2 {
			t.Fatalf("the notices are %v", notices)
		}
		wantIn(t, notices[0].Params.Update.Title, "AGENTS.md is not given")
		wantIn(t, notices[1].Raw, `"title":"Trying again`, "*busy*", `"severity":"warning"`)

		th, replay := s.restart(th, offers)
		wantIn(t, replay.Answer, "AGENTS.md is not given")
		wantEqual(t, "the notices of a replay", len(th.Updates("notice")), 0)
	}
}

func TestWhatExplainsAnAnswerStaysInTheThread(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(mockmodel.Always(mockmodel.CutAfter("Half")))
	th := s.openStrictEditor(offersNotices).NewThread()
	th.Ends(th.Start("hi"), "max_tokens")
	wantIn(t, th.View().Answer, "Half\n\n> ")
}

// messagesIn joins the chunks that share an id, in order.
func messagesIn(t *testing.T, e *acptest.Editor) string {
	t.Helper()
	var ids, texts []string
	for _, f := range e.Seen() {
		if !strings.HasSuffix(f.Params.Update.SessionUpdate, "_chunk") {
			continue
		}
		var chunk struct {
			Params struct {
				Update struct {
					MessageID string
					Content   struct{ Text string }
				}
			}
		}
		must(t, json.Unmarshal([]byte(f.Raw), &chunk))
		update := chunk.Params.Update
		if !slices.Contains(ids, update.MessageID) {
			ids, texts = append(ids, update.MessageID), append(texts, "")
		}
		texts[slices.Index(ids, update.MessageID)] += strings.TrimSpace(update.Content.Text)
	}
	return strings.Join(texts, "|")
}

func TestEachMessageHasAnIDOfItsOwn(t *testing.T) {
	t.Parallel()
	looks := reading("a.txt")
	looks.Thinking, looks.Text = []string{"H", "m."}, []string{"Look", "ing."}
	s := newSandbox(t, looks, mockmodel.Say("Fou", "nd."), done)
	s.write("a.txt", "")
	th := s.openStrictEditor(acptest.OffersNothing).NewThread()
	th.Say("one", textBlock("more"))
	wantEqual(t, "the live messages", messagesIn(t, th.Editor), "Hm.|Looking.|Found.")
	th, _ = s.restart(th, acptest.OffersNothing)
	th.Say("two")
	wantEqual(t, "the replayed and later messages", messagesIn(t, th.Editor), "onemore|Hm.|Looking.|Found.|Done.")
}
