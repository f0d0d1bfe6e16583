//go:build unix

package acp_test

import (
	"testing"

	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorsAlwaysHoldsInLaterThreadsForThatCallAlone(t *testing.T) {
	t.Parallel()
	for choice, status := range map[string]string{"allow_always": "completed", "reject_always": "failed"} {
		t.Run(choice, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, shell("echo one"), done, shell("echo one"), done, shell("echo one two"), done)
			first := s.openEditor(acptest.OffersNothing)
			first.Choose(choice)
			wantEqual(t, "the first call", first.Card(first.NewThread().Say("go")).Status, status)
			var kinds string
			for _, option := range first.AwaitCall("session/request_permission").Params.Options {
				if kinds += option.Kind + " "; option.Kind == "allow_always" {
					wantEqual(t, "the button", option.Name, "Always allow `echo one`")
				}
			}
			wantEqual(t, "the options", kinds, "allow_once allow_always reject_once reject_always ")
			first.HangUp()

			later := s.openEditor(acptest.OffersNothing)
			later.Choose("reject_once")
			wantEqual(t, "the same call", later.Card(later.NewThread().Say("go")).Status, status)
			wantEqual(t, "questions about it", len(later.Received("session/request_permission")), 0)
			later.NewThread().Say("go")
			wantEqual(t, "questions about a longer command", len(later.Received("session/request_permission")), 1)
		})
	}
}

func TestEditorsCardNamesTheRuleThatDenied(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("ls && rm -r build"), done)
	policy := s.write("policy.json", "{\"rules\": [\n"+`{"match": "local_shell.*", "command": ["rm *"], "action": "deny", "reason": "Use git clean"}]}`)
	e := s.openEditor(acptest.OffersNothing, auto, withPolicy(policy))
	card := e.Card(e.NewThread().Say("go"))
	wantIn(t, card.Title, "rm -r build", "policy.json:2")
	wantIn(t, card.Text, "Use git clean")
	wantIn(t, s.told(2), "Use git clean")
}

func TestEditorIsToldOnceWhatAnUntrustedProjectDidNotSupply(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("echo one"), done, done)
	s.write(".catena/hitl-policy-default.json", `{"default_action": "allow"}`)
	e := s.openEditor(acptest.OffersNothing)
	e.Choose("reject_once")
	th := e.NewThread()
	wantIn(t, th.Say("go").Answer, "hitl-policy-default.json", "catena trust")
	wantEqual(t, "questions", len(th.Received("session/request_permission")), 1)
	wantEqual(t, "the next answer", th.Say("again").Answer, done.Text[0])
}
