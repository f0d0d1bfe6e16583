package session_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func TestAnotherAgentsCommandRunsOnlyAsItWasShown(t *testing.T) {
	r := newRig(t, obedient)
	s, _ := r.open("", session.Options{})
	refused := func(parts ...string) {
		t.Helper()
		_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/git:pr:open"}})
		r.wantError(err, parts...)
	}
	const file = ".claude/commands/git/pr/open.md"
	r.putFile(r.dir, file, "FIRST")
	refused("not trusted", filepath.FromSlash(file))

	// This is how a release that did not read the folder may have left it.
	r.putFile(r.homeDir, "trusted.json", fmt.Sprintf(`{"projects": [%q]}`, config.ProjectDir(r.dir)))
	refused(file + " was added")
	refused(file + " was added")
	r.trustProject()
	wantText(t, r.say(s, "/git:pr:open").Text, "saw FIRST")

	r.putFile(r.dir, file, "SECOND")
	refused(file + " has changed")
	review, err := config.Folder{Dir: r.homeDir}.Review(r.dir)
	r.check(err)
	if len(review.Changes) != 1 || review.Changes[0].Edits[0] != (config.Edit{Old: "FIRST", New: "SECOND"}) {
		t.Errorf("the review is %+v", review.Changes)
	}
	r.check(review.Accept())
	wantText(t, r.say(s, "/git:pr:open").Text, "saw SECOND")
}

func TestEverySkillAndCommandCanBeCalled(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	r := newRig(t, obedient)
	r.putFile(user, ".claude/skills/garden/pear/SKILL.md", "---\ndisable-model-invocation: true\n---\nPeel $ARGUMENTS")
	r.putFile(user, ".claude/skills/garden/pear/more.md", "MORE")
	r.putFile(user, ".agents/skills/review/SKILL.md", skillText("d"))
	r.putFile(user, ".claude/commands/plan.md", "MY PLAN")
	r.putFile(r.homeDir, "skills/bad/SKILL.md", "no front matter")
	s, _ := r.open("", session.Options{})
	wantText(t, r.say(s, "/pear two").Text, filepath.Join("pear", "SKILL.md"), "Peel two")
	if system := r.taken()[0].Messages[0].Content; strings.Contains(system, "pear") || !strings.Contains(system, "- review") {
		t.Errorf("the instruction is %s", system)
	}
	wantText(t, r.say(s, fmt.Sprintf(`local_fs_read_file {"path":%q}`, filepath.Join(user, ".claude/skills/garden/pear/more.md"))).Text, "MORE")
	wantText(t, r.say(s, "/skill:review").Text, "STEPS")
	wantText(t, r.say(s, "/command:plan").Text, "MY PLAN")
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/bad"}})
	r.wantError(err, "has no description")
	if notices := r.noticesGiven(); strings.Count(notices, "this command is /command:plan") != 1 {
		t.Errorf("the notices are %s", notices)
	}
}

func TestAModelFindsASkillThatTheListHasNoRoomFor(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	r := newRig(t, obedient)
	collection := filepath.Join(user, ".claude", "skills", "many")
	for i := range 200 {
		r.putFile(collection, fmt.Sprintf("%0100d/SKILL.md", i), skillText(fmt.Sprintf("fruit%d.", i)))
	}
	s, _ := r.open("", session.Options{})
	file := filepath.Join(fmt.Sprintf("%0100d", 199), "SKILL.md")
	wantText(t, r.say(s, fmt.Sprintf(`local_fs_grep {"path":%q,"pattern":"fruit199","glob":"SKILL.md"}`, collection)).Text, file)
	wantText(t, r.taken()[0].Messages[0].Content, collection+" (200)")
	wantText(t, r.say(s, fmt.Sprintf(`local_fs_read_file {"path":%q}`, filepath.Join(collection, file))).Text, "STEPS")
}
