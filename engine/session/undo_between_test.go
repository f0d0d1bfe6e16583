package session_test

import (
	"testing"

	"github.com/catena/catena/engine/session"
)

func TestUndoKeepsWhatWasWrittenBetweenTwoEdits(t *testing.T) {
	r := newRig(t, stepwise)
	r.write("f", "one\ntwo\n")
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, editing("f", "one", "1")+creating("g")+
		`local_shell_local_shell {"command":"echo mine >> f; echo mine >> g"}`+"\n"+
		editing("f", "two", "2")+editing("f", "1", "first")+editing("g", "new", "newer"))
	wantText(t, r.say(s, "/undo").Text, "`f`: left as it is, because you or a command changed it during the turn", "`g`: left as it is")
	r.wantBytes("f", "first\n2\nmine\n")
	r.wantBytes("g", "newer mine\n")
}

func TestUndoKeepsAnEarlierVersionThatThePersonWentBackTo(t *testing.T) {
	r := newRig(t, stepwise)
	r.write("f", "one")
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, editing("f", "one", "two")+editing("f", "two", "three")+editing("f", "three", "four"))
	r.write("f", "two")
	wantText(t, r.say(s, "/undo").Text, "`f`: left as it is")
	r.wantBytes("f", "two")
}
