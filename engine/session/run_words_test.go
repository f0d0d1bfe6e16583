package session_test

import (
	"testing"

	"github.com/catena/catena/engine/session"
)

func TestARunsWordsEachFillOneMark(t *testing.T) {
	r := newRig(t, obedient)
	r.putFile(r.homeDir, "commands/move.md", "Move <$1> to <$2>")
	s, home := r.open("", session.Options{})
	for _, words := range [][]string{{"/move", "my file", "there"}, {`/move "my file" there`}} {
		command, _ := home.ReadRunCommand(session.Options{Dir: r.dir}, words)
		result, err := s.RunCommand(t.Context(), command, "")
		r.check(err)
		wantText(t, result.Text, "Move <my file> to <there>")
	}
}
