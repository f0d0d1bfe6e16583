package files

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

// An editor behaves as Zed does: it keeps what it has opened, hides a byte order
// mark and CRLF, reads a missing file as empty, and tidies as it saves.
type editor struct {
	buffers map[string]string
	writes  []string
	saves   bool
}

func (p *project) openEditor() *editor {
	e := &editor{buffers: map[string]string{}, saves: true}
	p.env.Workspace = tools.Workspace{Reader: e, Writer: e}
	return e
}

func (e *editor) ReadFile(_ context.Context, path string) (string, error) {
	if _, open := e.buffers[path]; !open {
		data, _ := os.ReadFile(path)
		e.buffers[path] = toLF(strings.TrimPrefix(string(data), bom))
	}
	return e.buffers[path], nil
}

func (e *editor) WriteFile(_ context.Context, path, text string) error {
	e.writes = append(e.writes, text)
	e.buffers[path] = strings.TrimRight(text, " \n") + "\n"
	if !e.saves {
		return nil
	}
	return os.WriteFile(path, []byte(e.buffers[path]), 0o644)
}

func TestEditsGoThroughTheEditorAlone(t *testing.T) {
	p := newProject(t, "f", "saved\n")
	e := p.openEditor()
	e.saves, e.buffers[p.path("f")] = false, "unsaved\n"
	p.gives("read_file", `{"path":"f"}`, "unsaved\n")
	p.ok("edit_file", `{"path":"f","old_string":"unsaved\n","new_string":"untidy  "}`)
	p.ok("edit_file", `{"path":"f","old_string":"untidy\n","new_string":"done\n"}`)
	p.fails("read_file", `{"path":"new"}`, "does not exist")
	p.ok("write_file", `{"path":"new","content":"made\n"}`)
	if got := strings.Join(e.writes, "|"); got != "untidy  |done\n|made\n" {
		t.Errorf("the editor wrote %q", got)
	}
	p.holds("f", "saved\n")
	tool, call := p.prepare("write_file", `{"path":"./f","content":""}`)
	if action, err := tool.Describe(p.env, call); err != nil || action.Title != "acp_fs.write_file: f" || action.Path != p.path("f") {
		t.Errorf("got %+v, %v", action, err)
	}
}

func TestTextFromBeforeACommandIsNeverWrittenBack(t *testing.T) {
	p := newProject(t, "f", bom+"old\r\nkeep\r\n")
	e := p.openEditor()
	p.gives("read_file", `{"path":"f"}`, "old\nkeep\n")
	p.put("f", bom+"new\r\nkeep\r\n")
	const edit = `{"path":"f","old_string":"keep","new_string":"kept"}`
	p.fails("edit_file", edit, "read it again")
	p.gives("read_file", `{"path":"f"}`, "new\nkeep\n")
	p.ok("edit_file", edit)
	if got := strings.Join(e.writes, "|"); got != "new\nkept\n" {
		t.Errorf("the editor wrote %q", got)
	}
	p.must(os.Remove(p.path("f")))
	p.fails("read_file", `{"path":"f"}`, "does not exist")
}

func TestUnsavedTextOverAChangedDiskIsLeftToTheUser(t *testing.T) {
	p := newProject(t, "f", "saved\n")
	p.openEditor().buffers[p.path("f")] = "unsaved\n"
	p.ok("read_file", `{"path":"f"}`)
	p.put("f", "by a command\n")
	p.fails("write_file", `{"path":"f","content":"x"}`, "save or reload")
	p.put("f", "unsaved\n")
	p.ok("write_file", `{"path":"f","content":"x"}`)
}
