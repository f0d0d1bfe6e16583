//go:build unix

package acp_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func listingTask(content string) mockmodel.Reply {
	return mockmodel.Use("update_tasks", jsonOf(object{"tasks": []object{{"content": content, "status": "pending"}}}))
}

func TestRewindInAnEditorTakesBackFilesAndTasksAndLoadsWhole(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, listingTask("Early"), done, listingTask("Late"), writing("new.txt", "words\n"), mockmodel.Say("Wrote it."), done)
	th := s.openStrictEditor("{}", auto).NewThread()
	th.Say("apples")
	th.Say("pears")
	wantIn(t, th.Say("/diff").Answer, "`new.txt`: new, +1 -0", "```diff\n@@ -0,0 +1 @@\n+words\n```")
	wantIn(t, th.Say("/rewind 1").Answer, "Took back the turn `pears`", "`new.txt`: removed")
	wantEqual(t, "the file", s.read("new.txt"), "")
	wantEqual(t, "the task lists", checklists(t, th), "[{Early pending}][{Late pending}][{Early pending}]")

	th, view := s.restart(th, "{}")
	wantIn(t, view.Prompts, "apples", "pears", "/rewind 1")
	wantIn(t, view.Answer, "Wrote it.", "Took back the turn")
	wantEqual(t, "the loaded task list", checklists(t, th), "[{Early pending}]")
	th.Say("plums")
	if !s.remembers("apples") || s.remembers("pears") || s.remembers("Late") {
		t.Errorf("the model got %v", s.Model.Requests()[5].Messages[1:])
	}
	th.Say("/rewind 2")
	wantEqual(t, "the task lists", checklists(t, th), "[{Early pending}][]")
}

func TestRetryInAnEditorKeepsWhatWasEmbedded(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("Wrong."), mockmodel.Say("Right."))
	th := s.openStrictEditor("{}").NewThread()
	th.Say("explain", object{"type": "resource", "resource": object{"uri": "file:///nowhere/a.go#L1:2", "text": "unsaved words"}})
	wantIn(t, th.Say("/retry").Answer, "Took back the turn `explain`", "Right.")
	if first := s.told(1); s.told(2) != first || !strings.Contains(first, "unsaved words") || s.remembers("Wrong.") {
		t.Errorf("the model got %v", s.Model.Requests()[1].Messages[1:])
	}
}
