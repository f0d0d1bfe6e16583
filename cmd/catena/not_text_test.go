//go:build unix

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/frontends/acp/acptest"
)

const (
	pngStart  = "\x89PNG\r\n\x1a\n"
	jpegStart = "\xff\xd8\xff\xe0\x00\x10JFIF\x00"
	pdfStart  = "%PDF-1.4\n%\xe2\xe3\n\x00"
)

// imageTypes gives the types of the images in the model's last request.
func (s *sandbox) imageTypes() string {
	requests := s.Model.Requests()
	return strings.Join(regexp.MustCompile(`image/\w+`).FindAllString(string(requests[len(requests)-1].Body), -1), " ")
}

func TestInputThatIsAnImageIsSentAsOne(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done)
	s.write("shot.txt", jpegStart)
	s.run(pngStart, "run", "--input", "@shot.txt", "Compare").expect(t, 0)
	wantEqual(t, "the images of run", s.imageTypes(), "image/jpeg image/png")
	s.run(pngStart, "chat", "What is it?").expect(t, 0)
	wantEqual(t, "the images of chat", s.imageTypes(), "image/png")
	s.run(pngStart, "run", "--chain", s.write("same.json", givesInput)).expect(t, 2, "is an image", "chat_completion")
	s.run(pngStart, "run", "--input-type", "lines").expect(t, 2, "is an image")
	s.expectRequests(2)
}

func TestInputThatIsNeitherTextNorAnImageIsRefused(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	for text, want := range map[string]string{"one\ncaf\xe9": "line 2", pdfStart: "NUL", "h\x00i\x00": "byte order mark", "\xff\xfeh\x00\x3d\xd8": "half of a character"} {
		s.run(text, "run", "Read").expect(t, 2, "stdin", want, "UTF-8")
		s.run("", "chat", "--input", "@"+s.write("in", text)).expect(t, 2, want)
	}
	s.run("", "run", "caf\xe9").expect(t, 2, "not UTF-8")
	s.run("caf\xe9\n", "chat").expect(t, 1, "not UTF-8")
	s.run("", "run", "--chain", s.write("v.json", servedEcho), "--var", "n=caf\xe9").expect(t, 2, "not UTF-8")
	s.expectRequests(0)
}

func TestAnAttachmentIsWhatItsBytesAre(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done)
	s.write("photo.png", jpegStart)
	s.write("paper.png", pdfStart)
	s.write("old.txt", "caf\xe9")
	s.write("long.txt", "x"+strings.Repeat("é", 30<<10))
	got := s.run("", "chat", "see @photo.png @paper.png @old.txt @long.txt")
	wantIn(t, got.Stderr, "paper.png was left out", "old.txt was left out")
	wantEqual(t, "the images of chat", s.imageTypes(), "image/jpeg")
	wantIn(t, s.told(1), "old.txt was left out", "é\n[truncated")
	wantNotIn(t, "the prompt", s.told(1), "\uFFFD")

	v := s.openEditor(acptest.OffersNothing).NewThread().Say("see",
		object{"type": "image", "mimeType": "image/png", "data": []byte(jpegStart)},
		object{"type": "image", "mimeType": "image/png", "data": []byte(pdfStart)},
		object{"type": "resource", "resource": object{"uri": "mem:a", "mimeType": "text/plain", "blob": []byte(pngStart)}},
		object{"type": "resource", "resource": object{"uri": "mem:b", "mimeType": "image/gif", "blob": []byte(pdfStart)}},
		object{"type": "resource_link", "uri": "file://" + s.Project + "/photo.png", "name": "photo.png"})
	wantEqual(t, "the images of an editor", s.imageTypes(), "image/jpeg image/png image/jpeg")
	wantIn(t, v.Answer+v.Thought, "is not a PNG", "mem:b was left out")
}
