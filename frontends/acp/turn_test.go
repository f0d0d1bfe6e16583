//go:build unix

package acp_test

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

const pngStart = "\x89PNG\r\n\x1a\n"

func TestEditorSeesTextAndThinkingAsTheyCome(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Thinking: []string{"Let me ", "see."}, Text: []string{`"Hé`, "llo\"\n"}, Hold: true})
	th := s.openEditor(acptest.OffersNothing).NewThread()
	turn := th.Start("hi")
	acptest.Eventually(t, "the text of an unfinished reply", func() bool { return th.View().Answer == "\"Héllo\"\n" })
	s.Model.Release()
	th.Ends(turn, "end_turn")
	wantEqual(t, "the view", fmt.Sprint(th.View()), fmt.Sprint(acptest.View{Answer: "\"Héllo\"\n", Thought: "Let me see."}))
}

func TestEditorSeesMessagesPartedByABlankLine(t *testing.T) {
	t.Parallel()
	first := reading("a.txt")
	first.Text = []string{"Looking."}
	s := newSandbox(t, first, done, mockmodel.Say("Next."))
	s.write("a.txt", "a")
	th := s.openEditor(acptest.OffersNothing).NewThread()
	wantEqual(t, "the first turn", th.Say("one").Answer, "Looking.\n\nDone.")
	wantEqual(t, "the second turn", th.Say("two").Answer, "Next.")
}

func TestEditorSeesAChainsOwnOutputAndNotItsHiddenCalls(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("a.txt", "from the file")
	chain := s.write("chain.json", `{"id": "quiet", "tasks": [
		{"id": "write", "handler": "tools", "show": "none", "next": "read", "print": "Written.",
		 "tools": {"name": "local_fs", "tool_name": "write_file", "args": {"path": "b.txt", "content": "b"}}},
		{"id": "read", "handler": "tools", "show": "none", "next": "end",
		 "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "a.txt"}}}]}`)
	th := s.openEditor(acptest.OffersNothing, withChain(chain)).NewThread()
	th.Choose("allow_once")
	v := th.Say("go")
	wantEqual(t, "the answer", v.Answer, "Written.\n\nfrom the file")
	wantEqual(t, "the kind of the only card, which asked", th.Card(v).Kind, "edit")
}

func TestEditorIsToldWhyATurnFailed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reply mockmodel.Reply
		want  []string
	}{
		"bad key":    {mockmodel.Reply{Status: 401, Error: "key ![revoked](x)"}, []string{"401", `key !\[revoked](x)`}},
		"never well": {mockmodel.Reply{Status: 500, Error: "on fire"}, []string{"500", "on fire"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.Model.Answer(func(mockmodel.Request) mockmodel.Reply { return c.reply })
			th := s.openEditor(acptest.OffersNothing).NewThread()
			failsWith(t, th, c.want...)
			s.Model.Script(done)
			wantEqual(t, "the next answer", th.Say("again").Answer, "Done.")
		})
	}
}

// failsWith requires a turn to fail, and to say so in its error and, once, in the transcript.
func failsWith(t *testing.T, th acptest.Thread, parts ...string) {
	t.Helper()
	f := th.Response(th.Start("hi"))
	if f.Error == nil || f.Error.Data != nil {
		t.Fatalf("want an error with no data, got %s", f.Raw)
	}
	wantIn(t, f.Error.Message, parts...)
	answer := acptest.ViewOf(th.ID, th.Seen()[:f.Index]).Answer
	wantIn(t, answer, parts...)
	wantEqual(t, "the number of explanations", strings.Count(answer, "Stopped"), 1)
}

