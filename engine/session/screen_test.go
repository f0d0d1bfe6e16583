//go:build unix

package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// newUsersRig gives a rig whose project is a repository in the user's home folder.
func newUsersRig(t *testing.T) (r *rig, user string) {
	r, user = newRig(t, obedient), t.TempDir()
	t.Setenv("HOME", user)
	r.dir = filepath.Join(user, "work", "project")
	r.putFile(r.dir, ".git/HEAD", "")
	return r, user
}

func (r *rig) link(dir, name, target string) {
	path := filepath.Join(dir, name)
	r.check(os.MkdirAll(filepath.Dir(path), 0o700))
	r.check(os.Symlink(target, path))
}

func (r *rig) wasSent(text string) bool { return strings.Contains(fmt.Sprint(r.taken()), text) }

const denyPrivate = `{"rules": [{"match": "local_fs.*", "path": ["private/**"], "action": "deny"}]}`

func TestNoLinkOfAProjectSendsWhatReadFileWouldNot(t *testing.T) {
	for _, link := range []string{"AGENTS.md", "../AGENTS.md", ".catena/commands/go.md", ".claude/skills/a/SKILL.md"} {
		for _, target := range []string{".env", "private/a.md", "../../.aws/credentials", "../../.history", "../../other/a.md"} {
			t.Run(link+" "+target, func(t *testing.T) {
				r, _ := newUsersRig(t)
				r.putFile(r.dir, target, skillText("CLASSIFIED")+" CLASSIFIED")
				r.putFile(r.dir, ".catena/hitl-policy-default.json", denyPrivate)
				r.link(r.dir, link, filepath.Join(r.dir, target))
				r.trustProject()
				s, _ := r.open("", session.Options{})
				r.say(s, "hello")
				if _, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/go"}}); err == nil || r.wasSent("CLASSIFIED") {
					t.Errorf("the file was sent: %v", err)
				}
				wantText(t, r.noticesGiven(), filepath.Base(link), "leads to")
			})
		}
	}
}

func TestNotesReachTheModelUnlessARuleKeepsThem(t *testing.T) {
	for policy, want := range map[string]bool{
		`{}`: true, `{"default_action": "deny"}`: true, `{"rules": [{"match": "local_fs.*", "action": "approve"}]}`: true,
		`{"rules": [{"match": "local_fs.read_file", "path": ["*.md"], "action": "deny"}]}`: false,
	} {
		r, _ := newUsersRig(t)
		r.write("AGENTS.md", "OUR NOTES")
		s, _ := r.open("", session.Options{Policy: r.write("p.json", policy)})
		if r.say(s, "hello"); r.wasSent("OUR NOTES") != want || strings.Contains(r.noticesGiven(), "AGENTS.md") == want {
			t.Errorf("under %s the notices are %q", policy, r.noticesGiven())
		}
	}
}

func TestHarmlessLinksWork(t *testing.T) {
	r, user := newUsersRig(t)
	r.write("CLAUDE.md", "OUR NOTES")
	r.link(r.dir, "sub/AGENTS.md", "../CLAUDE.md")
	r.putFile(r.dir, ".agents/skills/shared/SKILL.md", skillText("SHARED"))
	r.link(r.dir, ".catena/skills", "../.agents/skills")
	r.putFile(user, ".claude/skills/mine/SKILL.md", skillText("MINE"))
	r.putFile(user, ".claude/skills/mine/more.md", "MORE")
	r.putFile(user, ".dotfiles/go.md", "MY COMMAND")
	r.link(r.homeDir, "skills", filepath.Join(user, ".claude/skills"))
	r.link(r.homeDir, "commands/go.md", filepath.Join(user, ".dotfiles/go.md"))
	r.trustProject()
	r.dir = filepath.Join(r.dir, "sub")
	s, _ := r.open("", session.Options{})
	r.say(s, "/go")
	wantText(t, fmt.Sprint(r.taken()), "OUR NOTES", "SHARED", "MINE", "MY COMMAND")
	wantText(t, r.say(s, fmt.Sprintf(`local_fs_read_file {"path":%q}`, filepath.Join(r.homeDir, "skills/mine/more.md"))).Text, "MORE")
	wantText(t, r.say(s, `local_fs_read_file {"path":"../.catena/skills/shared/SKILL.md"}`).Text, "STEPS")
}

