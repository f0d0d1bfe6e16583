package files

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestGrepNamesLinesAndFiles(t *testing.T) {
	p := newProject(t, "a.go", bom+"x.y\r\nxzy\r\n", "sub/b.txt", "\nX.Y x.y", "bin", "x.y\x00\x01", ".git/c", "x.y")
	p.gives("grep", `{"pattern":"x.y"}`, "a.go:1: x.y\nsub/b.txt:2: X.Y x.y")
	p.gives("grep", `{"pattern":"^x.y$","regex":true}`, "a.go:1: x.y\na.go:2: xzy")
	p.gives("grep", `{"pattern":"x","path":"a.go","start_line":2}`, "2: xzy")
	p.gives("grep", `{"pattern":"x","path":"sub"}`, "sub/b.txt:2: X.Y x.y")
	p.gives("grep", `{"pattern":"X.Y","glob":"*.go","ignore_case":true}`, "a.go:1: x.y")
	p.gives("grep", `{"pattern":"none"}`, "No matches.")
	p.fails("grep", `{"pattern":"(","regex":true}`, "missing closing )")
	p.fails("grep", `{"pattern":"x","path":"gone"}`, "does not exist")
}

func TestGrepShowsTheMatchInALongLine(t *testing.T) {
	long := strings.Repeat("é", 3*chunkBytes)
	got := newProject(t, "a", "\n"+long+"needle"+long+"\nneedle").ok("grep", `{"pattern":"needle"}`)
	if !regexp.MustCompile(`^a:2: …é+needleé+…\na:3: needle$`).MatchString(got) || len(got) > 500 {
		t.Error(got)
	}
}

func TestScanningAgreesWithMatchingEachLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(n int, from ...string) (text string) {
		for range 1 + random.IntN(n) {
			text += from[random.IntN(len(from))]
		}
		return text
	}
	for range 3000 {
		expression := pick(4, "a", "ab", "K", "é", "(a|bk)", "(?i)", "b*", "^", "$", ".", `\b`, "(ab)+", "|", "[Aa]", `\n`, `\B`, `\w{2,3}`, `[^a]`, `\pL`, `(\s|$)`, "(?s:.)", "(a*)+?")
		text := pick(60, "a", "b", "A", "k", "K", "é", "É", " ", "\xff", "\n", "\n", "\r\n", pick(1, "\u212A", "c", "c", "c"))
		p, err := compilePattern(expression, true, false)
		if err != nil {
			t.Fatal(err)
		}
		var want []hit
		for i, line := range slices.Collect(strings.Lines(toLF(text))) {
			if line = strings.TrimSuffix(line, "\n"); p.MatchString(line) {
				want = append(want, hit{line: i + 1, text: strings.ToValidUTF8(line, "\uFFFD")})
			}
		}
		s := scanner{pattern: p, maxHits: 99, maxBytes: 999, buffer: make([]byte, 1+random.IntN(30))}
		if got, err := s.scan(t.Context(), strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, %v; want %v", expression, text, got, err, want)
		}
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	p := newProject(t,
		".gitignore", bom+"# note\r\n*.log\r\n!keep.log\n/top\nbuild/\nd/\n!d/k\n[!a]x\nall/**\n!all/k\n**/gen/*.go\n{a,b}\n\\#hash\nspace  \na/**/z\n",
		"sub/.gitignore", "!sub.log\n/only\n")
	for _, name := range strings.Fields("a.log keep.log top sub/top build/f sub/build d/k ax bx all/f all/k gen/a.go x/gen/a.go x/gen/y/a.go " +
		"{a,b} b #hash space a/z a/b/c/z sub/sub.log sub/b.log sub/only sub/x/only only") {
		p.put(name, "x")
	}
	const want = ".gitignore all/k ax b keep.log only sub/.gitignore sub/build sub/sub.log sub/top sub/x/only x/gen/y/a.go"
	p.gives("find_files", `{"pattern":"*"}`, strings.ReplaceAll(want, " ", "\n"))
	p.gives("find_files", `{"pattern":"*.log","path":"sub"}`, "sub/sub.log")
	p.gives("grep", `{"pattern":"x","path":"build"}`, "build/f:1: x")
	if exec.Command("git", "init", "-q", p.env.Root).Run() != nil {
		t.Skip("no git to compare with")
	}
	listed, err := exec.Command("git", "-C", p.env.Root, "ls-files", "-o", "--exclude-per-directory=.gitignore").Output()
	if got := strings.Join(strings.Fields(string(listed)), " "); err != nil || got != want {
		t.Errorf("git lists %s, %v", got, err)
	}
	p.env.Root, p.env.Dir = p.path("sub"), p.path("sub")
	p.gives("find_files", `{"pattern":"*.log"}`, "sub.log")
}

