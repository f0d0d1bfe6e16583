package session_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

func running(line string) string {
	return fmt.Sprintf("local_shell_local_shell {\"command\":%q}\n", line)
}

func (r *rig) wantSaid(s *session.Session, command, want string) {
	r.Helper()
	if got := r.say(s, command).Text; got != want {
		r.Errorf("%s says\n%s\nwant\n%s", command, got, want)
	}
}

func TestRewindSaysWhatItDidNotTakeBack(t *testing.T) {
	r := newRig(t, stepwise)
	for _, name := range []string{"both", "since", "between"} {
		r.write(name, "one\n")
	}
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, "hello")
	r.say(s, editing("both", "one", "two")+editing("between", "one", "two")+running("touch made")+running("ls"))
	r.write("between", "two, mine\n")
	r.say(s, editing("both", "two", "three")+editing("between", "two", "three")+editing("since", "one", "two")+creating("a/new"))
	r.write("since", "mine\n")

	text := r.say(s, "/rewind 2").Text
	wantText(t, text, "Took back 2 turns", "- `both`: restored\n", "- `a/new`: removed", "- `since`: left as it is, because it has changed since",
		"- `between`: restored only to before the turn")
	if !strings.HasSuffix(text, "not taken back:\n\n- `touch made`") {
		t.Errorf("want only the command that changes something at the end of:\n%s", text)
	}
	r.wantFile("both", "one\n")
	r.wantFile("since", "mine\n")
	r.wantFile("between", "two, mine\n")
	if _, err := os.Stat(filepath.Join(r.dir, "a")); err == nil {
		t.Error("the folder of the new file is still there")
	}
	r.write("both", "mine, and nothing to do with the session\n")
	r.wantSaid(s, "/diff", "`between`: changed, +1 -1, with changes by you or a command\n\n```diff\n@@ -1 +1 @@\n-one\n+two, mine\n```\n\n"+
		"`since`: changed, +1 -1, with changes by you or a command\n\n```diff\n@@ -1 +1 @@\n-one\n+mine\n```")
	r.wantSaid(s, "/undo", "The last turn's file tools changed nothing.")
}

func TestRewindRefusesWhatIsNoCountOfItsTurns(t *testing.T) {
	r := newRig(t, briefly)
	s, _ := r.open("", session.Options{})
	r.wantSaid(s, "/rewind 1", "There are no turns to take back.")
	r.wantSaid(s, "/retry", "There is no turn to do again.")
	r.say(s, "one")
	r.say(s, "/btw no turn")
	r.say(s, "a `b` [c](d)")
	wantText(t, r.say(s, "/rewind").Text, "1. `one` (`/rewind 2`)\n2. `` a `b` [c](d) `` (`/rewind 1`)\n\n")
	for _, args := range []string{"0", "3", "-1", "two", "1 2", "99999999999999999999"} {
		if _, err := s.Prompt(t.Context(), words("/rewind "+args)); !errors.Is(err, session.ErrBadCommand) || !strings.Contains(err.Error(), "from 1 to 2") {
			t.Errorf("/rewind %s: %v", args, err)
		}
	}
}

func TestAFileReadInARewoundTurnMustBeReadAgain(t *testing.T) {
	r := newRig(t, stepwise)
	r.write("f", "precious")
	s, _ := r.open("", session.Options{Auto: true})
	first := r.say(s, "hello")
	r.say(s, `local_fs_read_file {"path":"f"}`)
	if rewound := r.say(s, "/rewind 1"); rewound.Usage != first.Usage {
		t.Errorf("the usage is %+v, and was %+v before the turn", rewound.Usage, first.Usage)
	}
	r.say(s, creating("f"))
	r.wantFile("f", "precious")
}

func TestRewindKeepsTheNewsOfAnEarlierTurnsUndo(t *testing.T) {
	r := newRig(t, stepwise)
	s, _ := r.open("", session.Options{Auto: true})
	r.say(s, creating("first"))
	r.say(s, creating("second"))
	r.say(s, "/undo")
	r.say(s, "/undo")
	r.say(s, "/rewind 1")
	r.say(s, "/retry")
	r.say(s, "/undo")
	r.say(s, "hello")
	r.say(s, "/retry")
	r.taken()
	r.say(s, "/retry")
	if got := r.taken()[0].outline(); strings.Count(got, "The user ran /undo") != 1 || strings.Contains(got, "second") {
		t.Errorf("the model got %s", got)
	}

	s, _ = r.open("", session.Options{Auto: true})
	r.say(s, creating("first"))
	r.say(s, "hello")
	r.say(s, "/undo")
	r.say(s, "/undo")
	for range 2 {
		r.taken()
		r.say(s, "/retry")
		if got := r.taken()[0].outline(); strings.Count(got, "`first`: removed") != 1 {
			t.Errorf("the model got %s", got)
		}
	}
}

