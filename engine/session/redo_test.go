package session_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

// A redoRig runs chains under --auto, with a model that numbers its replies.
type redoRig struct {
	*rig
	home  *session.Home
	asked []engine.Question
}

func newRedoRig(t *testing.T) *redoRig {
	var count atomic.Int64
	return &redoRig{rig: newRig(t, func(q request) reply { return reply{text: fmt.Sprint(q.last(), count.Add(1))} })}
}

func (r *redoRig) first(chain string, input any) session.Result {
	r.Helper()
	s, home := r.open("", session.Options{Chain: r.write("c.json", chain), Purpose: config.ForRun, Auto: true})
	result, err := s.Run(r.Context(), input)
	if result.Run == "" {
		r.Fatal(err)
	}
	r.check(s.Close())
	r.home = home
	r.taken()
	return result
}

// again makes a new run, and approves its questions.
func (r *redoRig) again(rerun func(string, session.Options) (*session.Session, error), id, chain string) session.Result {
	r.Helper()
	r.asked = nil
	opts := session.Options{Dir: r.dir, Ask: answering(true, &r.asked)}
	if chain != "" {
		opts.Chain = r.write("edited.json", chain)
	}
	s, err := rerun(id, opts)
	r.check(err)
	result, err := s.Resume(r.Context())
	if result.Run == "" {
		r.Fatal(err)
	}
	r.check(s.Close())
	return result
}

func (r *redoRig) edit(id, chain string) session.Result {
	return r.again(r.home.RerunEdited, id, chain)
}

func (r *redoRig) retry(id, chain string) session.Result {
	return r.again(r.home.RerunFailed, id, chain)
}

func (r *redoRig) want(result session.Result, text string, questions int, prompts ...string) {
	r.Helper()
	var sent []string
	for _, q := range r.taken() {
		sent = append(sent, q.last())
	}
	slices.Sort(sent)
	if got := strings.Join(strings.Fields(result.Text), ""); got != text || !slices.Equal(sent, prompts) || len(r.asked) != questions {
		r.Fatalf("%s: got %s for the prompts %q and %d questions; want %s, %q and %d", result.Outcome, got, sent, len(r.asked), text, prompts, questions)
	}
}

func mapOver(id, over string, tasks ...string) string {
	return fmt.Sprintf(`{"id": %q, "handler": "map", "over": %q, "concurrency": 1, "on_error": "collect", "run": [%s]}`, id, over, strings.Join(tasks, ","))
}

func chainOf(tasks ...string) string { return `{"tasks": [` + strings.Join(tasks, ",") + `]}` }

func then(task, next string) string { return fmt.Sprintf(`{"next": %q, %s`, next, task[1:]) }

func shell(id, command string) string {
	return fmt.Sprintf(`{"id": %q, "handler": "tools", "tools": {"name": "local_shell", "args_expr": %q}, "output_template": "ran"}`, id, "{command: "+command+"}")
}

const say = `{"id": "say", "handler": "prompt_to_string"}`

var abc = []any{"a", "b", "c"}

func TestAnEditReusesRepliesWhereverTheyStand(t *testing.T) {
	r := newRedoRig(t)
	old := r.first(chainOf(mapOver("each", "input", say)), abc)
	stored := r.stored()

	moved := r.edit(old.Run, chainOf(mapOver("renamed", "['c', 'new', 'a']", strings.Replace(say, "say", "tell", 1))))
	r.want(moved, `["c3","new4","a1"]`, 0, "new")
	if want := (session.Reuse{From: old.Run, Reused: session.Counts{Replies: 2}, Fresh: session.Counts{Replies: 1}}); *moved.Reuse != want {
		t.Errorf("it says %+v", *moved.Reuse)
	}
	// Each run of the line draws on all the others, whichever it is made from.
	all := chainOf(mapOver("each", "['b', 'new']", say))
	r.want(r.edit(moved.Run, all), `["b2","new4"]`, 0)
	r.want(r.edit(old.Run, all), `["b2","new4"]`, 0)
	if !slices.Equal(r.stored()[:len(stored)], stored) {
		t.Error("the old run has changed")
	}
}

func TestAnyChangeToARequestGetsAFreshReply(t *testing.T) {
	for _, field := range []string{
		`"system_instruction": "Be brief."`, `"execute_config": {"temperature": 0.3}`, `"execute_config": {"max_tokens": 9}`,
		`"execute_config": {"model": "other"}`, `"execute_config": {"think": "high"}`, `"execute_config": {"tools": ["local_fs"]}`,
	} {
		t.Run(field, func(t *testing.T) {
			r := newRedoRig(t)
			old := r.first(`{"tasks": [{"id": "say", "handler": "chat_completion"}]}`, "a")
			r.want(r.edit(old.Run, `{"tasks": [{"id": "say", "handler": "chat_completion", `+field+`}]}`), "a2", 0, "a")
		})
	}
	t.Run("the default model", func(t *testing.T) {
		r := newRedoRig(t)
		old := r.first(chainOf(say), "a")
		r.check(config.Folder{Dir: r.homeDir}.Update(func(c *config.Config) error { return c.Set(config.DefaultModel, "mock/other", "") }))
		r.want(r.edit(old.Run, chainOf(say)), "a2", 0, "a")
	})
}

