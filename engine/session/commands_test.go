package session_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

func (r *rig) writeHome(name, text string) {
	path := filepath.Join(r.homeDir, name)
	r.check(os.MkdirAll(filepath.Dir(path), 0o700))
	r.check(os.WriteFile(path, []byte(text), 0o600))
}

func TestWhatIsACommandAndWhatIsText(t *testing.T) {
	r := newRig(t, briefly)
	s, _ := r.open("", session.Options{})
	for typed, sent := range map[string]string{"//help me": "/help me", "/usr/bin/x fails": "/usr/bin/x fails", "see /help": "see /help", "/": "/"} {
		if r.say(s, typed); r.taken()[0].last() != sent {
			t.Errorf("%q was not sent as %q", typed, sent)
		}
	}
	image := engine.Part{Image: &llm.Image{MIMEType: "image/png", Data: []byte("x")}}
	for _, prompt := range []engine.Prompt{{{Text: "/hlep"}}, {{Text: "/new"}}, {{Text: "/clear all"}}, {{Text: "/help"}, image}, {{Text: "/btw"}}} {
		if _, err := s.Prompt(t.Context(), prompt); !errors.Is(err, session.ErrBadCommand) || len(r.taken()) > 0 {
			t.Errorf("%q gave %v", prompt[0].Text, err)
		}
	}
}

func TestAsidesLeaveTheHistoryAloneAndClearEmptiesIt(t *testing.T) {
	r := newRig(t, echoing)
	s, home := r.open("", session.Options{})
	r.say(s, "one")
	r.taken()
	r.say(s, "/btw why?")
	if asked := r.taken(); len(asked) != 1 || len(asked[0].Tools) > 0 || fmt.Sprint(asked[0].Messages[1:]) != "[{user one} {assistant re: one} {user why?}]" {
		t.Errorf("the side question was asked as %v", asked)
	}
	wantText(t, r.say(s, "/context").Text, "in 2 messages", "of 32768")
	if r.say(s, "two"); r.taken()[0].mentions("why?") {
		t.Error("the side question joined the history")
	}
	r.say(s, "/reset")
	r.check(home.Close())
	s, _ = r.open(s.ID(), session.Options{})
	if r.say(s, "three"); roles(r.taken()[0]) != "system user" {
		t.Error("the history was not cleared")
	}
}

func TestCdMovesRelativePathsButNotTheRoot(t *testing.T) {
	r := newRig(t, obedient)
	r.check(os.Mkdir(filepath.Join(r.dir, "sub"), 0o700))
	r.check(os.Symlink("sub", filepath.Join(r.dir, "link")))
	r.write("sub/a.txt", "inner")
	r.write("../outer.txt", "outer")
	s, _ := r.open("", session.Options{})
	wantText(t, r.say(s, "/cd link").Text, string(filepath.Separator)+"sub")
	wantText(t, r.say(s, `local_fs_read_file {"path":"a.txt"}`).Text, "inner")
	wantText(t, r.say(s, "/cd ../..").Text, "outside the project")
	wantText(t, r.say(s, `local_fs_read_file {"path":"outer.txt"}`).Text, "leads outside")
}

const toned = `{"vars": {"tone": {"enum": ["dry", "warm"], "default": "dry"}, "loud": {"type": "boolean", "default": false}, "to": {"type": "string", "default": "you"}},
  "tasks": [{"id": "out", "handler": "eval", "expr": "join([vars.tone, string(vars.loud), vars.to, text(input)], ' ')"}]}`

func TestAChainIsACommand(t *testing.T) {
	r := newRig(t, briefly)
	r.writeHome("toned.json", toned)
	s, _ := r.open("", session.Options{})
	if got := r.say(s, `/toned tone=warm to="all of us" a=b words`).Text; got != "warm false all of us a=b words" {
		t.Errorf("the output is %q", got)
	}
	r.say(s, "/toned")
	if r.say(s, "next"); !strings.HasSuffix(fmt.Sprint(r.taken()[0].Messages), "{user /toned} {assistant dry false you } {user next}]") {
		t.Error("the model does not see the command and its output")
	}
}

func TestChoicesAreCheckedKeptAndRestored(t *testing.T) {
	r := newRig(t, briefly)
	r.writeHome("toned.json", toned)
	values := func(s *session.Session) (all string) {
		for _, selector := range s.Selectors() {
			all += selector.ID + "=" + selector.Value + " "
		}
		return all
	}
	s, home := r.open("", session.Options{Purpose: config.ForEditor})
	const initial = "model=mock/m mode=build permissions=ask chain=agent shell=off fast=off workflow=off think=auto "
	for _, bad := range [][2]string{{"mode", "fly"}, {"model", "nowhere/m"}, {"model", "mock/"}, {"chain", "../x"}, {"tone", "warm"}} {
		if err := s.Select(bad[0], bad[1]); !errors.Is(err, session.ErrBadChoice) || values(s) != initial {
			t.Fatalf("%v gave %v and left %s", bad, err, values(s))
		}
	}
	for _, good := range [][2]string{{"model", "mock/org/any"}, {"permissions", "auto"}, {"chain", "toned"}, {"loud", "true"}} {
		r.check(s.Select(good[0], good[1]))
	}
	r.check(home.Close())
	s, _ = r.open(s.ID(), session.Options{Purpose: config.ForEditor})
	if want := "model=mock/org/any mode=build permissions=auto chain=toned shell=off fast=off workflow=off tone=dry loud=true "; values(s) != want {
		t.Errorf("restored %s", values(s))
	}
	wantText(t, r.say(s, "hi").Text, "dry true you hi")
	r.check(s.Select("chain", "agent")) // which has no such variable
	r.say(s, "hi")
}