func TestRewindDropsATurnThatWaits(t *testing.T) {
	r := newRig(t, stepwise)
	s, _ := r.open("", session.Options{})
	r.say(s, "hello")
	if result, _ := s.Prompt(t.Context(), words(running("touch made"))); result.Outcome != engine.Waiting {
		t.Fatalf("the turn is %s", result.Outcome)
	}
	r.wantSaid(s, "/rewind 1", "Took back the turn `"+strings.TrimSpace(running("touch made"))+"`. The model no longer sees it.")
	if open := r.approvals(); len(open) > 0 {
		t.Errorf("%d approvals are still open", len(open))
	}
	_, err := s.Resume(t.Context())
	r.wantError(err, "no run to resume")
}

func TestTheModelIsToldAgainThatPlanModeIsOff(t *testing.T) {
	r := newRig(t, briefly)
	s, _ := r.open("", session.Options{})
	r.say(s, "/plan think")
	r.say(s, "/plan off")
	r.say(s, "build")
	r.taken()
	r.say(s, "/retry")
	if last := r.taken()[0].last(); strings.Count(last, "Plan mode is off") != 1 {
		t.Errorf("the model got %q", last)
	}
}

func TestRetrySendsTheSameTurnToTheModelNowChosen(t *testing.T) {
	r := newRig(t, briefly)
	s, _ := r.open("", session.Options{})
	r.say(s, "hello")
	const png = "\x89PNG\r\n\x1a\n"
	prompt := engine.Prompt{
		{Text: "look"}, {Image: &llm.Image{Data: []byte(png)}},
		{File: &engine.Attachment{URI: "file://" + r.write("shot.png", png), Link: true}},
		{File: &engine.Attachment{URI: "file://" + r.write("notes", "the notes"), Link: true}},
	}
	_, err := s.Prompt(t.Context(), prompt)
	r.check(err)
	r.check(os.Remove(filepath.Join(r.dir, "notes")))
	r.say(s, "/model mock/other")
	r.say(s, "/retry")
	requests := r.taken()
	first, again := requests[len(requests)-2], requests[len(requests)-1]
	if sent := fmt.Sprintf("%s", again.Raw.Messages); sent != fmt.Sprintf("%s", first.Raw.Messages) || again.Model != "other" || !strings.Contains(sent, "the notes") {
		t.Errorf("%s got\n%s\nwant\n%s", again.Model, again.Raw.Messages[1:], first.Raw.Messages[1:])
	}
}

func TestRetryKeepsWhatWasSaidDuringTheTurn(t *testing.T) {
	r := newRig(t, nil)
	s, _ := r.open("", session.Options{})
	r.setAnswer(typing(s, map[string][]engine.Prompt{listing: {words("use tabs")}}, obedient))
	r.say(s, listing)
	r.taken()
	r.say(s, "/retry")
	r.wantOutline(r.taken()[0], listing+"\nuse tabs")
}

func TestRetryRunsACommandsChainAndKeepsATurnThatCannotStart(t *testing.T) {
	r := newRig(t, briefly)
	const greet = `{"vars": {"who": {"default": "nobody"}}, "tasks": [{"id": "a", "handler": "chat_completion", "system_instruction": "Greet {{var:who}}"}]}`
	r.writeHome("chains/greet.json", greet)
	s, _ := r.open("", session.Options{})
	r.say(s, "/greet who=Earth warmly")
	r.writeHome("chains/greet.json", "{")
	if _, err := s.Prompt(t.Context(), words("/retry")); err == nil || len(eventsOf[engine.Rewound](r)) > 0 {
		t.Fatalf("with a broken chain the error is %v, after %d rewinds", err, len(eventsOf[engine.Rewound](r)))
	}
	r.writeHome("chains/greet.json", greet)
	r.say(s, "/retry")
	if got := fmt.Sprint(r.taken()[1].Messages); got != "[{system Greet Earth} {user warmly}]" {
		t.Errorf("the model got %s", got)
	}
}