func TestEditorIsToldHowToFixTheSetUpAndTheAgentLives(t *testing.T) {
	t.Parallel()
	t.Run("no model", func(t *testing.T) {
		t.Parallel()
		s := newEmptySandbox(t, done)
		th := s.openEditor(acptest.OffersNothing).NewThread()
		failsWith(t, th, "catena backend add")
		s.addBackend("mock", "ollama", s.Model.URL)
		wantIn(t, th.Say("again").Answer, mockmodel.Model, "\n\nDone.")
	})
	t.Run("dead server", func(t *testing.T) {
		t.Parallel()
		s, dead := newEmptySandbox(t), mockmodel.StartDead()
		defer dead.Close()
		s.addBackend("gone", "openai", dead.URL)
		th := s.openEditor(acptest.OffersNothing, withModel("gone/model")).NewThread()
		failsWith(t, th, "catena backend")
		th.HangUp()
	})
	t.Run("broken chain", func(t *testing.T) {
		t.Parallel()
		s := newSandbox(t)
		chain := s.write("chain.json", `{"id": "x", "tasks": [{"id": "a", "handler": "nop"}]}`)
		th := s.openEditor(acptest.OffersNothing, withChain(chain)).NewThread()
		failsWith(t, th, "chain.json:1:", "```")
		s.write("chain.json", `{"id": "x", "tasks": [{"id": "a", "handler": "noop", "print": "Mended.", "next": "end"}]}`)
		wantIn(t, th.Say("again").Answer, "Mended.")
	})
}

func TestEditorSeesARetry(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Status: 503, Error: "overloaded"}, done)
	wantIn(t, s.openEditor(acptest.OffersNothing).NewThread().Say("hi").Answer, "> **Trying again", "overloaded", "\n\nDone.")
}

func TestEditorIsToldOfAnEarlyStop(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: []string{"Once upon a"}, Length: true})
	th := s.openEditor(acptest.OffersNothing).NewThread()
	th.Ends(th.Start("a story"), "max_tokens")

	s.Model.Answer(func(mockmodel.Request) mockmodel.Reply { return reading("missing.txt") })
	th.Ends(th.Start("keep trying"), "max_turn_requests")
	wantIn(t, th.View().Answer, "Stopped", "read_file")
}

func TestEditorPromptCarriesLinksFilesAndImages(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done)
	link := (&url.URL{Scheme: "file", Path: s.write("my café.md", "the linked text")}).String()
	wantIn(t, link, "my%20caf%C3%A9.md")
	th := s.openEditor(acptest.OffersNothing).NewThread()
	th.Say("see",
		object{"type": "resource_link", "uri": link, "name": "my café.md"},
		object{"type": "resource", "resource": object{"uri": "file:///a.go#L2:3", "text": "the selection"}},
		object{"type": "image", "mimeType": "image/png", "data": []byte(pngStart)})
	wantIn(t, s.told(1), "see", "the linked text", "the selection")
	wantEqual(t, "the number of images", s.Model.Requests()[0].Last().Images, 1)

	th.HangUp()
	_, replay := s.openEditor(acptest.OffersNothing).Load(th.ID)
	wantIn(t, replay.Prompts, `"text":"see"`, `"resource_link","uri":"`+link, `"text":"the selection","uri":"file:///a.go#L2:3"`, `"data":"iVBORw0KGgo="`)
}

func TestEditorPromptMayHoldALargeImage(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done)
	th := s.openEditor(acptest.OffersNothing).NewThread()
	th.Say("look", object{"type": "image", "mimeType": "image/png", "data": append([]byte(pngStart), bytes.Repeat([]byte("png"), 5<<20)...)})
	if size := len(s.Model.Requests()[0].Body); size < 20<<20 {
		t.Errorf("the model got %d bytes of a 20 MiB image", size)
	}
}

func TestEditorsSecondPromptIsRejectedAndTheTurnGoesOn(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: []string{"First."}, Hold: true}, mockmodel.Say("Other."))
	th := s.openEditor(acptest.OffersNothing).NewThread()
	first, one := th.Draft("session/prompt", th.Prompting("one"))
	second, two := th.Draft("session/prompt", th.Prompting("two"))
	th.SendRaw(one, two)
	wantIn(t, th.Response(second).Raw, "busy")
	th.AwaitText("First.")
	wantEqual(t, "another session's answer meanwhile", th.NewThread().Say("three").Answer, "Other.")
	s.Model.Release()
	th.Ends(first, "end_turn")
	wantEqual(t, "the prompt that ran", s.told(1), "one")
	wantEqual(t, "its answer", th.View().Answer, "First.")
}
