package session_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/session"
)

// A moment is all that going back must restore: what the model would be sent, and the files.
type moment struct {
	history []string // as in [request.outline]
	files   map[string]string
}

func (m moment) clone() moment { return moment{slices.Clone(m.history), maps.Clone(m.files)} }

// A pastTurn is a turn of the simple model, which keeps whole copies.
type pastTurn struct {
	prompt        string
	before, after moment
	cleared       bool
}

// A historyWalk does things at random to a session, and to a simple model of it.
type historyWalk struct {
	*rig
	random  *rand.Rand
	session *session.Session
	home    *session.Home
	now     moment
	turns   []pastTurn
}

var walkedFiles = []string{"a", "b", "c"}

func writeIn(prompt string) (content, file string) {
	line, _, _ := strings.Cut(prompt, "\n")
	content, file, _ = strings.Cut(line, " ")
	return content, file
}

// walkedReply answers "N FILE" by reading the file and writing N to it, and anything else with a word.
func walkedReply(q request) reply {
	if q.isCompaction() {
		return reply{text: "GIST"}
	}
	paragraphs := strings.Split(q.prompt(), "\n\n") // a summary may come first
	content, file := writeIn(paragraphs[len(paragraphs)-1])
	switch {
	case !slices.Contains(walkedFiles, file):
	case !q.hasResult():
		return use("local_fs_read_file", fmt.Sprintf(`{"path":%q}`, file))
	case q.Messages[len(q.Messages)-3].Role == "user":
		return use("local_fs_write_file", fmt.Sprintf(`{"path":%q,"content":%q}`, file, content))
	}
	return reply{text: "ok"}
}

// turn sends a text that makes a turn of a prompt. If steer is set, it is typed during the last call.
func (w *historyWalk) turn(sent, prompt, steer string) {
	before := w.now.clone()
	w.setAnswer(func(q request) reply {
		answer := walkedReply(q)
		if steer != "" && answer.calls != nil && q.hasResult() {
			w.session.Steer(words(steer))
		}
		return answer
	})
	w.taken()
	w.say(w.session, sent)
	w.now.history = append(w.now.history, prompt)
	if content, file := writeIn(prompt); slices.Contains(walkedFiles, file) {
		w.now.history, w.now.files[file] = append(w.now.history, "assistant", "tool", "assistant", "tool"), content
		if steer != "" {
			w.now.history, prompt = append(w.now.history, steer), prompt+"\n"+steer
		}
	}
	requests := w.taken()
	w.wantOutline(requests[len(requests)-1], strings.Join(w.now.history, " | "))
	w.now.history = append(w.now.history, "assistant")
	w.turns = append(w.turns, pastTurn{prompt: prompt, before: before, after: w.now.clone()})
}

func (w *historyWalk) takeBack(n int) pastTurn {
	oldest := w.turns[len(w.turns)-n]
	w.now, w.turns = oldest.before, w.turns[:len(w.turns)-n]
	return oldest
}

func (w *historyWalk) step(n int) (did string) {
	switch choice := w.random.IntN(14); {
	case choice < 6 || len(w.turns) == 0:
		prompt := fmt.Sprint(n, " ", []string{"a", "b", "c", "talk"}[w.random.IntN(4)])
		w.turn(prompt, prompt, []string{"", fmt.Sprint("steer", n)}[w.random.IntN(2)])
		return prompt
	case choice < 8:
		count := 1 + w.random.IntN(min(len(w.turns), 3))
		did = fmt.Sprint("/rewind ", count)
		w.say(w.session, did)
		w.takeBack(count)
	case choice == 8 && !w.turns[len(w.turns)-1].cleared:
		did = "/retry"
		w.turn(did, w.takeBack(1).prompt, "")
	case choice == 9 && len(w.now.history) > 0:
		did = "/compact"
		w.say(w.session, did)
		w.now.history = []string{"This summary replaces the conversation so far. Go on from it.", "GIST"}
	case choice == 10:
		did = "/clear"
		w.say(w.session, did)
		w.now.history, w.turns[len(w.turns)-1].cleared = nil, true
	case choice == 11:
		return w.peekAtFork(1 + w.random.IntN(len(w.turns)))
	default:
		did = "reload"
		w.check(w.home.Close())
		w.session, w.home = w.open(w.session.ID(), session.Options{Auto: true})
		if w.random.IntN(2) == 0 { // as an editor's session/load does
			w.check(w.session.Replay(func(session.Record) {}))
		}
	}
	return did
}

func (w *historyWalk) peekAtFork(turn int) (did string) {
	info, err := w.home.Archive().ForkAt(w.session.ID(), turn, "")
	w.check(err)
	fork, home := w.open(info.ID, session.Options{})
	w.taken()
	w.say(fork, "peek")
	w.wantOutline(w.taken()[0], strings.Join(w.turns[turn-1].after.history, " | ")+" | peek")
	w.check(home.Close())
	return fmt.Sprint("fork at ", turn)
}

func (w *historyWalk) wantFiles() {
	for _, name := range walkedFiles {
		data, err := os.ReadFile(filepath.Join(w.dir, name))
		if want, exists := w.now.files[name]; string(data) != want || exists == errors.Is(err, os.ErrNotExist) {
			w.Errorf("%s holds %q (%v), want %q", name, data, err, want)
		}
	}
}

func TestAnyWayBackLeavesTheHistoryAndTheFilesOfThatMoment(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := &historyWalk{rig: newRig(t, walkedReply), random: rand.New(rand.NewPCG(seed, 0)), now: moment{files: map[string]string{"a": "old"}}}
			w.write("a", "old")
			w.session, w.home = w.open("", session.Options{Auto: true})
			var steps []string
			for n := range 30 {
				steps = append(steps, w.step(n))
				if w.wantFiles(); t.Failed() {
					t.Fatalf("after %q", steps)
				}
			}
			w.turn("last", "last", "")
		})
	}
}
