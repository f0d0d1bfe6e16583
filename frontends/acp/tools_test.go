//go:build unix

package acp_test

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorThatOffersNothingGetsLocalToolsAndOurVersion(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writing("a.txt", "local\n"), shell("cat a.txt"), done)
	e := s.launch(auto)
	reply := e.Succeed("initialize", object{"protocolVersion": 2, "clientCapabilities": object{"elicitation": object{}}})
	wantEqual(t, "the protocol version", reply.Result.ProtocolVersion, 1)
	v := e.NewThread().Say("go")
	wantEqual(t, "the file", s.read("a.txt"), "local\n")
	wantEqual(t, "the command's card", v.Cards[1].Text, "```\nlocal\n```")
	for _, f := range e.Seen() {
		if f.Method != "" && f.Method != "session/update" {
			t.Errorf("the agent called %s", f.Method)
		}
	}
}

func TestEditorsFilesAreReadAndWrittenThroughIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, reading("a.txt"), editing("a.txt", "unsaved", "edited"), writing("new.txt", "new\n"), reading("none.txt"), done)
	path := s.write("a.txt", "saved\n")
	th := s.openEditor(acptest.OffersTools, auto).NewThread()
	th.Buffers.Store(path, "unsaved\n")
	v := th.Say("go")

	wantIn(t, s.told(2), "unsaved")
	var writes string
	for _, f := range th.Received("fs/write_text_file") {
		writes += f.Params.Path + "=" + f.Params.Content
	}
	wantEqual(t, "the writes", writes, path+"=edited\n"+filepath.Join(s.Project, "new.txt")+"=new\n")
	wantEqual(t, "the disk", s.read("a.txt")+s.read("new.txt"), "saved\n")
	wantEqual(t, "the edit's diff", v.Cards[1].Diff, path+`: "unsaved\n" to "edited\n"`)
	wantEqual(t, "the missing file's card", v.Cards[3].Status, "failed")
}

func TestEditorsStaleBufferIsNotWrittenBackOverACommandsChange(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, reading("a.txt"), shell("printf 'ONE two\\n' > a.txt"), editing("a.txt", "two", "TWO"),
		reading("a.txt"), editing("a.txt", "two", "TWO"), done)
	path := s.write("a.txt", "one two\n")
	th := s.openEditor(acptest.OffersTools, auto).NewThread()
	th.Buffers.Store(path, "one two\n")
	th.Say("go")
	writes := th.Received("fs/write_text_file")
	if len(writes) != 1 || writes[0].Params.Content != "ONE TWO\n" {
		t.Errorf("want one write of both changes, got %+v", writes)
	}
}

func TestEditorsTerminalRunsAShellLineAndIsReleased(t *testing.T) {
	t.Parallel()
	for name, joins := range map[string]bool{"args passed whole": false, "args joined unquoted": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, shell(`printf '%s|' "it's  here" && pwd; exit 3`), done)
			e := s.openEditor(acptest.OffersTools, auto)
			e.JoinsArgs = joins
			card := e.Card(e.NewThread().Say("go"))
			wantEqual(t, "the card's text", card.Text, "```\nit's  here|"+s.Project+"\n[exit code 3]\n```")
			wantEqual(t, "the card's status", card.Status, "failed")
			wantIn(t, s.told(2), "it's  here|"+s.Project)
			wantEqual(t, "the number of releases", len(e.Received("terminal/release")), 1)
		})
	}
}

