package session_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func (r *rig) trustProject() {
	_, err := config.Folder{Dir: r.homeDir}.Trust(r.dir)
	r.check(err)
}

func skillText(description string) string { return "---\ndescription: " + description + "\n---\nSTEPS" }

func TestAProjectExtendsTheAgentOnlyOnceTrusted(t *testing.T) {
	r := newRig(t, obedient)
	r.setHooks(commandHook("prompt", "echo user >> log"))
	r.putFile(r.dir, ".catena/config.json", `{"hooks": [`+commandHook("prompt", "echo project >> log")+`],
		"backends": [{"name": "mock", "type": "openai", "url": "http://127.0.0.1:0"}]}`)
	r.putFile(r.dir, ".catena/commands/ship.md", "Ship it")
	r.putFile(r.dir, ".agents/skills/b/SKILL.md", skillText("OURS"))
	r.putFile(r.dir, ".claude/skills/a/SKILL.md", skillText("THEIRS"))
	s, _ := r.open("", session.Options{})
	r.say(s, "hello")
	wantText(t, filepath.ToSlash(r.noticesGiven()), "not trusted", ".catena/config.json", "commands/ship.md", "b/SKILL.md", "a/SKILL.md")
	if _, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/ship"}}); !errors.Is(err, session.ErrBadCommand) || r.taken()[0].mentions("Skills") {
		t.Errorf("the project's files were used: %v", err)
	}

	r.trustProject()
	r.putFile(r.homeDir, "skills/b/SKILL.md", skillText("HIDDEN"))
	wantText(t, r.say(s, "/ship").Text, "saw Ship it")
	r.wantFile("log", "user\nuser\nproject\n")
	wantText(t, r.noticesGiven(), "config.json:2:15: warning: a project's backends are ignored")
	system := r.taken()[0].Messages[0].Content
	if _, rest, _ := strings.Cut(system, "THEIRS"); !strings.Contains(rest, "OURS") || strings.Contains(system, "HIDDEN") || strings.Contains(system, "STEPS") {
		t.Errorf("the instruction is %s", system)
	}
}

func TestSkillsCanBeReadButNotWritten(t *testing.T) {
	r := newRig(t, obedient)
	elsewhere := t.TempDir()
	for _, dir := range []string{filepath.Join(r.homeDir, "skills", "plain"), filepath.Join(elsewhere, "linked")} {
		r.putFile(dir, "SKILL.md", skillText("d"))
		r.putFile(dir, "references/more.md", "MORE")
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(skillText("d"))
	r.check(err)
	r.putFile(elsewhere, "linked/SKILL.md", wide)
	r.putFile(elsewhere, "private", "PRIVATE")
	if err := os.Symlink(filepath.Join(elsewhere, "linked"), filepath.Join(r.homeDir, "skills", "linked")); err != nil {
		t.Skip(err)
	}
	call := func(s *session.Session, tool, name, more string) string {
		return r.say(s, fmt.Sprintf(`local_fs_%s {"path":%q%s}`, tool, filepath.Join(r.homeDir, "skills", name), more)).Text
	}
	asking, _ := r.open("", session.Options{})
	auto, _ := r.open("", session.Options{Auto: true})
	for _, name := range []string{"plain", "linked"} {
		wantText(t, call(asking, "read_file", name+"/SKILL.md", ""), "STEPS")
		wantText(t, call(asking, "read_file", name+"/references/more.md", ""), "MORE")
		wantText(t, call(asking, "list_dir", name, ""), "references")
		wantText(t, call(auto, "write_file", name+"/new.md", `,"content":"x"`), "confined")
	}
	wantText(t, call(auto, "read_file", "../config.json", ""), "confined")
	wantText(t, r.say(auto, fmt.Sprintf(`local_fs_read_file {"path":%q}`, filepath.Join(elsewhere, "private"))).Text, "confined")
}

func TestMarkdownCommands(t *testing.T) {
	r := newRig(t, obedient)
	for name, text := range map[string]string{
		"fix": "---\ndescription: Fix: a bug\nargument-hint: [a] [b]\n---\nFix $ARGUMENTS now", "review": "Mine", "help": "Lost", "own": "Lost",
		"bad": "---\ndescription: \"open\n---\nx",
	} {
		r.putFile(r.homeDir, "commands/"+name+".md", text)
	}
	r.putFile(r.homeDir, "skills/bad/SKILL.md", "no front matter")
	own := session.Command{Name: "own", Run: func(context.Context, *session.Session, string) (string, error) { return "Kept", nil }}
	s, _ := r.open("", session.Options{Commands: []session.Command{own}})
	if !slices.ContainsFunc(s.Commands(), func(c session.Command) bool {
		return c.Name == "fix" && c.Description == "Fix: a bug" && c.Hint == "[a] [b]"
	}) {
		t.Errorf("the commands are %v", s.Commands())
	}
	for typed, want := range map[string]string{
		"/fix $ARGUMENTS {{now}}": "saw Fix $ARGUMENTS {{now}} now", "/review it": "saw Mine\n\nit", "/own": "Kept", "/help": "`/fix [a] [b]`",
	} {
		wantText(t, r.say(s, typed).Text, want)
	}
	result, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/fix this"}, {File: &engine.Attachment{URI: "file:///a.txt", Text: "ATTACHED"}}})
	r.check(err)
	wantText(t, result.Text, "Fix this now", "ATTACHED")
	_, err = s.Prompt(t.Context(), engine.Prompt{{Text: "/bad"}})
	r.wantError(err, "bad.md:2:14", "not closed")
	if notices := r.noticesGiven(); strings.Count(notices, "bad.md:2:14") != 1 || strings.Count(notices, "SKILL.md:1:1") != 1 {
		t.Errorf("the notices are %s", notices)
	}
}
