//go:build unix

package main

import "testing"

func TestEditorsAlwaysHoldsInLaterThreadsForThatCallAlone(t *testing.T) {
	t.Parallel()
	for choice, status := range map[string]string{"allow_always": "completed", "reject_always": "failed"} {
		t.Run(choice, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, shell("echo one"), done, shell("echo one"), done, shell("echo one two"), done)
			first := s.openEditor(offersNothing)
			first.choice = choice
			wantEqual(t, "the first call", first.card(first.newThread().say("go")).Status, status)
			var kinds string
			for _, option := range first.awaitCall("session/request_permission").Params.Options {
				if kinds += option.Kind + " "; option.Kind == choice {
					wantIn(t, option.Name, "echo one")
				}
			}
			wantEqual(t, "the options", kinds, "allow_once allow_always reject_once reject_always ")
			first.hangUp()

			later := s.openEditor(offersNothing)
			later.choice = "reject_once"
			wantEqual(t, "the same call", later.card(later.newThread().say("go")).Status, status)
			wantEqual(t, "questions about it", len(later.received("session/request_permission")), 0)
			later.newThread().say("go")
			wantEqual(t, "questions about a longer command", len(later.received("session/request_permission")), 1)
		})
	}
}

func TestEditorsCardNamesTheRuleThatDenied(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("ls && rm -r build"), done)
	policy := s.write("policy.json", "{\"rules\": [\n"+`{"match": "local_shell.*", "command": ["rm *"], "action": "deny", "reason": "Use git clean"}]}`)
	e := s.openEditor(offersNothing, "--auto", "--policy", policy)
	card := e.card(e.newThread().say("go"))
	wantIn(t, card.Title, "rm -r build", "policy.json:2")
	wantIn(t, card.Text, "Use git clean")
	wantIn(t, s.told(2), "Use git clean")
}

func TestEditorIsToldOnceWhatAnUntrustedProjectDidNotSupply(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("echo one"), done, done)
	s.write(".catena/hitl-policy-default.json", `{"default_action": "allow"}`)
	e := s.openEditor(offersNothing)
	e.choice = "reject_once"
	th := e.newThread()
	wantIn(t, th.say("go").Answer, "hitl-policy-default.json", "catena trust")
	wantEqual(t, "questions", len(th.received("session/request_permission")), 1)
	wantEqual(t, "the next answer", th.say("again").Answer, done.Text[0])
}
