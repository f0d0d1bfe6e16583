package session_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// filesHolding lists the files of the rig's home that have a text in them.
func (r *rig) filesHolding(text string) (names []string) {
	r.Helper()
	r.check(filepath.WalkDir(r.homeDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

func TestDeletingASessionRemovesWhatWasTypedInIt(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "ok"} })
	untagged := `"of nobody"` + "\n" + `"untagged,\n  see @docs/my\\ notes.txt now"` + "\n" + `"untagged, see @other.txt now"` + "\n" + `"/help "` + "\n"
	r.check(os.WriteFile(filepath.Join(r.homeDir, "history.jsonl"), []byte(untagged), 0o600))
	doomed, home := r.open("", session.Options{})
	kept, _ := r.open("", session.Options{})
	_, err := doomed.Prompt(t.Context(), engine.Prompt{{Text: "untagged,\n  see "}, {File: &engine.Attachment{URI: "file:///docs/my%20notes.txt", Text: "x"}}, {Text: " now"}})
	r.check(err)
	r.say(doomed, "/help")
	r.check(doomed.KeepTyped("never sent"))
	r.check(kept.KeepTyped("of another session"))
	r.check(doomed.Close())

	r.check(home.Archive().DeleteSession(t.Context(), doomed.ID()))
	got, err := kept.TypedBefore()
	r.check(err)
	if want := []string{"of nobody", "untagged, see @other.txt now", "of another session"}; !slices.Equal(got, want) {
		t.Errorf("the history is %q", got)
	}
}

// SQLite moves rows between pages as their neighbours go, and can leave copies behind.
func TestNoCopyOfADeletedPromptStaysInTheHome(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "ok"} })
	random := rand.New(rand.NewPCG(5, 11))
	_, home := r.open("", session.Options{})
	sessions := make([]*session.Session, 24)
	prompt := func(i int) string { return fmt.Sprintf("private-%d-words ", i) }
	for i := range sessions {
		var err error
		sessions[i], err = home.NewSession(session.Options{Dir: r.dir})
		r.check(err)
	}
	for turn := range 4 * len(sessions) {
		i := turn % len(sessions)
		r.say(sessions[i], strings.Repeat(prompt(i), 1+random.IntN(40)))
	}
	for _, i := range random.Perm(len(sessions)) {
		r.check(sessions[i].Close())
		if r.filesHolding(prompt(i)) == nil {
			t.Fatalf("the prompt of session %d was never stored", i)
		}
		r.check(home.Archive().DeleteSession(t.Context(), sessions[i].ID()))
		if left := r.filesHolding(prompt(i)); left != nil {
			t.Errorf("the prompt of session %d is still in %v", i, left)
		}
	}
}
