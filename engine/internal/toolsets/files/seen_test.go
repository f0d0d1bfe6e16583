package files

import (
	"fmt"
	"strings"
	"testing"
)

const overwriteF = `{"path":"f","content":"new\n"}`

func TestRangesAddUpToAWholeRead(t *testing.T) {
	p := newProject(t, "f", "1\n2\n3\n4\n5")
	for _, step := range [][3]int{{4, 99, 1}, {1, 1, 2}, {1, 2, 3}} {
		p.ok("read_file", fmt.Sprintf(`{"path":"f","start_line":%d,"end_line":%d}`, step[0], step[1]))
		p.fails("write_file", overwriteF, fmt.Sprintf("going on with start_line=%d", step[2]))
	}
	p.ok("read_file", `{"path":"f","line":3,"limit":1}`)
	p.ok("write_file", overwriteF)
	p.holds("f", "new\n")
}

func TestRangesOfTwoVersionsDoNotAddUp(t *testing.T) {
	p := newProject(t, "f", "1\n2\n")
	p.ok("read_file", `{"path":"f","end_line":1}`)
	p.put("f", "mine\n2\n")
	p.ok("read_file", `{"path":"f","start_line":2}`)
	p.fails("write_file", overwriteF, "start_line=1")
}

func TestAReadThatWasCutIsNotWhole(t *testing.T) {
	for name, text := range map[string]string{"many lines": strings.Repeat("row\n", 100), "a long line": strings.Repeat("x", 400) + "\nend\n"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "f", text)
			p.call.MaxBytes = 300
			p.ok("read_file", `{"path":"f"}`)
			p.ok("read_file", `{"path":"f","start_line":2}`)
			p.fails("write_file", overwriteF, "only part of f")
			p.holds("f", text)
		})
	}
}

func TestAnEditPassesOnOnlyAWholeRead(t *testing.T) {
	p := newProject(t, "f", "1\n2\n")
	p.ok("read_file", `{"path":"f","end_line":1}`)
	p.ok("edit_file", `{"path":"f","old_string":"1","new_string":"one"}`)
	p.fails("write_file", overwriteF, "only part of f")
	p.ok("read_file", `{"path":"f"}`)
	p.ok("sed", `{"path":"f","pattern":"2","replacement":"two"}`)
	p.ok("read_file", `{"path":"f","end_line":1}`)
	p.preview("write_file", overwriteF)
	p.history = p.history[3:] // the whole read is dropped, and the edit after it is kept
	p.fails("write_file", overwriteF, "only part of f")
	p.holds("f", "one\ntwo\n")
}
