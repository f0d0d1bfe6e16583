//go:build unix

package session_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/session"
)

func newMonorepo(t *testing.T) *rig {
	r, _ := newUsersRig(t)
	for name, text := range map[string]string{
		"../AGENTS.md": "OUTER-RULE", "AGENTS.md": "ROOT-RULE", "CLAUDE.md": "SHADOWED-RULE", "pkg/CLAUDE.md": "PKG-RULE", "pkg/api/AGENTS.md": "API-RULE",
		"pkg/api/a.go": "a", "pkg/api/b.go": "b", "node_modules/x/AGENTS.md": "STRANGERS-RULE", "node_modules/x/a.js": "a",
	} {
		r.putFile(r.dir, name, text)
	}
	return r
}

// wantRules checks the notes in the latest request, in their order.
func (r *rig) wantRules(want string) {
	r.Helper()
	requests := r.taken()
	var sent strings.Builder
	for _, message := range requests[len(requests)-1].Messages {
		if message.Role != "assistant" { // which repeats what it saw
			sent.WriteString(message.Content)
		}
	}
	var got []string
	for _, match := range regexp.MustCompile(`([A-Z]+)-RULE`).FindAllStringSubmatch(sent.String(), -1) {
		got = append(got, match[1])
	}
	if strings.Join(got, " ") != want {
		r.Errorf("the model has the notes %v, want %s", got, want)
	}
}

func readOf(path string) string { return fmt.Sprintf(`local_fs_read_file {"path":%q}`, path) }

func TestAnOverrideTakesThePlaceOfItsFoldersNotes(t *testing.T) {
	r := newMonorepo(t)
	r.putFile(r.dir, "pkg/api/AGENTS.override.md", "MY-RULE")
	s, _ := r.open("", session.Options{})
	r.say(s, readOf("pkg/api/a.go"))
	r.wantRules("ROOT PKG MY")
}

func TestNotesApplyFromTheRootDown(t *testing.T) {
	r := newMonorepo(t)
	r.dir = filepath.Join(r.dir, "pkg", "api")
	s, _ := r.open("", session.Options{})
	r.say(s, readOf("a.go"))
	r.wantRules("ROOT PKG API")
}

func TestAnEmptyFileHidesNoNotesBesideIt(t *testing.T) {
	r := newMonorepo(t)
	r.putFile(r.dir, "AGENTS.override.md", "")
	r.putFile(r.dir, "pkg/AGENTS.md", "")
	s, _ := r.open("", session.Options{})
	r.say(s, readOf("pkg/api/a.go"))
	r.wantRules("ROOT PKG API")
}

func TestAPackagesNotesArriveOnceWithTheFirstWorkThere(t *testing.T) {
	r := newMonorepo(t)
	s, home := r.open("", session.Options{})
	r.say(s, readOf("node_modules/x/a.js"))
	r.wantRules("ROOT")

	r.setAnswer(func(q request) reply {
		if q.hasResult() {
			return reply{text: "done"}
		}
		return reply{calls: [][2]string{{"local_fs_read_file", `{"path":"pkg/api/a.go"}`}, {"local_fs_read_file", `{"path":"pkg/api/b.go"}`}}}
	})
	r.say(s, "read both")
	r.wantRules("ROOT PKG API")

	r.check(s.Close())
	r.check(home.Close())
	s, _ = r.open(s.ID(), session.Options{})
	r.say(s, "read them again")
	r.wantRules("ROOT PKG API")

	r.say(s, "/clear")
	r.say(s, "read them afresh")
	r.wantRules("ROOT PKG API")
}

func TestAChainThatDoesNotAskForNotesGetsNone(t *testing.T) {
	r := newMonorepo(t)
	s, _ := r.open("", session.Options{Chain: r.write("c.json", `{"tasks": [
		{"id": "ask", "handler": "chat_completion", "system_instruction": "{{project:dir}}", "execute_config": {"tools": ["local_fs"]},
		 "transition": {"branches": [{"operator": "equals", "when": "tool_call", "goto": "run"}, {"operator": "default", "goto": "end"}]}},
		{"id": "run", "handler": "execute_tool_calls", "next": "ask"}]}`)})
	wantText(t, r.say(s, readOf("pkg/api/a.go")).Text, "saw ")
	r.wantRules("")
}

func TestNotesThatAreNotUsedAreNamedOnce(t *testing.T) {
	r, user := newUsersRig(t)
	r.putFile(user, "private.md", "PRIVATE-RULE")
	r.putFile(r.dir, "AGENT.md", "MISNAMED-RULE")
	r.putFile(r.dir, "pkg/a.go", "a")
	r.link(r.dir, "pkg/AGENTS.md", filepath.Join(user, "private.md"))
	s, _ := r.open("", session.Options{})
	r.say(s, readOf("pkg/a.go"))
	r.say(s, readOf("pkg/a.go"))
	r.wantRules("")
	for _, name := range []string{"pkg/AGENTS.md is not given", "AGENT.md is not given"} {
		if strings.Count(r.noticesGiven(), name) != 1 {
			t.Errorf("the notices are %q", r.noticesGiven())
		}
	}
}
