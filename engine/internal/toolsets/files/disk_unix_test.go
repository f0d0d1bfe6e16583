//go:build unix

package files

import (
	"os"
	"syscall"
	"testing"
)

func TestLinksCannotLeadOutOfTheRoot(t *testing.T) {
	outside, p := newProject(t, "secret", "KEY"), newProject(t)
	for name, target := range map[string]string{
		"out": outside.env.Root, "file": outside.path("secret"), "dangling": outside.path("no/file"), "hop": "dangling", "loop": "loop",
	} {
		p.must(os.Symlink(target, p.path(name)))
	}
	p.call.ID = ""
	for _, path := range []string{"out/new/deep", "file", "dangling", "hop", outside.path("secret"), "../x", p.env.Root + "2/x"} {
		p.fails("write_file", `{"path":"`+path+`","content":""}`, "leads outside")
		p.fails("read_file", `{"path":"`+path+`"}`, "leads outside")
	}
	p.fails("read_file", `{"path":"loop"}`, "too many links")
	p.gives("grep", `{"pattern":"KEY"}`, "")
	outside.gives("list_dir", `{}`, "secret")
}

func TestAWriteKeepsLinksAndModes(t *testing.T) {
	p := newProject(t, "script", "a", "locked", "a")
	p.must(os.Chmod(p.path("script"), 0o771))
	p.must(os.Chmod(p.path("locked"), 0o444))
	p.must(os.Symlink("script", p.path("link")))
	p.ok("read_file", `{"path":"script"}`)
	p.ok("write_file", `{"path":"link","content":"b"}`)
	p.holds("script", "b")
	if info, _ := os.Stat(p.path("script")); info.Mode() != 0o771 {
		t.Errorf("the mode is %v", info.Mode())
	}
	p.ok("read_file", `{"path":"locked"}`)
	p.fails("write_file", `{"path":"locked","content":"b"}`, "read-only")
	p.gives("list_dir", `{}`, "link\nlocked\nscript")
}

func TestAPipeBlocksNothing(t *testing.T) {
	p := newProject(t, "a\nb", "x")
	p.must(syscall.Mkfifo(p.path(".gitignore"), 0o600))
	p.gives("grep", `{"pattern":"x"}`, `"a\nb":1: x`)
	p.fails("read_file", `{"path":".gitignore"}`, "not a regular file")
	p.fails("grep", `{"pattern":"x","path":".gitignore"}`, "not a regular file")
	p.fails("write_file", `{"path":".gitignore","content":""}`, "not a regular file")
}
