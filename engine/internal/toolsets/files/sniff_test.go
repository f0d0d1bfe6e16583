package files

import (
	"strings"
	"testing"
)

func TestGrepSearchesTextWithANULAndSkipsOnlyBinaries(t *testing.T) {
	archive := "a" + strings.Repeat("\x00", 256) + "ustar\x00\nword\n"
	p := newProject(t, "a.js", "sep = '\x00'\nword\n", "b.bin", "\x00\x01\x02\nword\n", "c.tar", archive).asTask()
	p.gives("grep", `{"pattern": "word"}`, "a.js:2: word")
}

func TestGrepDoesNotPassOverWideTextInSilence(t *testing.T) {
	for _, raw := range []string{"w\x00o\x00r\x00d\x00", "\x00w\x00o\x00r\x00d", "\xff\xfe\x00\x00w\x00\x00\x00o\x00\x00\x00"} {
		p := newProject(t, "wide.txt", raw)
		if got := p.ok("grep", `{"pattern": "wo"}`); !strings.Contains(got, "[Truncated: cannot read wide.txt") {
			t.Errorf("for %q a model got %q", raw, got)
		}
		p.asTask().fails("grep", `{"pattern": "wo"}`, "save it as UTF-8")
	}
}

func TestATaskGetsNoMatchWithReplacedBytes(t *testing.T) {
	p := newProject(t, "latin1", "plain\ncaf\xe9\n").asTask()
	p.gives("grep", `{"pattern": "plain"}`, "latin1:1: plain")
	p.fails("grep", `{"pattern": "caf"}`, "not UTF-8")
	p.fails("grep", `{"pattern": "caf", "path": "latin1"}`, "not UTF-8")
}
