package files

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestReadTakesEverySpellingOfARange(t *testing.T) {
	p := newProject(t, "a", "1\n2\n3\n4")
	p.gives("read_file", `{"path":"a","force":true}`, "1\n2\n3\n4")
	p.gives("read_file", `{"path":"a","line":"2","limit":2}`, "2\n3\n")
	p.gives("read_file_range", `{"path":"a","start_line":3,"end_line":99}`, "3\n4")
	p.gives("count_stats", `{"path":"a"}`, "Lines: 4, Words: 4, Bytes: 7")
	p.fails("read_file", `{"path":"a","start_line":5}`, "has 4 lines")
	p.fails("read_file", `{"path":"a","start_line":3,"end_line":2}`, "comes before")
	if got := p.ok("stat_file", `{"path":"a"}`); !strings.HasPrefix(got, `{"name":"a","size":7,"modTime":`) {
		t.Error(got)
	}
}

func TestOnlyATaskMaySendUnknownArguments(t *testing.T) {
	p := newProject(t, "a", "x")
	p.fails("read_file", `{"path":"a","offset":1}`, `unknown argument "offset" (the arguments are: path, start_line`)
	p.call.ID = ""
	p.gives("read_file", `{"path":"a","offset":1}`, "x")
}

func TestFilesReadAsPeopleSaveThem(t *testing.T) {
	p := newProject(t, "bom é", bom+"é\r\n", "utf16", "\xff\xfe\xe9\x00\r\x00\n\x00", "empty", "", "binary", "a\x00b")
	p.gives("read_file", `{"path":"bom é"}`, "é\n")
	p.gives("read_file", `{"path":"utf16"}`, "é\n")
	p.gives("read_file", `{"path":"empty"}`, "")
	p.fails("read_file", `{"path":"binary"}`, "binary file")
	p.fails("read_file", `{"path":"."}`, "use list_dir")
	p.fails("read_file", `{"path":"gone"}`, "does not exist")
}

func TestFollowingTheNoticesReadsAWholeFile(t *testing.T) {
	var want, got strings.Builder
	for i := range 300 {
		fmt.Fprintf(&want, "línea %d\n", i)
	}
	p := newProject(t, "a", want.String())
	p.call.MaxBytes = 500
	notice := regexp.MustCompile(`\[Truncated: .* start_line=(\d+)\.\]$`)
	for next := []string{"", "1"}; next != nil; {
		page := p.ok("read_file", `{"path":"a","start_line":`+next[1]+`}`)
		if len(page) > 500 {
			t.Fatalf("a page has %d bytes", len(page))
		}
		next = notice.FindStringSubmatch(page)
		got.WriteString(notice.ReplaceAllString(page, ""))
	}
	if got.String() != want.String() {
		t.Errorf("the pages make %q", got.String())
	}
	p.call.ID = ""
	p.fails("read_file", `{"path":"a"}`, "do not fit")
}

func TestTheTightestLimitBindsAndDefaultsYield(t *testing.T) {
	p := newProject(t, "a", strings.Repeat("x", 2<<20))
	p.call.ID = ""
	p.fails("read_file", `{"path":"a"}`, "limit of 1048576")
	p.call.Limits = []tools.Limits{{"_max_read_bytes": "0"}, {}}
	p.ok("read_file", `{"path":"a"}`)
	p.call.Limits[1]["_max_read_bytes"] = "10"
	p.fails("read_file", `{"path":"a"}`, "limit of 10;")
	p.call.Limits[1]["_max_read_bytes"] = "lots"
	p.fails("read_file", `{"path":"a"}`, "_max_read_bytes must be a whole number")
}

func TestAllowedDirOnlyNarrows(t *testing.T) {
	p := newProject(t, "root/src/a", "a", "root/b", "b", "root/src/dist/c", "c", "other/d", "d")
	p.env.Root, p.env.Dir = p.path("root"), p.path("root")
	p.call.Limits = []tools.Limits{{"_allowed_dir": "src"}, {"_allowed_dir": "..", "_denied_path_substrings": "dist/"}}
	p.gives("read_file", `{"path":"a"}`, "a")
	p.gives("find_files", `{"pattern":"*"}`, "a")
	p.fails("read_file", `{"path":"../b"}`, "leads outside")
	p.fails("list_dir", `{"path":"dist"}`, "_denied_path_substrings")
	p.call.Limits = []tools.Limits{{"_allowed_dir": "../other"}}
	p.fails("read_file", `{"path":"d"}`, "can only narrow")
}
