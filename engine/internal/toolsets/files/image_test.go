package files

import (
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

const pngStart = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"

func TestAnImageIsKnownByItsBytes(t *testing.T) {
	p := newProject(t, "shot.txt", pngStart, "fake.png", "words", "formats.md", "GIF89a has frames.")
	for name, images := range map[string]int{"shot.txt": 1, "fake.png": 0, "formats.md": 0} {
		tool, call := p.prepare("read_file", `{"path":"`+name+`"}`)
		result, err := tool.Run(p.Context(), p.env, call)
		if err != nil || len(result.Images) != images {
			t.Fatalf("%s gave %d images: %v", name, len(result.Images), err)
		}
		if images == 1 && (result.Images[0].MIMEType != "image/png" || string(result.Images[0].Data) != pngStart) {
			t.Errorf("%s gave %+v", name, result.Images[0])
		}
	}
}

func TestAnImageIsRefusedToATaskAndPastTheLimit(t *testing.T) {
	p := newProject(t, "shot.png", pngStart, "huge.png", pngStart)
	p.must(os.Truncate(p.path("huge.png"), llm.MaxImageBytes+1))
	if _, err := p.run("read_file", `{"path":"huge.png"}`); err == nil || !strings.Contains(err.Error(), "more than 20 MiB") {
		t.Errorf("a huge image: %v", err)
	}
	p.call.ID = ""
	if _, err := p.run("read_file", `{"path":"shot.png"}`); err == nil || !strings.Contains(err.Error(), "binary file") {
		t.Errorf("a task's read: %v", err)
	}
}