func TestDiffShowsTheNetChangeOfEachFile(t *testing.T) {
	r := newRig(t, stepwise)
	r.write("doc.md", "one\n```\n")
	r.write("back", "one\n")
	r.write("legacy", "caf\xe9 one\n")
	s, home := r.open("", session.Options{Auto: true})
	r.say(s, editing("doc.md", "one", "two")+editing("back", "one", "two")+creating("new")+creating("gone"))
	r.say(s, editing("doc.md", "two", "three")+editing("back", "two", "one")+editing("legacy", "one", "1")+running("rm gone"))
	r.say(s, creating("undone"))
	r.say(s, "/undo")
	r.check(home.Close())
	s, _ = r.open(s.ID(), session.Options{})
	r.wantSaid(s, "/diff", "`doc.md`: changed, +1 -1\n\n````diff\n@@ -1,2 +1,2 @@\n-one\n+three\n ```\n````\n\n"+
		"`new`: new, +1 -0\n\n```diff\n@@ -0,0 +1 @@\n+new \n\\ No newline at end of file\n```\n\n"+
		"`legacy`: changed, not UTF-8 text\n\nThese may have changed other files:\n\n- `rm gone`")
}

func TestGoingBackShowsAndStoresNoPartOfASecret(t *testing.T) {
	const key, token = "plain-words-that-are-a-key", "0123456789abcdefghijABCDEFGHIJ456789"
	t.Setenv("OPENAI_API_KEY", key)
	r := newRig(t, stepwise)
	r.write("conf", "one\nkey "+key+"\n")
	s, home := r.open("", session.Options{Auto: true})
	r.say(s, editing("conf", "one", "two")+running("touch "+strings.Repeat("a", 70)+" "+token))
	r.say(s, strings.Repeat("b", 50)+" "+token)
	t.Setenv("GITHUB_TOKEN", token) // so the journal has it whole
	for _, command := range []string{"/diff", "/rewind", "/rewind 2"} {
		if text := r.say(s, command).Text; strings.Contains(text, key) || strings.Contains(text, token[:12]) {
			t.Errorf("%s says %s", command, text)
		}
	}
	r.check(home.Close())
	if holding := r.filesHolding(key); holding != nil {
		t.Errorf("the key is in %v", holding)
	}
}

func TestDiffOnlyNamesAFileThatThePolicyWithholds(t *testing.T) {
	r := newRig(t, stepwise)
	s, home := r.open("", session.Options{Ask: answering(true, new([]engine.Question))})
	r.say(s, creating(".env")+creating("open"))
	r.write(".env", "DB=filled-in-by-hand\n")
	wantText(t, r.say(s, "/diff").Text, "`.env`: new, +1 -0, with changes by you or a command. The lines are not shown, because it may hold secrets", "+new ")
	r.check(home.Close())
	if holding := r.filesHolding("filled-in-by-hand"); holding != nil {
		t.Errorf("the value is in %v", holding)
	}
}

func TestAProjectsKeyStaysHiddenOutsideARun(t *testing.T) {
	const key, token = "plain-words-that-are-a-key", "words-of-a-secret-variable"
	t.Setenv("TRACKER", key)
	t.Setenv("PHRASE", token)
	r := newRig(t, stepwise)
	tracker := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(tracker.Close)
	r.check(os.Mkdir(filepath.Join(r.dir, ".catena"), 0o700))
	r.write(".catena/config.json", `{"mcp_servers": [{"name": "tracker", "url": "`+tracker.URL+`", "auth_env": "TRACKER"}]}`)
	chain := r.write("chain.json", `{"vars": {"phrase": {"secret": true, "env": "PHRASE"}},
		"tasks": [{"id": "a", "handler": "agent", "execute_config": {"tools": ["local_fs"]}}]}`)
	r.trustProject()
	r.withLua("show", `local text = catena.fs.read("own") catena.api.run_command("/cost") print(text)`)
	opts := session.Options{Auto: true, Chain: chain}
	s, home := r.open("", opts)
	r.say(s, creating("conf"))
	r.write("own", key)
	r.say(s, "/show")
	r.check(s.KeepTyped("use " + key))

	r.write("conf", "seen\n"+key+"\n"+token+"\n")
	r.write("chain.json", "{")
	wantText(t, r.say(s, "/diff").Text, "+seen\n+[secret:TRACKER]\n+[secret:PHRASE]")
	r.check(home.Close())
	s, home = r.open(s.ID(), opts)
	wantText(t, r.say(s, "/diff").Text, "`conf`: new", "The lines are not shown")
	wantText(t, r.say(s, "/rewind 1").Text, "Took back")
	r.check(home.Close())
	if holding := append(r.filesHolding(key), r.filesHolding(token)...); holding != nil {
		t.Errorf("a secret is in %v", holding)
	}
}
