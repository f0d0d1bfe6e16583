package session_test

import (
	"slices"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func TestAVariableNamedLikeAnOptionLeavesTheOptionAlone(t *testing.T) {
	r := newRig(t, briefly)
	r.writeHome("moded.json", `{"vars": {"mode": {"enum": ["quick", "plan"], "default": "quick"}},
	  "tasks": [{"id": "out", "handler": "eval", "expr": "vars.mode"}]}`)
	s, _ := r.open("", session.Options{Chain: "moded"})
	r.check(s.Select("var:mode", "plan"))
	values := map[string]string{}
	for _, selector := range s.Selectors() {
		values[selector.ID] = selector.Value
	}
	if values["var:mode"] != "plan" || values[session.SelectMode] != session.BuildMode {
		t.Errorf("the values are %v", values)
	}
	wantText(t, r.say(s, "hi").Text, "plan")
}

func TestFlagsBeatStoredChoicesOnlyInATerminal(t *testing.T) {
	for purpose, want := range map[config.Purpose]string{config.ForChat: "auto", config.ForEditor: "ask"} {
		r := newRig(t, briefly)
		s, home := r.open("", session.Options{Purpose: purpose})
		r.check(s.Select(session.SelectPermissions, "ask"))
		r.check(home.Close())
		s, _ = r.open(s.ID(), session.Options{Purpose: purpose, Auto: true})
		selectors := s.Selectors()
		i := slices.IndexFunc(selectors, func(s session.Selector) bool { return s.ID == session.SelectPermissions })
		if selectors[i].Value != want {
			t.Errorf("for %v the permissions are %s", purpose, selectors[i].Value)
		}
	}
}