func TestEditorSeesACommandsOutputWhileItRuns(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		offers string
		shown  func(acptest.CardView) string
		want   string
		final  string // a card's text ends as what the model got
	}{
		"as text":             {acptest.OffersNothing, func(c acptest.CardView) string { return c.Text }, "````\nred ```\\x1b]0;title\\x07\n````", "````\nred ```\n````"},
		"in display terminal": {acptest.OffersDisplay, func(c acptest.CardView) string { return c.Display }, "\x1b[31mred\x1b[0m ```\\x1b]0;title\\x07\r\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, shell("cat out; until [ -e finish ]; do sleep 0.05; done"), done)
			s.write("out", "\x1b[31mred\x1b[0m ```\x1b]0;title\a\n")
			th := s.openEditor(c.offers, auto).NewThread()
			turn := th.Start("go")
			th.AwaitText("]0;title")
			wantEqual(t, "the running card", c.shown(th.Card(th.View())), c.want)
			s.write("finish", "")
			th.Ends(turn, "end_turn")
			wantEqual(t, "the finished card", c.shown(th.Card(th.View())), cmp.Or(c.final, c.want))
		})
	}
}

func TestEditorSeesTheEndOfALongOutput(t *testing.T) {
	t.Parallel()
	e := newSandbox(t, shell("seq 100000"), done).openEditor(acptest.OffersDisplay, auto)
	if shown := e.Card(e.NewThread().Say("go")).Display; !strings.HasSuffix(shown, "\r\n100000\r\n") {
		t.Errorf("the terminal ends with %q", shown[max(0, len(shown)-100):])
	}
}

func TestEditorIsAskedWithTheWholeCommandOrTheDiff(t *testing.T) {
	t.Parallel()
	line := "rm -r build # " + strings.Repeat("long ", 100) + "\necho \u202e*x*"
	first := shell(line)
	first.Text = []string{"Tidying."}
	s := newSandbox(t, first, writing("new.txt", "new\n"), done, reading("old.txt"), editing("old.txt", "old", "young"), done)
	s.write("build/kept", "kept")
	old := s.write("old.txt", "old\n")
	th := s.openEditor(acptest.OffersNothing).NewThread()
	th.Choose("reject_once")
	refused := th.Say("go")
	th.Choose("allow_once")
	allowed := th.Say("go on")

	asked := th.Received("session/request_permission")
	if len(asked) != 3 {
		t.Fatalf("%d questions, want 3", len(asked))
	}
	wantEqual(t, "the text before the first question", acptest.ViewOf(th.ID, th.Seen()[:asked[0].Index]).Answer, "Tidying.")
	command, create, edit := acptest.CardView{}.With(asked[0].Params.ToolCall), acptest.CardView{}.With(asked[1].Params.ToolCall), acptest.CardView{}.With(asked[2].Params.ToolCall)
	escaped := strings.ReplaceAll(line, "\u202e", `\u202e`)
	wantIn(t, command.Title, strings.ReplaceAll(escaped, "\n", " ↵ "))
	wantEqual(t, "the new file's diff", create.Diff, filepath.Join(s.Project, "new.txt")+`: null to "new\n"`)
	wantEqual(t, "the edit's diff", edit.Diff, old+`: "old\n" to "young\n"`)
	wantEqual(t, "the edit's location", edit.Path, old)

	wantEqual(t, "the files", s.read("build/kept")+s.read("new.txt")+s.read("old.txt"), "keptyoung\n")
	wantEqual(t, "the statuses", refused.Cards[0].Status+" "+refused.Cards[1].Status+" "+allowed.Cards[1].Status, "failed failed completed")
}

func TestEditorCardsKeepNamesAndContentsAsText(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, reading("*a*_[b]\u202e.md"), mockmodel.Use("no_such_tool", `{}`), done)
	path := s.write("*a*_[b]\u202e.md", "```\n# not a heading\n")
	v := s.openEditor(acptest.OffersNothing).NewThread().Say("go")
	wantIn(t, v.Cards[0].Title, "read_file: ", `\*a\*\_\[b]\u202e.md`)
	wantIn(t, v.Cards[0].Text, "````\n", "# not a heading\n````")
	wantEqual(t, "the kind and the path", v.Cards[0].Kind+" "+v.Cards[0].Path, "read "+path)
	wantIn(t, v.Cards[1].Title+" "+v.Cards[1].Status, "no_such_tool", "failed")
}
