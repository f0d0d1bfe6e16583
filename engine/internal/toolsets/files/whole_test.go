package files

import (
	"os"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func (p *project) asTask() *project {
	p.call.ID = ""
	return p
}

func TestATaskGetsEveryMatchAndEveryLineWhole(t *testing.T) {
	long := strings.Repeat("é", 5000) + "ERROR"
	p := newProject(t, "log", strings.Repeat("ERROR\n", 6000), "long", long).asTask()
	if got := strings.Split(p.ok("grep", `{"pattern":"ERROR"}`), "\n"); len(got) != 6001 || got[5999] != "log:6000: ERROR" {
		t.Errorf("%d lines, ending with %.40q", len(got), got[len(got)-1])
	}
	p.gives("grep", `{"pattern":"ERROR","path":"long"}`, "1: "+long)
	p.gives("grep", `{"pattern":"none"}`, "")
	p.gives("grep", `{"pattern":"none","path":"log"}`, "")
}

func TestATaskFailsAtEachLimit(t *testing.T) {
	p := newProject(t, "a", "x", "b", "x", "c/d/e", "x").asTask()
	for _, c := range []struct{ key, tool, args, want string }{
		{"_max_grep_matches", "grep", `{"pattern":"x"}`, "2 results (_max_grep_matches)"},
		{"_max_output_bytes", "grep", `{"pattern":"x"}`, "2 bytes (_max_output_bytes)"},
		{"_max_find_results", "find_files", `{"pattern":"*"}`, "2 results (_max_find_results)"},
		{"_max_find_results", "find_files", `{"pattern":"*","details":true}`, "2 results (_max_find_results)"},
		{"_max_output_bytes", "find_files", `{"pattern":"*","details":true}`, "2 bytes (_max_output_bytes)"},
		{"_max_list_scan", "list_dir", `{}`, "2 entries (_max_list_scan)"},
		{"_max_list_depth", "list_dir", `{"recursive":true}`, "deeper than 2 levels"},
		{"_max_list_depth", "list_dir", `{"recursive":true,"max_depth":9}`, "deeper than 2 levels"},
	} {
		p.call.Limits = []tools.Limits{{c.key: "2"}}
		p.fails(c.tool, c.args, c.want)
	}
	p.call.Limits = []tools.Limits{{"_max_list_depth": "3", "_max_find_depth": "1", "_max_grep_matches": "3"}}
	p.gives("list_dir", `{"recursive":true}`, "a\nb\nc/\nc/d/\nc/d/e")
	p.gives("list_dir", `{"recursive":true,"max_depth":2}`, "a\nb\nc/\nc/d/")
	p.gives("find_files", `{"pattern":"*"}`, "a\nb")
	p.gives("grep", `{"pattern":"x"}`, "a:1: x\nb:1: x\nc/d/e:1: x")
}

func TestARecursiveListingIsWholeOrSaysSo(t *testing.T) {
	deep := strings.Repeat("d/", 20) + "App.java"
	p := newProject(t, deep, "", "flat/a/b", "")
	p.gives("list_dir", `{"path":"d","recursive":true}`, "d/\nd/d/\nd/d/d/\n[Truncated: what lies deeper than 3 levels is left out.]")
	p.gives("list_dir", `{"path":"flat","recursive":true}`, "a/\na/b")
	if got := p.asTask().ok("list_dir", `{"recursive":true}`); !strings.Contains(got, "\n"+deep+"\n") {
		t.Error(got)
	}
}

func TestGrepSearchesEveryFileThatIsText(t *testing.T) {
	p := newProject(t, "binary", "\x00\x01\né", "big-endian", "\xfe\xff\x00\xe9", "little-endian", "\xff\xfe\r\x00\n\x00\xe9\x00",
		"torn.log", strings.Repeat("-", sniffBytes)+"\n\x00\x00\né")
	p.asTask().gives("grep", `{"pattern":"^é$","regex":true}`, "big-endian:1: é\nlittle-endian:2: é\ntorn.log:3: é")
}

func TestALineTooLongToSearchIsAGap(t *testing.T) {
	p := newProject(t, "a", "x\n"+strings.Repeat("-", maxLineBytes+1))
	const gap = "cannot read a: a line is longer than the 16 MiB that can be searched as one"
	p.gives("grep", `{"pattern":"x"}`, "a:1: x\n[Truncated: "+gap+".]")
	p.asTask().fails("grep", `{"pattern":"x"}`, gap)
	p.fails("grep", `{"pattern":"x","path":"a"}`, gap)
}

func TestWhatCannotBeReadIsAGap(t *testing.T) {
	p := newProject(t, "closed/a", "x", "locked", "x", "open", "x")
	for _, name := range []string{"closed", "locked"} {
		p.must(os.Chmod(p.path(name), 0))
		t.Cleanup(func() { p.must(os.Chmod(p.path(name), 0o700)) })
	}
	if _, err := os.ReadFile(p.path("locked")); err == nil {
		t.Skip("this user can read any file")
	}
	p.gives("grep", `{"pattern":"x"}`, "open:1: x\n[Truncated: cannot read locked: permission denied (and 1 more left out).]")
	p.gives("find_files", `{"pattern":"o*","details":true}`, `{"files":[{"path":"open","size":1}],"total":1,"truncated":true}`)
	p.asTask().fails("grep", `{"pattern":"x"}`, "cannot read locked")
	p.fails("find_files", `{"pattern":"*"}`, "cannot read closed")
	p.fails("list_dir", `{"recursive":true}`, "cannot read closed")
	p.gives("list_dir", `{}`, "closed/\nlocked\nopen")
	p.env.MayRead = func(path string) bool { return path == p.path("open") }
	p.gives("grep", `{"pattern":"x"}`, "open:1: x")
}

func TestATaskIsNotGivenTextThatLostCharacters(t *testing.T) {
	p := newProject(t, "latin1", "plain\ncaf\xe9\n").asTask()
	p.fails("read_file", `{"path":"latin1"}`, "characters would be lost")
	p.gives("read_file", `{"path":"latin1","end_line":1}`, "plain\n")
}

func TestATasksSearchMissesNoLetterOfAnotherEncoding(t *testing.T) {
	p := newProject(t, "latin-1", "caf\xe9\ntea\n").asTask()
	p.fails("grep", `{"pattern":"café"}`, "not UTF-8")
	p.gives("grep", `{"pattern":"tea"}`, "latin-1:2: tea")
}
