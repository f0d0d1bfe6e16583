package session_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// checkTask stands for a test: it may change something, and its result depends on the file a.
const checkTask = `{"id": "check", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "tee -a log < a"}}, "output_template": "{{.stdout}}"}`

func writeThenCheck(text string) string {
	return then(shell("write", `'echo `+text+` > a'`), "check") + "," + checkTask
}

func TestACallAfterADifferentChangeIsNotReusedUnasked(t *testing.T) {
	for name, chain := range map[string]func(text string) string{
		"in one lane": func(text string) string { return chainOf(writeThenCheck(text)) },
		"after the lane": func(text string) string {
			return chainOf(then(mapOver("each", "[1]", shell("write", `'echo `+text+` > a'`)), "check"), checkTask)
		},
		"in a later lane": func(text string) string {
			return chainOf(then(shell("write", `'echo `+text+` > a'`), "each"), then(mapOver("each", "[1]", checkTask), "out"),
				`{"id": "out", "handler": "eval", "expr": "tasks.each[0]"}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRedoRig(t)
			old := r.first(chain("one"), "")
			r.want(r.edit(old.Run, chain("one")), "one", 0)
			r.want(r.edit(old.Run, chain("two")), "two", 2)
			r.want(r.edit(old.Run, chain("two")), "two", 0)
			r.wantFile("log", "one\ntwo\n")
		})
	}
}

func TestAResultIsStaleAfterAChangeThatANewerRunMade(t *testing.T) {
	r := newRedoRig(t)
	old := r.first(chainOf(writeThenCheck("one")), "")
	r.want(r.edit(old.Run, chainOf(shell("write", `'echo one > a'`))), "ran", 0)
	r.want(r.edit(old.Run, chainOf(writeThenCheck("one"))), "one", 0)
	r.want(r.edit(old.Run, chainOf(shell("write", `'echo two > a'`))), "ran", 1)
	r.want(r.edit(old.Run, chainOf(writeThenCheck("two"))), "two", 1)
}

func TestACallAfterANewOneIsReusedWithANotice(t *testing.T) {
	r := newRedoRig(t)
	r.write("a", "one")
	old := r.first(chainOf(checkTask), "ran") // the stdin that it gets after a write
	edited := r.write("e.json", chainOf(writeThenCheck("two")))
	var notices []string
	s, err := r.home.RerunEdited(old.Run, session.Options{Dir: r.dir, Chain: edited, Ask: answering(true, &r.asked), Show: func(record session.Record) {
		if notice, is := record.Event.(engine.Noticed); is {
			notices = append(notices, notice.Text)
		}
	}})
	r.check(err)
	result, err := s.Resume(t.Context())
	r.check(errors.Join(err, s.Close()))
	r.want(result, "one", 1)
	wantText(t, strings.Join(notices, "\n"), `in task "check" is reused`, "--from check")
}

func TestAChangeInOneItemLeavesTheOthersReused(t *testing.T) {
	r := newRedoRig(t)
	note := shell("note", `'echo ' + input + ' >> log'`)
	old := r.first(chainOf(mapOver("each", "['a', 'b']", note)), "")
	r.want(r.edit(old.Run, chainOf(mapOver("each", "['x', 'b']", note))), `["ran","ran"]`, 1)
	r.wantFile("log", "a\nb\nx\n")
}

func TestReadingARejectedRepeatNamesTheCause(t *testing.T) {
	r := newRedoRig(t)
	r.write("a", "one")
	old := r.first(chainOf(checkTask), "")
	edited := r.write("e.json", chainOf(strings.Replace(checkTask, "log", "other", 1)))
	s, err := r.home.RerunEdited(old.Run, session.Options{Dir: r.dir, Chain: edited, Ask: answering(false, &r.asked)})
	r.check(err)
	_, err = s.Resume(t.Context())
	r.wantError(errors.Join(err, s.Close()), `task "check" has no result, since its call was rejected`)
}

func TestAReusedCallRunsNoHook(t *testing.T) {
	r := newRedoRig(t)
	r.setHooks(commandHook("before_tool", "echo before >> log"), commandHook("after_tool", "echo after >> log"))
	chain := chainOf(shell("note", `'echo one >> log'`))
	old := r.first(chain, "")
	r.want(r.edit(old.Run, chain), "ran", 0)
	r.wantFile("log", "before\none\nafter\n")
	r.want(r.edit(old.Run, strings.Replace(chain, "one", "two", 1)), "ran", 1)
	r.wantFile("log", "before\none\nafter\nbefore\ntwo\nafter\n")
}

func TestRepliesAfterAWaitAreReused(t *testing.T) {
	r := newRedoRig(t)
	chain := chainOf(`{"id": "pause", "handler": "wait", "expr": "0.001", "next": "say"}`, say)
	old := r.first(chain, "a")
	r.want(r.edit(old.Run, chain), "a1", 0)
}

func TestAWaitAfterAFreshChangeStartsAnew(t *testing.T) {
	r := newRedoRig(t)
	// A pause that starts anew outlasts its limit. One that keeps its old time is over long since.
	const pause = `{"id": "pause", "handler": "wait", "expr": "now() > date('LATER') ? 3600 : 0", "timeout": "20ms"}`
	chain := func(text string, later time.Time) string {
		return chainOf(then(shell("write", `'echo `+text+` > a'`), "pause"), strings.Replace(pause, "LATER", later.Format(time.RFC3339Nano), 1))
	}
	old := r.first(strings.Replace(chain("one", time.Now().Add(time.Hour)), "20ms", "1h", 1), "")
	ended := time.Now()
	r.want(r.edit(old.Run, strings.Replace(chain("one", ended), "20ms", "1h", 1)), "ran", 0)
	if result := r.edit(old.Run, chain("two", ended)); result.Outcome != engine.Failed {
		t.Errorf("the run is %s, without a pause", result.Outcome)
	}
}

func TestFromCSVSaysWhatItSkipsAndRenames(t *testing.T) {
	r := newRedoRig(t)
	result := r.first(`{"tasks": [{"id": "rows", "handler": "eval", "expr": "fromCSV(input)"}]}`, "Open tickets\n\nid,note,note\n1,a,b\n")
	r.want(result, `[{"id":"1","note":"a","note_3":"b"}]`, 0)
	wantText(t, r.noticesGiven(), `Task "rows": fromCSV: skipped line 1`, `it is called "note_3"`)
}
