package session_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func TestAForkKeepsChoicesAndHasItsOwnPlan(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "Noted."} })
	s, home := r.open("", session.Options{})
	r.say(s, "/plan tidy")
	plan := filepath.Join(r.homeDir, "plans", "plan-tidy-"+s.ID()[:6]+".md")
	r.check(os.MkdirAll(filepath.Dir(plan), 0o700))
	r.check(os.WriteFile(plan, []byte("1. Tidy."), 0o600))
	fork, err := home.Archive().Fork(s.ID(), "")
	r.check(err)
	r.check(s.Close())
	r.check(home.Archive().DeleteSession(t.Context(), s.ID()))

	if left, _ := filepath.Glob(filepath.Join(r.homeDir, "plans", "*")); len(left) != 1 || !strings.Contains(left[0], fork.ID[:6]) {
		t.Errorf("the plans are %v, want only the fork's", left)
	}
	copied, err := home.OpenSession(t.Context(), fork.ID, session.Options{})
	r.check(err)
	if mode := copied.Selectors()[1]; mode.Value != "plan" {
		t.Errorf("the fork's mode is %q", mode.Value)
	}
}

func TestARerunOutlivesItsOriginal(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "Hello."} })
	chain := r.write("two.json", `{"id":"two","tasks":[
		{"id":"a","handler":"chat_completion","system_instruction":"Be {{var:model}}.","next":"b"},{"id":"b","handler":"eval","expr":"1"}]}`)
	s, home := r.open("", session.Options{Purpose: config.ForRun, Chain: chain})
	first, err := s.Run(t.Context(), "Hi.")
	r.check(err)
	r.check(s.Close())
	again, err := home.Rerun(first.Run, "b", session.Options{})
	r.check(err)
	r.check(home.Archive().DeleteSession(t.Context(), s.ID()))
	_, err = again.Resume(t.Context())
	r.check(err)
}
