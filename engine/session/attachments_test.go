package session_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func fileURI(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

func TestAFileAttachedInWholeCountsAsRead(t *testing.T) {
	for name, c := range map[string]struct {
		onDisk string
		file   engine.Attachment
		want   string // in the refusal, or "" if the edit lands
	}{
		"linked":    {"\uFEFFold\r\nrest\r\n", engine.Attachment{Link: true}, ""},
		"embedded":  {"old\r\nrest\r\n", engine.Attachment{Text: "old\nrest\n"}, ""},
		"outdated":  {"old\nrest\n", engine.Attachment{Text: "old\n"}, "has changed since"},
		"selection": {"old\nrest\n", engine.Attachment{URI: "#L1:1", Text: "old\n"}, "have not read it"},
		"cut short": {"old\n" + strings.Repeat("rest\n", 10_000), engine.Attachment{Link: true}, "have not read it"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(q request) reply {
				if strings.HasPrefix(q.last(), "Look") {
					return reply{text: "ok"}
				}
				return obedient(q)
			})
			c.file.URI = fileURI(r.write("a.txt", c.onDisk)) + c.file.URI
			s, _ := r.open("", session.Options{})
			_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "Look"}, {File: &c.file}})
			r.check(err)
			r.check(s.Close())

			s, _ = r.open(s.ID(), session.Options{Auto: true})
			said := r.say(s, `local_fs_edit_file {"path":"a.txt","old_string":"old","new_string":"new"}`).Text
			if wantText(t, said, c.want); strings.Contains(r.read("a.txt"), "new") != (c.want == "") {
				t.Errorf("the model heard %q, and the file starts %.10q", said, r.read("a.txt"))
			}
		})
	}
}

func TestLaterTurnsKeepTheFilesOfAChainCommand(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "ok"} })
	s, _ := r.open("", session.Options{})
	file := engine.Attachment{URI: fileURI(r.write("a.txt", "the contents")), Link: true}
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/agent look"}, {File: &file}})
	r.check(err)
	r.taken()
	r.say(s, "next")
	wantText(t, r.taken()[0].Messages[1].Content, "/agent look", "the contents")
}
