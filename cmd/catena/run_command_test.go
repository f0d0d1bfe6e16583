package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestRunTellsACommandFromText(t *testing.T) {
	t.Parallel()
	cases := []struct {
		stdin string
		words []string
		want  string
	}{
		{"", []string{"/job now"}, "Cut now: NOW"},
		{"$1 !`date`", []string{"/job", "now"}, "Cut now: NOW\n\n$1 !`date`"},
		{"/job now", nil, "/job now"},
		{"", []string{"--input", "/job now"}, "/job now"},
		{"", []string{"//job now"}, "/job now"},
		{"", []string{"// a comment"}, "// a comment"},
		{"", []string{"/srv/job is full"}, "/srv/job is full"},
		{"", []string{"/usr is full"}, "/usr is full"},
		{"", []string{"--chain", "agent", "/help"}, "/help"},
	}
	var replies []mockmodel.Reply
	for range cases {
		replies = append(replies, mockmodel.Say("done"))
	}
	s := newSandbox(t, replies...)
	s.write(".claude/commands/job.md", "Cut $1: !`echo $1 | tr a-z A-Z`")
	s.write(".catena/chains/shout.json", `{"vars": {"mark": {"default": "."}},
		"tasks": [{"id": "a", "handler": "noop", "prompt_template": "{{.input}}{{var:mark}}"}]}`)
	wantIn(t, s.mustRun("trust"), "Cut $1")
	for i, c := range cases {
		got := s.run(c.stdin, append([]string{"run", "--auto"}, c.words...)...)
		wantEqual(t, "the outcome "+got.Stderr, got.Stdout, "done\n")
		wantEqual(t, strings.Join(c.words, " "), s.told(i+1), c.want)
	}
	wantEqual(t, "a chain's result", s.mustRun("run", "/shout mark=! hey"), "hey!\n")
	for words, want := range map[string]string{"/jbo": `"/job"`, "/clear": "catena chat"} {
		s.run("", "run", words).expect(t, 2, want)
	}
}

func TestAnUnattendedCommandWaitsForItsShellLine(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("done"))
	s.write(".catena/commands/job.md", "Got !`echo x | tee -a log`")
	s.mustRun("trust")
	s.mustRun("approvals", "respond", s.run("", "run", "/job").waitsFor(t, "tee -a log"), "--approve")
	wantEqual(t, "the prompt", s.told(1), "Got x")
	wantEqual(t, "the log", s.read("log"), "x\n")
}

func TestACommandsShellLineShowsAModelNoWithheldFile(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.withTrackedSecrets()
	s.write(".catena/commands/job.md", "Review !`git diff`")
	s.mustRun("trust")
	s.run("", "run", "--auto", "/job").expect(t, 1, "the prompt was not sent", "conf/.env")
	s.expectRequests(0)
}