func TestSearchRevealsOnlyWhatMayBeRead(t *testing.T) {
	p := newProject(t, ".env", "KEY=1", "a", "KEY")
	p.env.MayRead = func(path string) bool { return path != p.path(".env") }
	p.gives("grep", `{"pattern":"KEY"}`, "a:1: KEY")
	p.fails("grep", `{"pattern":"KEY","path":".env"}`, "policy")
	p.gives("list_dir", `{}`, "a")
	p.gives("find_files", `{"pattern":"*","details":true}`, `{"files":[{"path":"a","size":3}],"total":1,"truncated":false}`)
}

func TestListingsObeyTheirLimits(t *testing.T) {
	p := newProject(t, ".gitignore", "c.md", "a/b/c/d.go", "", "a/e.go", "", "c.md", "", "vendor/v.go", "")
	p.gives("list_dir", `{}`, ".gitignore\na/\nvendor/")
	p.gives("list_dir", `{"path":"a","recursive":true,"max_depth":2}`, "b/\nb/c/\ne.go")
	p.gives("find_files", `{"pattern":"./a/**/*.{go,md}"}`, "a/b/c/d.go\na/e.go")
	p.fails("find_files", `{"pattern":"[a"}`, "not a valid glob")
	p.call.Limits = []tools.Limits{{
		"_max_list_depth": "2", "_max_find_depth": "2", "_skip_dir_names": "vendor", "_list_extensions": ".md", "_use_gitignore": "false",
	}}
	p.gives("list_dir", `{"recursive":true}`, "a/\na/b/\nc.md\n[Truncated: what lies deeper than 2 levels is left out.]")
	p.gives("find_files", `{"pattern":"*.go"}`, "a/e.go\n[Truncated: what lies deeper than 2 levels is left out.]")
	p.call.Limits = []tools.Limits{{"_max_list_scan": "1"}}
	p.gives("list_dir", `{}`, ".gitignore\n[Truncated after 1 results. List a subfolder, or use find_files.]")
}

func TestLongResultsAreCutInOrderAndSaySo(t *testing.T) {
	p := newProject(t)
	var want []string
	for i := range 400 {
		p.put(fmt.Sprintf("%03d", i), "x")
		want = append(want, fmt.Sprintf("%03d:1: x", i))
	}
	p.call.Limits = []tools.Limits{{"_max_grep_matches": "400"}}
	p.gives("grep", `{"pattern":"x"}`, strings.Join(want, "\n"))
	p.call.Limits = []tools.Limits{{"_max_grep_matches": "70"}}
	p.gives("grep", `{"pattern":"x"}`, strings.Join(want[:70], "\n")+"\n[Truncated after 70 results. Narrow the pattern, path or glob to see the rest.]")
	p.call.MaxBytes = 300
	if got := p.ok("find_files", `{"pattern":"*"}`); len(got) > 300 || !strings.Contains(got, "[Truncated") {
		t.Error(got)
	}
	var found foundFiles
	got := p.ok("find_files", `{"pattern":"*","details":true}`)
	if json.Unmarshal([]byte(got), &found) != nil || len(got) > 300 || !found.Truncated || found.Total != 400 || len(found.Files) == 0 {
		t.Error(got)
	}
}

// BenchmarkGrep searches the Go standard library.
func BenchmarkGrep(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Skip(err)
	}
	root := strings.TrimSpace(string(goroot)) + string(os.PathSeparator) + "src"
	for _, pattern := range []string{`ErrWaitDelay`, `(?i)errwaitdelay`, `\b(FIXME|XXX)\b`, `func \w+Deadline\(`, `[A-Z]{40}`} {
		b.Run(pattern, func(b *testing.B) {
			p := &project{TB: b, env: &tools.Env{Root: root, Dir: root}}
			for b.Loop() {
				p.ok("grep", fmt.Sprintf(`{"pattern":%q,"regex":true}`, pattern))
			}
		})
	}
}