func TestIdenticalRequestsKeepTheirOwnReplies(t *testing.T) {
	r := newRedoRig(t)
	old := r.first(chainOf(mapOver("each", "input", say)), []any{"a", "a", "a"})
	wide := strings.Replace(mapOver("renamed", "input", say), `"concurrency": 1`, `"concurrency": 3`, 1)
	second := r.edit(old.Run, chainOf(wide))
	r.want(second, `["a1","a2","a3"]`, 0)
	r.want(r.edit(second.Run, chainOf(mapOver("each", "['a', 'a', 'a', 'a']", say))), `["a1","a2","a3","a4"]`, 0, "a")
}

func TestAnEditKeepsTheClockAndTheSeed(t *testing.T) {
	r := newRedoRig(t)
	chain := `{"tasks": [{"id": "say", "handler": "prompt_to_string", "prompt_template": "{{date}}/{{randInt 0 999999999}}/{{now | date \"05.000000\"}}"}]}`
	old := r.first(chain, "")
	r.want(r.edit(old.Run, chain), old.Text, 0)
}

func TestAnEditRepeatsNoChangeUnasked(t *testing.T) {
	const logItem = `'echo ' + input + ' >> log'`
	for name, c := range map[string]struct {
		edited, log string
		questions   int
	}{
		"the same":        {mapOver("each", "input", shell("note", logItem)), "", 0},
		"a further item":  {mapOver("each", "['a', 'b', 'c', 'd']", shell("note", logItem)), "d", 0},
		"other arguments": {mapOver("each", "input", shell("note", `'echo x' + input + ' >> log'`)), "xa xb xc", 3},
		"filtered":        {mapOver("each", "['a', 'c']", shell("note", logItem)), "c", 1},
		"renamed":         {mapOver("each", "input", shell("other", logItem)), "a b c", 3},
		"both":            {mapOver("all", "input", shell("other", `'echo x' + input + ' >> log'`)), "xa xb xc", 3},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRedoRig(t)
			old := r.first(chainOf(mapOver("each", "input", shell("note", logItem))), abc)
			r.write("log", "")
			result := r.edit(old.Run, chainOf(c.edited))
			if log := strings.Join(strings.Fields(r.read("log")), " "); result.Outcome != engine.Done || log != c.log || len(r.asked) != c.questions {
				t.Errorf("%s with the log %q after %d questions", result.Outcome, log, len(r.asked))
			}
		})
	}
}

func TestARepeatWaitsWhenNobodyIsThere(t *testing.T) {
	r := newRedoRig(t)
	old := r.first(chainOf(then(say, "note"), shell("note", `'echo one >> log'`)), "a")
	s, err := r.home.RerunEdited(old.Run, session.Options{Dir: r.dir, Chain: r.write("e.json", chainOf(then(say, "note"), shell("note", `'echo two >> log'`)))})
	r.check(err)
	waiting, err := s.Resume(t.Context())
	if !errors.Is(err, engine.ErrSuspended) || r.read("log") != "one\n" {
		t.Fatalf("got %v, with the log %q", err, r.read("log"))
	}
	_, err = r.home.Answer(waiting.Waiting[0].ID, engine.Answer{})
	r.check(err)
	_, err = s.Resume(t.Context())
	if r.check(err); r.read("log") != "one\n" || len(r.taken()) != 0 {
		t.Errorf("after a refusal the log is %q", r.read("log"))
	}
}

func TestAnEditReadsFilesAgainUnlessTheRunItselfWroteThem(t *testing.T) {
	r := newRedoRig(t)
	r.write("a.txt", "old")
	read := `{"id": "read", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "a.txt"}}, "next": "say"}`
	write := `{"id": "write", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: 'a.txt', content: tasks.say}"}, "output_template": "ran"}`
	chain := chainOf(read, then(say, "write"), write)
	old := r.first(chain, "")
	r.want(r.edit(old.Run, chain), "ran", 0)

	r.write("a.txt", "new")
	r.want(r.edit(old.Run, chain), "ran", 1, "new")
	if r.read("a.txt") != "new2" {
		t.Errorf("the file holds %q", r.read("a.txt"))
	}
}

func TestAnEditRunsACommandThatOnlyReadsAgain(t *testing.T) {
	r := newRedoRig(t)
	r.write("a.txt", "old")
	chain := chainOf(`{"id": "read", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "cat a.txt"}}, "output_template": "{{.stdout}}", "next": "say"}`, say)
	old := r.first(chain, "")
	r.want(r.edit(old.Run, chain), "old1", 0)
	r.write("a.txt", "new")
	r.want(r.edit(old.Run, chain), "new2", 0, "new")
}

