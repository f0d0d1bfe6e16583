//go:build unix

package acp_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/acp/acptest"
)

const permissionRequest = "session/request_permission"

// dialogOf gives what a dialog shows, and its buttons.
func dialogOf(question acptest.Frame) (shown acptest.CardView, buttons string) {
	var names []string
	for _, option := range question.Params.Options {
		names = append(names, option.Name)
	}
	return acptest.CardView{}.With(question.Params.ToolCall), strings.Join(names, " | ")
}

func questionAfter(th acptest.Thread, earlier acptest.Frame) acptest.Frame {
	return th.Await("another question", func(f acptest.Frame) bool { return f.Method == permissionRequest && f.Index > earlier.Index })
}

func TestADialogShowsTheCommandOnceAndKeepsItsRuleBehindWhy(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("echo --short"), done)
	th := s.openStrictEditor(acptest.OffersDisplay).NewThread()
	turn := th.Start("go")
	question := th.AwaitCall(permissionRequest)
	shown, buttons := dialogOf(question)
	wantEqual(t, "the dialog", shown.Title+shown.Text, "echo --short")
	wantEqual(t, "the buttons", buttons, "Allow | Always allow `echo --short` | Reject | Always reject this command | Why am I asked?")

	th.Pick(question, "Why am I asked?")
	question = questionAfter(th, question)
	shown, buttons = dialogOf(question)
	wantIn(t, shown.Text, "local_shell.local_shell", "builtin:default:4", "saves for this project")
	wantEqual(t, "the buttons then", buttons, "Allow | Always allow `echo --short` | Reject | Always reject this command | Hide why")
	th.Pick(question, "Hide why")
	question = questionAfter(th, question)
	wantIn(t, question.Raw, `"content":[]`)
	th.Pick(question, "Allow")
	th.Ends(turn, "end_turn")
	wantIn(t, s.told(2), "--short")
	wantEqual(t, "the card", th.Card(th.View()).Title, "local_shell: echo --short")
}

func TestAnAlwaysButtonSaysWhatItSaves(t *testing.T) {
	t.Parallel()
	long := "echo " + strings.Repeat("word ", 12)
	for name, c := range map[string]struct {
		call                mockmodel.Reply
		title, button, note string
	}{
		"two commands":       {call: shell("make a && make 'b *'"), title: "make a && make 'b *'", button: "`make a` and `make 'b *'`"},
		"a whole line":       {call: shell("make | tee log"), title: "make | tee log", button: "`make | tee log`"},
		"a long command":     {call: shell(long + "end"), title: long + "end", button: "this exact command"},
		"long commands":      {call: shell(long + "&& make"), title: long + "&& make", button: "what is named above", note: "` and `make`"},
		"a new file":         {call: writing("a[1].txt", "text"), title: `Create a\[1].txt`, button: "edits to `a[1].txt`"},
		"a secret":           {call: reading(".env"), title: "Read .env", button: "reading `.env`", note: "secret"},
		"what runs later":    {call: writing(".git/hooks/pre-commit", "x"), title: "Create .git/hooks/pre-commit", button: "edits to `.git/hooks/pre-commit`", note: "decides what runs later"},
		"in another folder":  {call: mockmodel.Use("shell", `{"command": "make", "cwd": "sub"}`), title: "make", button: "`make`", note: "/project/sub"},
		"in the background":  {call: mockmodel.Use("shell", `{"command": "make", "background": true}`), title: "make", button: "`make`", note: "It runs in the background."},
		"a URL of the model": {call: mockmodel.Use("web_get", `{"url": "https://docs.example/a"}`), title: "Fetch https://docs.example/a", button: "fetching from `docs.example`", note: "may carry data out"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, c.call, done)
			s.write(".env", "A=1")
			s.write("sub/file", "")
			chain := s.write("chain.json", `{"tasks": [{"id": "a", "handler": "agent", "execute_config": {"tools": ["*"]}}]}`)
			e := s.openEditor(acptest.OffersDisplay, withChain(chain))
			e.Choose("reject_once")
			e.NewThread().Say("go")
			shown, buttons := dialogOf(e.AwaitCall(permissionRequest))
			wantEqual(t, "the title", shown.Title, c.title)
			wantIn(t, buttons, "| Always allow "+c.button+" |")
			wantIn(t, shown.Text, c.note)
			wantEqual(t, "an internal name in "+shown.Text+buttons, strings.Contains(shown.Text+buttons, "local_"), false)
		})
	}
}

func TestAnEditorThatShowsOnlyTheTitleIsToldThereWhatMatters(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	policy := s.write("p.json", `{"rules": [{"match": "local_shell.*", "action": "approve", "reason": "It deploys", "timeout_s": 600}]}`)
	chain := s.write("chain.json", `{"tasks": [{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "sh", "stdin": "make deploy"}}}]}`)
	th := s.openEditor(acptest.OffersNothing, withChain(chain), withPolicy(policy)).NewThread()
	th.Start("go")
	shown, buttons := dialogOf(th.AwaitCall(permissionRequest))
	wantEqual(t, "the title", shown.Title, "sh · With this input: make deploy · It deploys · With no answer within 10m0s, it is denied.")
	wantEqual(t, "the buttons", buttons, "Allow | Reject")
}

