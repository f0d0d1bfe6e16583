package session_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

const (
	readF      = `local_fs_read_file {"path":"f"}`
	overwriteF = `local_fs_write_file {"path":"f","content":"new"}`
	savingF    = `{"id": "c", "tasks": [{"id": "save", "handler": "tools",
		"tools": {"name": "local_fs", "tool_name": "write_file", "args": {"path": "f", "content": "new"}}}]}`
)

func TestAModelOverwritesOnlyWhatItsOwnHistoryHolds(t *testing.T) {
	for name, c := range map[string]struct {
		turns []string
		want  string
	}{
		"it read it":        {[]string{readF, overwriteF}, "new"},
		"a sub-agent did":   {[]string{dispatch(readF), overwriteF}, "old"},
		"its parent did":    {[]string{readF, dispatch(overwriteF)}, "old"},
		"as a sub-agent":    {[]string{dispatch(readF + "\n" + overwriteF)}, "new"},
		"before /compact":   {[]string{readF, "/compact", overwriteF}, "old"},
		"before /clear":     {[]string{readF, "/clear", overwriteF}, "old"},
		"and then it wrote": {[]string{readF, `local_fs_write_file {"path":"f","content":"first"}`, overwriteF}, "new"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, summarising(reply{text: "THE GIST"}, stepwise))
			r.write("f", "old")
			id := ""
			for _, turn := range c.turns {
				s, home := r.open(id, session.Options{Auto: true})
				r.say(s, turn)
				id = s.ID()
				r.check(home.Close())
			}
			r.wantBytes("f", c.want)
		})
	}
}

func TestAReadDoesNotCoverAWriteInTheSameReply(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.hasResult() {
			return reply{text: q.last()}
		}
		return reply{calls: [][2]string{{"local_fs_read_file", `{"path":"f"}`}, {"local_fs_write_file", `{"path":"f","content":"new"}`}}}
	})
	r.write("f", "old")
	s, _ := r.open("", session.Options{Auto: true})
	wantText(t, r.say(s, "go").Text, "have not read it")
	r.wantBytes("f", "old")
}

func TestAReadThatWasShiftedOutOfTheWindowDoesNotCount(t *testing.T) {
	const chain = `{"id": "c", "token_limit": 3000, "tasks": [
		{"id": "chat", "handler": "chat_completion", "execute_config": {"tools": ["local_fs"], "shift": true},
		 "transition": {"branches": [{"operator": "equals", "when": "tool_call", "goto": "act"}, {"operator": "default", "goto": "end"}]}},
		{"id": "act", "handler": "execute_tool_calls", "next": "chat"}]}`
	for detours, want := range map[int]string{1: "new", 12: "old"} {
		round := 0
		r := newRig(t, func(request) reply {
			switch round++; {
			case round == 1:
				return use("local_fs_read_file", `{"path":"f"}`)
			case round <= 1+detours:
				return use("local_fs_read_file", `{"path":"other"}`)
			case round == 2+detours:
				return use("local_fs_write_file", `{"path":"f","content":"new"}`)
			}
			return reply{text: "done"}
		})
		r.write("f", "old")
		r.write("other", strings.Repeat("some words\n", 200))
		s, _ := r.open("", session.Options{Auto: true, Chain: r.write("c.json", chain)})
		r.say(s, "go")
		r.wantBytes("f", want)
	}
}

func TestOnlyAWholeAttachmentMayBeOverwritten(t *testing.T) {
	long := strings.Repeat("rest\n", 10_000)
	for text, want := range map[string]string{"old": "new", long: long} {
		r := newRig(t, stepwise)
		file := engine.Attachment{URI: fileURI(r.write("f", text)), Link: true}
		s, _ := r.open("", session.Options{Auto: true})
		_, err := s.Prompt(t.Context(), engine.Prompt{{Text: overwriteF + "\n"}, {File: &file}})
		r.check(err)
		r.wantBytes("f", want)
	}
}

// awaitApproval runs savingF until it waits, and returns what approves it from another process.
func (r *rig) awaitApproval(opts session.Options) (approve func() error) {
	r.Helper()
	opts.Purpose, opts.Chain = config.ForRun, r.write("c.json", savingF)
	s, home := r.open("", opts)
	result, _ := s.Run(r.Context(), "")
	if r.check(home.Close()); len(result.Waiting) != 1 {
		r.Fatalf("the run is %s", result.Outcome)
	}
	return func() error {
		other := r.otherProcess()
		defer func() { r.check(other.Close()) }()
		_, err := other.Answer(result.Waiting[0].ID, engine.Answer{Approved: true})
		r.check(err)
		resumed, err := other.OpenRun(r.Context(), result.Run, session.Options{})
		if err == nil {
			_, err = resumed.Resume(r.Context())
		}
		return err
	}
}

func TestAnApprovalFromAnotherProcessKeepsLaterEdits(t *testing.T) {
	r := newRig(t, nil)
	r.write("f", "old")
	approve := r.awaitApproval(session.Options{})
	r.write("f", "mine")
	r.wantError(approve(), "has changed since this change was shown")
	r.wantBytes("f", "mine")
}

func TestAFileTooLargeToKeepIsOverwrittenOnlyByAPerson(t *testing.T) {
	large := strings.Repeat("filler\n", 9<<20/7)
	for _, opts := range []session.Options{{Auto: true}, {Policy: "policy.json"}} {
		r := newRig(t, nil)
		if opts.Policy != "" {
			opts.Policy = r.write(opts.Policy, `{"default_action": "allow"}`)
		}
		r.write("f", large)
		approve := r.awaitApproval(opts)
		wantText(t, r.approvals()[0].Question.Verdict.Decision.Reason, "cannot be undone", "over 8 MiB")
		r.wantBytes("f", large)
		r.check(approve())
		r.wantBytes("f", "new")
	}
}

func TestARunWhoseFolderHasGoneSaysSoAndCanGoOnOnceItIsBack(t *testing.T) {
	r := newRig(t, nil)
	approve := r.awaitApproval(session.Options{})
	run := r.approvals()[0].Run
	r.check(os.Rename(r.dir, r.dir+"-moved"))
	r.wantError(approve(), "the project's folder", "is gone")
	r.check(os.Rename(r.dir+"-moved", r.dir)) // which fails if it was made again
	s, err := r.otherProcess().OpenRun(t.Context(), run, session.Options{})
	r.check(err)
	_, err = s.Resume(t.Context())
	r.check(err)
	r.wantBytes("f", "new")
}

func TestLanesThatNobodyIsAskedAboutEditOneFileInTurn(t *testing.T) {
	r := newRig(t, nil)
	r.write("f", "<0><1><2><3><4><5><6><7>")
	chain := fmt.Sprintf(`{"id": "c", "tasks": [{"id": "each", "handler": "map", "over": "0..7", "run": [{"id": "edit", "handler": "tools",
		"tools": {"name": "local_fs", "tool_name": "edit_file", "args_expr": %q}}]}]}`, `{path: "f", old_string: "<" + string(input) + ">", new_string: string(input)}`)
	s, _ := r.open("", session.Options{Auto: true, Purpose: config.ForRun, Chain: r.write("c.json", chain)})
	_, err := s.Run(t.Context(), "")
	r.check(err)
	r.wantBytes("f", "01234567")
}
