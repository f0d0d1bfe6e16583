package files

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func (p *project) checked(args string) (found map[string]checkedPath) {
	p.Helper()
	tool, call := p.prepare("check_paths", args)
	result, err := tool.Run(p.Context(), p.env, call)
	p.must(err)
	p.must(json.Unmarshal([]byte(result.Text), &found))
	return found
}

func TestCheckPathsAsksThePolicyAndTellsTextFromBinary(t *testing.T) {
	p := newProject(t, "a.txt", "a", "secret", "s", "dir/empty", "", "logo.png", "\x89PNG\r\n\x1a\n\x00\x00",
		"nul.js", "let separator = '\x00';\n", "wide.txt", "\xff\xfea\x00b\x00", "latin.txt", "\xe4\xf6\xfc")
	p.env.MayRead = func(path string) bool { return !strings.Contains(path, "secret") }
	p.must(os.Symlink("secret", p.path("link")))
	p.must(os.Symlink("a.txt", p.path("secret-link")))
	for name, want := range map[string]pathKind{
		"a.txt": textPath, "dir/empty": textPath, "nul.js": textPath, "wide.txt": textPath, "latin.txt": textPath, "logo.png": binaryPath,
		"secret": withheldPath, "link": withheldPath, "secret-link": withheldPath, "gone/secret": withheldPath, "../secret": withheldPath,
		"gone": missingPath, "a.txt/b": missingPath, "dir": otherPath, "../beyond": otherPath,
	} {
		got := p.checked(`{"paths": ["` + name + `"], "digests": true}`)[name]
		if isFile := want == textPath || want == binaryPath; got.Kind != want || (got.Digest != "") != isFile {
			t.Errorf("%s: got %+v, want %s", name, got, want)
		}
	}
}

func TestCheckPathsStartsAtTheRepositorysTop(t *testing.T) {
	p := newProject(t, ".git/HEAD", "", "top.txt", "a", "sub/own.txt", "b")
	top, closed := p.path("top.txt"), p.path("sub/closed")
	p.env.Root, p.env.Dir = p.path("sub"), p.path("sub")
	p.env.MayRead = func(path string) bool { return path != closed }
	for from, want := range map[string][3]pathKind{
		fromFolder:     {missingPath, textPath, withheldPath},
		fromRepository: {textPath, missingPath, missingPath},
		fromEither:     {textPath, textPath, withheldPath},
	} {
		found := p.checked(`{"paths": ["top.txt", "own.txt", "closed"], "digests": true, "from": "` + from + `"}`)
		if got := [3]pathKind{found["top.txt"].Kind, found["own.txt"].Kind, found["closed"].Kind}; got != want {
			t.Errorf("from %s: %v", from, got)
		}
		if outside := found["top.txt"]; outside.Kind == textPath && outside.Path != top {
			t.Errorf("from %s, a file beyond the root gives %+v", from, outside)
		}
	}
}

func TestADigestCoversTheWholeFile(t *testing.T) {
	long := strings.Repeat("a", 20_000)
	found := newProject(t, "a", long, "b", long, "c", long+"!").checked(`{"paths": ["a", "b", "c"], "digests": true}`)
	if found["a"].Digest != found["b"].Digest || found["a"].Digest == found["c"].Digest {
		t.Errorf("got %+v", found)
	}
}
