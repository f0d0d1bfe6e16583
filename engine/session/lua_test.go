package session_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/session"
)

// withLua gives the home a command for each pair of a name and a handler's body.
func (r *rig) withLua(pairs ...string) {
	var code strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		code.WriteString(`catena.api.register_command({name = "` + pairs[i] + `", handler = function(opts, ctx) ` + pairs[i+1] + " end})\n")
	}
	r.check(os.WriteFile(filepath.Join(r.homeDir, "init.lua"), []byte(code.String()), 0o600))
}

func TestALuaCommandIsOneTurn(t *testing.T) {
	r := newRig(t, stepwise)
	r.withLua("stamp", `assert(catena.fs.write("stamp", opts.args))`, "hi", `print("hi")`,
		"job", `catena.fs.write("before", "b") catena.session.prompt("one") catena.session.prompt("two") catena.fs.write("after", "a")`)
	s, home := r.open("", session.Options{Auto: true})
	r.say(s, creating("first"))
	r.say(s, "/stamp x")
	r.say(s, "/hi")
	r.say(s, "/job")
	wantText(t, r.say(s, "/rewind").Text, "2. `/stamp x` (`/rewind 2`)\n3. `/job` (`/rewind 1`)\n\n")

	fork, err := home.Archive().ForkAt(s.ID(), 3, "")
	r.check(err)
	forked, _ := r.open(fork.ID, session.Options{})
	wantText(t, r.say(forked, "/diff").Text, "`before`", "`after`")
	if _, err := home.Archive().ForkAt(s.ID(), 4, ""); !errors.Is(err, archive.ErrNoSuchTurn) {
		t.Errorf("a fork at turn 4: %v", err)
	}

	wantText(t, r.say(s, "/undo").Text, "`before`: removed", "`after`: removed")
	r.say(s, "/rewind 1")
	r.wantFile("stamp", "x")
	wantText(t, r.say(s, "/rewind 1").Text, "`stamp`: removed")
	r.wantFile("first", "new ")
	r.taken()
	r.say(s, "hello")
	if got := r.taken()[0].outline(); !strings.Contains(got, "first") || strings.Contains(got, "two") {
		t.Errorf("the model got %s", got)
	}
}

func TestRetryRunsALuaCommandAgain(t *testing.T) {
	r := newRig(t, briefly)
	r.withLua("job", `n = (n or 0) + 1 catena.session.prompt(opts.args .. n) catena.fs.write("out", "run " .. n)`,
		"again", `assert(catena.api.run_command("/retry"))`)
	s, _ := r.open("", session.Options{Auto: true})
	notes := engine.Part{File: &engine.Attachment{URI: "file://" + filepath.ToSlash(r.write("notes", "as first read")), Link: true}}
	_, err := s.Prompt(t.Context(), append(words("/job take"), notes))
	r.check(err)
	r.write("notes", "changed")
	for _, step := range []struct{ command, take string }{{"/retry", "2"}, {"/again", "3"}, {"/retry", "4"}} {
		r.taken()
		r.say(s, step.command)
		sent := r.taken()[0]
		wantText(t, sent.last(), "take"+step.take, "as first read")
		if strings.Count(sent.outline(), "take") != 1 {
			t.Errorf("the model got %s", sent.outline())
		}
		r.wantFile("out", "run "+step.take)
	}

	r.withLua()
	_, err = s.Prompt(t.Context(), words("/retry"))
	r.wantError(err, "/job")
	r.wantFile("out", "run 4")
}

func TestLimitsHoldForAWholeLuaCommand(t *testing.T) {
	r := newRig(t, stepwise)
	r.withLua("calls", `catena.fs.write("a", "") catena.session.prompt([[`+creating("b")+`]]) catena.fs.write("c", "")`,
		"slow", `for i = 1, 40 do catena.fn.jobstart("sleep 0.1") catena.api.run_command("/cost") end`,
		"spin", `catena.api.run_command("/cost") while true do end`)
	s, _ := r.open("", session.Options{Auto: true, Budget: chains.Budget{ToolCalls: 2}})
	_, err := s.Prompt(t.Context(), words("/calls"))
	r.wantError(err, "budget for tool_calls", "all 2 made")
	r.wantFile("b", "new ")
	if _, err := os.Stat(filepath.Join(r.dir, "c")); err == nil {
		t.Error("the third call was made")
	}
	r.say(s, creating("d"))
	r.wantFile("d", "new ")

	const limit = 400 * time.Millisecond
	for want, opts := range map[string]session.Options{
		"timed out after 400ms":           {Auto: true, Timeout: limit},
		"budget for time ran out (400ms)": {Auto: true, Timeout: time.Hour, Budget: chains.Budget{Time: limit}},
	} {
		for _, command := range []string{"/slow", "/spin"} {
			s, _ := r.open("", opts)
			result, err := s.Prompt(t.Context(), words(command))
			if r.wantError(err, want); result.Outcome != engine.Failed {
				t.Errorf("%s is %s", command, result.Outcome)
			}
		}
	}
}

func TestWaitingForAPersonTakesNoneOfALuaCommandsTime(t *testing.T) {
	const limit = 2 * time.Second
	r := newRig(t, briefly)
	r.withLua("write", `assert(catena.fs.write("a", "done"))`)
	s, _ := r.open("", session.Options{Timeout: limit, Ask: func(context.Context, string, engine.Question) (engine.Answer, error) {
		time.Sleep(limit)
		return engine.Answer{Approved: true}, nil
	}})
	r.say(s, "/write")
	r.wantFile("a", "done")
}

func TestAHandlerCannotSaveAChain(t *testing.T) {
	r := newRig(t, briefly)
	r.withLua("keep", `catena.api.run_command("/save mine")`)
	s, _ := r.open("", session.Options{})
	_, err := s.Prompt(t.Context(), words("/keep"))
	r.wantError(err, "only you can /save")
}

func TestALuaCommandsCallsAreNotRerun(t *testing.T) {
	r := newRig(t, briefly)
	r.withLua("hi", `print("hi")`)
	s, home := r.open("", session.Options{})
	_, err := home.Rerun(r.say(s, "/hi").Run, "handler", session.Options{})
	r.wantError(err, "run the command again")
}
