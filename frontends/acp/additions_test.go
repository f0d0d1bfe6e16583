//go:build unix

package acp_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func systemPrompt(mode string, blocks ...object) object {
	return object{"mode": mode, "content": blocks}
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

func titlesIn(e *acptest.Editor) string {
	var titles []string
	for _, info := range e.Succeed("session/list", object{}).Result.Sessions {
		titles = append(titles, info.Title)
	}
	return strings.Join(titles, ", ")
}

func TestEditorIsOfferedTheAdditionsAndNoLogout(t *testing.T) {
	t.Parallel()
	e := newSandbox(t).launch()
	offered := e.Initialize(acptest.OffersNothing).Raw
	wantIn(t, offered, `"delete":{}`, `"title":{}`, `"additionalDirectories":{}`, `"systemPrompt":{}`, `"auth":{"status":{}}`)
	wantIn(t, e.Call("logout", object{}).Raw, `"code":-32601`)
	e.CheckSchema()
}

func TestEditorsSystemPromptFollowsTheChainsOwnAndIsKept(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(mockmodel.Always(done))
	prompt := systemPrompt("append", textBlock("Answer in {{French}}."), textBlock("Be brief."))
	th := s.threadWith(s.openStrictEditor(acptest.OffersNothing), "systemPrompt", prompt)
	th.Say("hi")
	first := s.instruction()
	wantIn(t, first, "You are Catena", "\n\nAnswer in {{French}}.\n\nBe brief.")
	th.Say("/compact")
	wantEqual(t, "its reaching the summary's request", s.remembers("French"), false)

	th, _ = s.restart(th, acptest.OffersNothing)
	th.Say("again")
	wantEqual(t, "the instruction after a load without one", s.instruction(), first)
	th.Succeed("session/resume", s.opening(th.ID, "systemPrompt", systemPrompt("append", textBlock("Rhyme."))))
	th.Say("again")
	wantEqual(t, "the replaced instruction", s.instruction(), strings.Replace(first, "Answer in {{French}}.\n\nBe brief.", "Rhyme.", 1))
}

func TestEditorsBadAdditionOpensNoThread(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	e := s.openStrictEditor(acptest.OffersNothing)
	for _, bad := range []struct {
		field string
		value any
		want  string
	}{
		{foldersField, []string{"."}, "absolute path"},
		{foldersField, []string{s.Project, filepath.Join(s.Project, "gone")}, "gone"},
		{foldersField, []string{s.write("file", "")}, "existing folder"},
		{"systemPrompt", systemPrompt("override", textBlock("x")), "append"},
		{"systemPrompt", systemPrompt("append", object{"type": "image", "data": "AA==", "mimeType": "image/png"}), "only text"},
	} {
		wantIn(t, e.Call("session/new", s.opening("", bad.field, bad.value)).Raw, `"code":-32602`, bad.want)
	}
	wantIn(t, e.Succeed("session/list", object{}).Raw, `"sessions":[]`)
}

func TestEditorDeletesAThreadUnlessItIsOpenElsewhere(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done, unfinished)
	elsewhere := s.openEditor(acptest.OffersNothing).NewThread()
	elsewhere.Say("elsewhere")
	e := s.openStrictEditor(acptest.OffersNothing)
	e.NewThread().Say("kept")
	busy := e.NewThread()
	turn := busy.Start("busy")
	e.AwaitText("Half")

	e.Succeed("session/delete", object{"sessionId": busy.ID})
	busy.Ends(turn, "cancelled")
	wantIn(t, e.Call("session/load", e.Reopening(busy.ID)).Raw, `"code":-32002`)
	wantIn(t, e.Call("session/delete", object{"sessionId": elsewhere.ID}).Raw, `"error"`, elsewhere.ID)
	wantEqual(t, "the list", titlesIn(e), "kept, elsewhere")

	elsewhere.HangUp()
	for _, id := range []string{elsewhere.ID, elsewhere.ID, "../never", e.NewThread().ID} {
		e.Succeed("session/delete", object{"sessionId": id})
	}
	wantEqual(t, "the last list", titlesIn(e), "kept")
}

func TestEditorsTitleIsStoredAndNoPromptReplacesIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done)
	th := s.openStrictEditor(acptest.OffersNothing).NewThread()
	wantIn(t, th.Succeed("session/set_title", object{"sessionId": th.ID, "title": " My\n title "}).Raw, `"title":"My title"`)
	th.Say("first prompt")
	wantEqual(t, "the title", titlesIn(th.Editor), "My title")

	other := s.openStrictEditor(acptest.OffersNothing)
	other.Succeed("session/set_title", object{"sessionId": th.ID, "title": "From elsewhere"})
	th.Say("second prompt")
	wantIn(t, other.Call("session/set_title", object{"sessionId": th.ID, "title": " "}).Raw, `"code":-32602`)
	wantIn(t, other.Call("session/set_title", object{"sessionId": "never", "title": "x"}).Raw, `"code":-32002`)
	wantEqual(t, "the new title", titlesIn(other), "From elsewhere")
}

func TestAPlanStaysWithARenamedThread(t *testing.T) {
	t.Parallel()
	for _, closed := range []bool{false, true} {
		s := newSandbox(t, done)
		th := s.openEditor(acptest.OffersNothing).NewThread()
		th.Say("old")
		plan := s.write("../home/plans/old-"+th.ID[:6]+".md", "# Steps")
		if closed {
			th.Succeed("session/close", object{"sessionId": th.ID})
		}
		th.Succeed("session/set_title", object{"sessionId": th.ID, "title": "new"})
		th.Succeed("session/delete", object{"sessionId": th.ID})
		if _, err := os.Stat(plan); !os.IsNotExist(err) {
			t.Errorf("the plan outlives its thread (closed: %v): %v", closed, err)
		}
	}
}

func TestAuthStatusFollowsTheSettings(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	e := s.openStrictEditor(acptest.OffersNothing)
	wantState := func(state string) {
		t.Helper()
		wantIn(t, e.Succeed("auth/status", object{}).Raw, `"result":{"state":"`+state+`"}`)
	}
	wantState("unauthenticated")
	s.addBackend("mock", "openai", s.Model.URL+"/v1")
	wantState("not_required")
	must(t, config.Folder{Dir: s.Home}.SetAPIKey("mock", "a-stored-key"))
	wantState("authenticated")
	s.write("../home/config.json", "{")
	wantState("unknown")
}
