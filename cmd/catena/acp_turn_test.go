//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

var done = mockmodel.Say("Done.")

func shell(line string) mockmodel.Reply {
	return mockmodel.Use("shell", jsonOf(object{"command": line}))
}

func reading(path string) mockmodel.Reply {
	return mockmodel.Use("read_file", jsonOf(object{"path": path}))
}

func writing(path, text string) mockmodel.Reply {
	return mockmodel.Use("write_file", jsonOf(object{"path": path, "content": text}))
}

func editing(path, old, text string) mockmodel.Reply {
	return mockmodel.Use("edit_file", jsonOf(object{"path": path, "old_string": old, "new_string": text}))
}

// told returns the newest message of the model's nth request, counted from 1.
func (s *sandbox) told(n int) string {
	s.t.Helper()
	requests := s.Model.Requests()
	if len(requests) < n {
		s.t.Fatalf("the model got %d requests, want at least %d", len(requests), n)
	}
	return requests[n-1].Last().Content
}

func TestEditorSeesTextAndThinkingAsTheyCome(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Thinking: []string{"Let me ", "see."}, Text: []string{`"Hé`, "llo\"\n"}, Hold: true})
	th := s.openEditor(offersNothing).newThread()
	turn := th.start("hi")
	eventually(t, "the text of an unfinished reply", func() bool { return th.view().Answer == "\"Héllo\"\n" })
	s.Model.Release()
	th.ends(turn, "end_turn")
	wantEqual(t, "the view", fmt.Sprint(th.view()), fmt.Sprint(view{Answer: "\"Héllo\"\n", Thought: "Let me see."}))
}

func TestEditorSeesMessagesPartedByABlankLine(t *testing.T) {
	t.Parallel()
	first := reading("a.txt")
	first.Text = []string{"Looking."}
	s := newSandbox(t, first, done, mockmodel.Say("Next."))
	s.write("a.txt", "a")
	th := s.openEditor(offersNothing).newThread()
	wantEqual(t, "the first turn", th.say("one").Answer, "Looking.\n\nDone.")
	wantEqual(t, "the second turn", th.say("two").Answer, "Next.")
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
	th := s.openEditor(offersNothing, "--chain", chain).newThread()
	th.choose("allow_once")
	v := th.say("go")
	wantEqual(t, "the answer", v.Answer, "Written.\n\nfrom the file")
	wantEqual(t, "the kind of the only card, which asked", th.card(v).Kind, "edit")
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
			th := s.openEditor(offersNothing).newThread()
			th.failsWith(c.want...)
			s.Model.Script(done)
			wantEqual(t, "the next answer", th.say("again").Answer, "Done.")
		})
	}
}

// failsWith requires a turn to fail, and to say so in its error and, once, in the transcript.
func (th thread) failsWith(parts ...string) {
	th.t.Helper()
	f := th.response(th.start("hi"))
	if f.Error == nil || f.Error.Data != nil {
		th.t.Fatalf("want an error with no data, got %s", f.raw)
	}
	wantIn(th.t, f.Error.Message, parts...)
	answer := viewOf(th.id, th.seen()[:f.index]).Answer
	wantIn(th.t, answer, parts...)
	wantEqual(th.t, "the number of explanations", strings.Count(answer, "Stopped"), 1)
}