func TestAnAnswerIsReusedUntilAReplyBeforeItIsFresh(t *testing.T) {
	r := newRedoRig(t)
	chain := chainOf(then(say, "ok"), `{"id": "ok", "handler": "ask", "prompt_template": "Publish it?"}`)
	old := r.first(chain, "a")
	_, err := r.home.Answer(old.Waiting[0].ID, engine.Answer{Approved: true, Value: []byte(`"yes"`)})
	r.check(err)
	s, err := r.home.OpenRun(t.Context(), old.Run, session.Options{})
	r.check(err)
	_, err = s.Resume(t.Context())
	r.check(errors.Join(err, s.Close()))

	r.want(r.edit(old.Run, chain), "yes", 0)
	r.edit(old.Run, strings.Replace(chain, `"id": "say"`, `"id": "say", "prompt_template": "b"`, 1))
	if len(r.asked) != 1 {
		t.Errorf("%d questions were asked about a new draft", len(r.asked))
	}
}

func TestOnlyFailedItemsAreDoneAgain(t *testing.T) {
	r := newRedoRig(t)
	healthy := r.answer
	r.setAnswer(func(q request) reply {
		if q.last() == "by" {
			return reply{status: 400, text: "no"}
		}
		return reply{text: q.last()}
	})
	inner := mapOver("inner", "[input + 'x', input + 'y']", then(shell("before", `'echo ' + input + ' >> log'`), "say"),
		`{"id": "say", "handler": "prompt_to_string", "input_var": "input"}`)
	sum := `{"id": "sum", "handler": "prompt_to_string", "prompt_template": "{{range .each}}{{range .}}{{if kindIs \"string\" .}}{{.}}{{end}}{{end}}{{end}}", "next": "fixed"}`
	fixed := `{"id": "fixed", "handler": "prompt_to_string", "prompt_template": "fixed", "next": "seal"}`
	old := r.first(chainOf(then(mapOver("each", "input", inner), "sum"), sum, fixed, then(shell("seal", `'echo seal >> log'`), "out"),
		`{"id": "out", "handler": "eval", "expr": "tasks.sum"}`), []any{"a", "b"})
	log := r.read("log")
	if old.Failures == nil || old.Text != "axaybx" {
		t.Fatalf("the first run gave %+v", old)
	}

	r.setAnswer(healthy)
	mended := r.retry(old.Run, "")
	r.want(mended, "axaybxby12", 0, "axaybxby1", "by")
	if mended.Failures != nil || r.read("log") != log {
		t.Errorf("it leaves %v, and the log %q", mended.Failures, r.read("log"))
	}
	r.want(r.retry(old.Run, ""), "axaybxby12", 0)
	if _, err := r.home.RerunFailed(mended.Run, session.Options{}); !errors.Is(err, session.ErrNoneFailed) {
		t.Errorf("with nothing failed: %v", err)
	}
}

func TestAnItemThatFailedOnItsRepliesGetsFreshOnes(t *testing.T) {
	const parse = `{"id": "parse", "handler": "eval", "expr": "fromJSON(tasks.say)"}`
	typed := chainOf(mapOver("each", "input", `{"id": "say", "handler": "prompt_to_int"}`))
	parsed := chainOf(mapOver("each", "input", then(say, "parse"), parse))
	for name, c := range map[string]struct {
		chain, edited, want string
		prompts             []string
	}{
		"unreadable":          {typed, "", "[1,2]", []string{"b"}},
		"unreadable, edited":  {typed, strings.Replace(typed, "each", "all", 1), "[1,2]", []string{"b"}},
		"unparsed":            {parsed, "", "[1,2]", []string{"b"}},
		"the parse is mended": {parsed, strings.Replace(parsed, "fromJSON", "len", 1), "[1,4]", nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRedoRig(t)
			r.setAnswer(func(q request) reply {
				if q.last() == "a" {
					return reply{text: "1"}
				}
				return reply{text: "what"}
			})
			old := r.first(c.chain, []any{"a", "b"})
			r.setAnswer(func(request) reply { return reply{text: "2"} })
			r.want(r.retry(old.Run, c.edited), c.want, 0, c.prompts...)
		})
	}
}

func TestAFailedLaneTriesItsFailedCallAndKeepsItsReply(t *testing.T) {
	r := newRedoRig(t)
	post := `{"id": "post", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "rm up"}}, "next": "out"}`
	old := r.first(`{"tasks": [{"id": "both", "handler": "parallel", "on_error": "collect", "run": {
	  "good": [`+shell("note", `'echo good >> log'`)+`],
	  "bad": [`+then(say, "post")+`,`+post+`, {"id": "out", "handler": "eval", "expr": "tasks.say"}]}}]}`, "a")
	r.write("up", "")
	r.want(r.retry(old.Run, ""), `{"bad":"a1","good":"ran"}`, 0)
	if r.read("log") != "good\n" {
		t.Errorf("the log is %q", r.read("log"))
	}
}
