package files

import (
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestANearMissGetsAHint(t *testing.T) {
	p := newProject(t, "src/parser.go", "Marmalade f(x)\n", "app/[slug]/page.tsx", "x")
	for _, path := range []string{"parser.go", "src/praser.go", "src/parser.py", "lib/Parser.go"} {
		p.fails("read_file", `{"path":"`+path+`"}`, "Did you mean src/parser.go?")
	}
	p.gives("grep", `{"pattern":"quince|Marmalade"}`, `No matches. The pattern was taken as literal text. With "regex": true it has matches.`)
	p.gives("grep", `{"pattern":"f(x)","regex":true}`, `No matches. As literal text, with "regex": false, it has matches.`)
	p.gives("grep", `{"pattern":"marmalade","path":"src/parser.go"}`, `No matches. With "ignore_case": true it has matches.`)
	p.gives("grep", `{"pattern":"Marmalade","glob":".go"}`, "No matches. The glob *.go* finds src/parser.go.")
	p.gives("grep", `{"pattern":"quince|pear"}`, "No matches.")
	p.gives("find_files", `{"pattern":"app/[slug]/*.tsx"}`, `No files found. Brackets in a name need an escape: the glob app/\[slug\]/*.tsx finds app/[slug]/page.tsx.`)
	p.gives("find_files", `{"pattern":"app/\\[slug\\]/*.tsx"}`, "app/[slug]/page.tsx")
	p.gives("find_files", `{"pattern":"app/*.tsx"}`, "No files found. The glob app/**/*.tsx finds app/[slug]/page.tsx.")
	p.asTask().gives("grep", `{"pattern":"marmalade"}`, "")
}

func TestAHintRevealsNothingHidden(t *testing.T) {
	p := newProject(t, "a/secret.txt", "Word", "denied/secret.txt", "Word", "ignored/secret.txt", "Word", ".gitignore", "ignored\n")
	p.env.MayRead = func(path string) bool { return path != p.path("a/secret.txt") }
	p.call.Limits = []tools.Limits{{"_denied_path_substrings": "denied/"}}
	if _, err := p.run("read_file", `{"path":"secret.txt"}`); err == nil || strings.Contains(err.Error(), "Did you mean") {
		t.Errorf("got %v", err)
	}
	p.gives("grep", `{"pattern":"word"}`, "No matches.")
	p.gives("find_files", `{"pattern":"secret"}`, "No files found.")
}

func TestGrepShowsContext(t *testing.T) {
	p := newProject(t, "f", "a\nb\nX\nc\nX\nd\ne\nf\ng\nX\n")
	p.gives("grep", `{"pattern":"X","path":"f","context":1}`, "2- b\n3: X\n4- c\n5: X\n6- d\n9- g\n10: X")
	p.gives("grep", `{"pattern":"b","context":2}`, "f:1- a\nf:2: b\nf:3- X\nf:4- c")
	p.fails("grep", `{"pattern":"b","context":-1}`, "from 0 to 100")
}

func TestAVeryLongLineIsReadInParts(t *testing.T) {
	text := "short\n" + strings.Repeat("é123456", 20_000) + "\nend\n"
	p := newProject(t, "f", text)
	notice := regexp.MustCompile(`\n?\[Truncated inside .* start_byte=(\d+)\.\]$`)
	read := "short\n"
	for args := `{"path":"f","start_line":2}`; args != ""; {
		page := p.ok("read_file", args)
		read, args = read+notice.ReplaceAllString(page, ""), ""
		if next := notice.FindStringSubmatch(page); next != nil {
			args = `{"path":"f","start_byte":` + next[1] + `}`
		}
	}
	if read != text {
		t.Errorf("read %d bytes of %d", len(read), len(text))
	}
	p.ok("read_file", `{"path":"f","end_line":1}`)
	p.fails("write_file", `{"path":"f","content":"x"}`, "only part")
	p.fails("read_file", `{"path":"f","start_byte":999999}`, "past the end")
}