func TestEditorIsToldHowToFixTheSetUpAndTheAgentLives(t *testing.T) {
	t.Parallel()
	t.Run("no model", func(t *testing.T) {
		t.Parallel()
		s := newEmptySandbox(t, done)
		th := s.openEditor(offersNothing).newThread()
		th.failsWith("catena backend add")
		s.mustRun("backend", "add", "mock", "--type", "ollama", "--url", s.Model.URL)
		wantIn(t, th.say("again").Answer, mockmodel.Model, "\n\nDone.")
	})
	t.Run("dead server", func(t *testing.T) {
		t.Parallel()
		s, dead := newEmptySandbox(t), mockmodel.StartDead()
		defer dead.Close()
		s.mustRun("backend", "add", "gone", "--type", "openai", "--url", dead.URL)
		th := s.openEditor(offersNothing, "-m", "gone/model").newThread()
		th.failsWith("catena backend")
		th.hangUp()
	})
	t.Run("broken chain", func(t *testing.T) {
		t.Parallel()
		s := newSandbox(t)
		s.Env = append(s.Env, "CONTENOX_ACP_CHAIN_PATH="+s.write("chain.json", `{"id": "x", "tasks": [{"id": "a", "handler": "nop"}]}`))
		th := s.openEditor(offersNothing).newThread()
		th.failsWith("chain.json:1:", "```")
		s.write("chain.json", `{"id": "x", "tasks": [{"id": "a", "handler": "noop", "print": "Mended.", "next": "end"}]}`)
		wantIn(t, th.say("again").Answer, "Mended.")
	})
}

func TestEditorSeesARetry(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Status: 503, Error: "overloaded"}, done)
	wantIn(t, s.openEditor(offersNothing).newThread().say("hi").Answer, "> **Trying again", "overloaded", "\n\nDone.")
}

func TestEditorIsToldOfAnEarlyStop(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: []string{"Once upon a"}, Length: true})
	th := s.openEditor(offersNothing).newThread()
	th.ends(th.start("a story"), "max_tokens")

	s.Model.Answer(func(mockmodel.Request) mockmodel.Reply { return reading("missing.txt") })
	th.ends(th.start("keep trying"), "max_turn_requests")
	wantIn(t, th.view().Answer, "Stopped", "read_file")
}

func TestEditorPromptCarriesLinksFilesAndImages(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done)
	link := (&url.URL{Scheme: "file", Path: s.write("my café.md", "the linked text")}).String()
	wantIn(t, link, "my%20caf%C3%A9.md")
	th := s.openEditor(offersNothing).newThread()
	th.say("see",
		object{"type": "resource_link", "uri": link, "name": "my café.md"},
		object{"type": "resource", "resource": object{"uri": "file:///a.go#L2:3", "text": "the selection"}},
		object{"type": "image", "mimeType": "image/png", "data": []byte(pngStart)})
	wantIn(t, s.told(1), "see", "the linked text", "the selection")
	wantEqual(t, "the number of images", s.Model.Requests()[0].Last().Images, 1)

	th.hangUp()
	_, replay := s.openEditor(offersNothing).load(th.id)
	wantIn(t, replay.Prompts, `"text":"see"`, `"resource_link","uri":"`+link, `"text":"the selection","uri":"file:///a.go#L2:3"`, `"data":"iVBORw0KGgo="`)
}

func TestEditorPromptMayHoldALargeImage(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done)
	th := s.openEditor(offersNothing).newThread()
	th.say("look", object{"type": "image", "mimeType": "image/png", "data": append([]byte(pngStart), bytes.Repeat([]byte("png"), 5<<20)...)})
	if size := len(s.Model.Requests()[0].Body); size < 20<<20 {
		t.Errorf("the model got %d bytes of a 20 MiB image", size)
	}
}

func TestEditorsSecondPromptIsRejectedAndTheTurnGoesOn(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: []string{"First."}, Hold: true}, mockmodel.Say("Other."))
	th := s.openEditor(offersNothing).newThread()
	first, one := th.draft("session/prompt", th.prompting("one"))
	second, two := th.draft("session/prompt", th.prompting("two"))
	th.sendRaw(one, two)
	wantIn(t, th.response(second).raw, "busy")
	th.awaitText("First.")
	wantEqual(t, "another session's answer meanwhile", th.newThread().say("three").Answer, "Other.")
	s.Model.Release()
	th.ends(first, "end_turn")
	wantEqual(t, "the prompt that ran", s.told(1), "one")
	wantEqual(t, "its answer", th.view().Answer, "First.")
}