func TestASkillsLinkOpensNoOtherFolder(t *testing.T) {
	r, user := newUsersRig(t)
	r.write("SKILL.md", skillText("d"))
	r.write("beside", "CLASSIFIED")
	r.link(r.dir, ".claude/skills/root", "../..")
	r.putFile(user, "SKILL.md", skillText("d"))
	r.link(r.homeDir, "skills/home/SKILL.md", filepath.Join(user, "SKILL.md"))
	r.putFile(r.dir, "sub/file", "")
	r.trustProject()
	r.dir = filepath.Join(r.dir, "sub")
	s, _ := r.open("", session.Options{Auto: true})
	wantText(t, r.say(s, `local_fs_read_file {"path":"../beside"}`).Text, "confined")
}

func TestNotesThatAreCutOrNoTextAreReportedOnce(t *testing.T) {
	for notes, want := range map[string]string{strings.Repeat("word ", 14_000): "only the first 64 KiB", "a\x00b": "not text"} {
		r := newRig(t, obedient)
		r.write("AGENTS.md", notes)
		s, _ := r.open("", session.Options{Context: 200_000})
		r.say(s, "one")
		if r.say(s, "two"); strings.Count(r.noticesGiven(), want) != 1 {
			t.Errorf("the notices are %q", r.noticesGiven())
		}
	}
}

func TestAModelCannotReadAFileAsAChain(t *testing.T) {
	r, user := newUsersRig(t)
	const chain = `{"tasks": [{"id": "a", "handler": "eval", "expr": "'CLASSIFIED'"}]}`
	r.putFile(user, "other.json", chain)
	r.putFile(r.dir, "private/a.json", `{"tasks": "CLASSIFIED"}`)
	r.putFile(r.dir, ".catena/hitl-policy-default.json", denyPrivate)
	r.write(".env", "A=CLASSIFIED")
	r.write("open.json", strings.Replace(chain, "CLASSIFIED", "PLAIN", 1))
	r.putFile(r.dir, ".catena/outer.json", `{"tasks": [{"id": "a", "handler": "chain", "run": "../.env"}]}`)
	for name, target := range map[string]string{"secret": "../.env", "denied": "../private/a.json", "outside": "../../../other.json", "open": "../open.json"} {
		r.link(r.dir, ".catena/"+name+".json", target)
	}
	r.trustProject()
	s, _ := r.open("", session.Options{Auto: true})
	for _, name := range []string{"secret", "denied", "outside", "outer"} {
		if text := r.say(s, fmt.Sprintf(`agent_dispatch_agent {"prompt":"go","chain":%q}`, name)).Text; strings.Contains(text, "CLASSIFIED") {
			t.Errorf("%s gave %s", name, text)
		}
	}
	wantText(t, r.say(s, `agent_dispatch_agent {"prompt":"go","chain":"open"}`).Text, "PLAIN")
}

func TestAnErrorQuotesNoFileThatALinkLeadsTo(t *testing.T) {
	for _, link := range []string{".catena/hitl-policy-default.json", ".catena/default-chain.json", ".catena/config.json"} {
		r, user := newUsersRig(t)
		r.putFile(user, ".netrc", "CLASSIFIED")
		r.link(r.dir, link, filepath.Join(user, ".netrc"))
		r.trustProject()
		s, _ := r.open("", session.Options{})
		_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "hello"}})
		if r.wantError(err, link, "leads to"); strings.Contains(err.Error(), "CLASSIFIED") {
			t.Error(err)
		}
	}
}