const allowEdits = "Allow all edits in the project, this session"

func TestAnEditsDialogCanAllowTheThreadsEdits(t *testing.T) {
	t.Parallel()
	both := writing("a.txt", "a")
	both.Calls = append(both.Calls, writing("b.txt", "b").Calls...)
	s := newSandbox(t, both, done, writing("c.txt", "c"), done, writing("d.txt", "d"), done)
	th := s.openStrictEditor(acptest.OffersDisplay).NewThread()
	turn := th.Start("go")
	question := th.AwaitCall(permissionRequest)
	shown, _ := dialogOf(question)
	wantEqual(t, "the dialog", shown.Title+shown.Text, "Create a.txt")
	wantIn(t, shown.Diff, `null to "a"`)
	th.Pick(question, allowEdits)
	th.Ends(turn, "end_turn")
	wantEqual(t, "questions", len(th.Received(permissionRequest)), 1)
	wantIn(t, optionsIn(t, th.Updates("config_option_update")[len(th.Updates("config_option_update"))-1]), "permissions=edits ")

	th, _ = s.restart(th, acptest.OffersDisplay)
	th.Choose("reject_once")
	th.Say("again")
	th.NewThread().Say("in another thread")
	wantEqual(t, "the files", s.read("a.txt")+s.read("b.txt")+s.read("c.txt")+s.read("d.txt"), "abc")
}

func TestAllowingEditsDoesNotUndoALaterChoice(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writing("a.txt", "a"), shell("echo hi"), done)
	th := s.openEditor(acptest.OffersNothing).NewThread()
	turn := th.Start("go")
	question := th.AwaitCall(permissionRequest)
	th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": "permissions", "value": "auto"})
	th.Choose("reject_once")
	th.Pick(question, allowEdits)
	th.Ends(turn, "end_turn")
	wantEqual(t, "questions", len(th.Received(permissionRequest)), 1)
}

func TestEditsAllowsPlainEditsAndNothingElse(t *testing.T) {
	t.Parallel()
	const policy = `{"rules": [
		{"match": "local_fs.write_file", "path": ["vendor/**"], "action": "deny"},
		{"match": "local_fs.write_file", "path": ["go.mod"], "action": "approve"},
		{"match": "local_fs.read_file", "path": ["private/**"], "action": "deny"},
		{"match": "local_shell.*", "command": ["echo *"], "action": "allow"}]}`
	for name, c := range map[string]struct {
		call          mockmodel.Reply
		file          string
		asks, written bool
	}{
		"a plain edit":                {call: writing("src/a.go", "x"), file: "src/a.go", written: true},
		"a denied file":               {call: writing("vendor/a.go", "x"), file: "vendor/a.go"},
		"a file outside":              {call: writing("../a.go", "x"), file: "../a.go"},
		"a file that a rule names":    {call: writing("go.mod", "x"), file: "go.mod", asks: true},
		"a file that may not be read": {call: writing("private/a", "x"), file: "private/a", asks: true},
		"a secret":                    {call: writing(".env", "x"), file: ".env", asks: true},
		"a git hook":                  {call: writing(".git/hooks/pre-commit", "x"), file: ".git/hooks/pre-commit", asks: true},
		"the project's settings":      {call: writing(".catena/config.json", "{}"), file: ".catena/config.json", asks: true},
		"a command":                   {call: shell("date > a.txt"), file: "a.txt", asks: true},
		"a command's redirection":     {call: shell("echo x > a.txt"), file: "a.txt", asks: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, c.call, done, c.call, done)
			e := s.openEditor(acptest.OffersNothing, withPolicy(s.write("p.json", policy)))
			e.Choose("reject_once")
			e.NewThread().Say("under ask")
			asked, offered := e.Received(permissionRequest), false
			for _, question := range asked {
				_, buttons := dialogOf(question)
				offered = strings.Contains(buttons, allowEdits)
			}
			wantEqual(t, "the offer to allow edits", offered, c.written)

			th := e.NewThread()
			th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": "permissions", "value": session.EditsPermissions})
			th.Say("under edits")
			wantEqual(t, "a question", len(e.Received(permissionRequest)) > len(asked), c.asks)
			wantEqual(t, "a change", s.read(c.file) != "", c.written)
		})
	}
}

func TestPlanModeHoldsUnderEdits(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writing("a.txt", "a"), done)
	s.openEditor(acptest.OffersNothing, func(o *session.Options) { o.Edits, o.Plan = true, true }).NewThread().Say("go")
	wantEqual(t, "the file", s.read("a.txt"), "")
}
