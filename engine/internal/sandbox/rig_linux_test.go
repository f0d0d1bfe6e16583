package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// asRoot is set for the tests that root runs itself. All others it hands to an ordinary user.
const asRoot = "TestRoot"

func TestMain(m *testing.M) {
	if os.Geteuid() != 0 {
		os.Exit(m.Run())
	}
	// The ordinary user may not enter the folder that go test builds in, but may run its own /proc/self/exe.
	cmd := exec.Command("/proc/self/exe")
	for _, arg := range os.Args[1:] {
		if !strings.HasPrefix(arg, "-test.testlogfile") && !strings.HasPrefix(arg, "-test.gocoverdir") && !strings.HasPrefix(arg, "-test.coverprofile") {
			cmd.Args = append(cmd.Args, arg)
		}
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "TMPDIR=/tmp")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if err := cmd.Run(); err != nil {
		fmt.Println("as an ordinary user:", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// A rig is a user's home folder with a project in it, and Catena's home.
type rig struct {
	testing.TB
	Spec
	root, user string
}

func newRig(t testing.TB) *rig {
	t.Helper()
	if isRoot := os.Geteuid() == 0; isRoot != strings.HasPrefix(t.Name(), asRoot) {
		t.Skip("is for another user")
	}
	if err := Check(); err != nil && os.Getenv("CATENA_TEST_SANDBOX") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	root, err := os.MkdirTemp("/tmp", "sandbox-")
	r := &rig{TB: t, root: root, user: root + "/user"}
	r.must(err)
	t.Cleanup(func() { r.must(RemoveTemp(root)) })
	r.Spec = Spec{Project: r.user + "/project", Home: r.user + "/.catena", Temp: root + "/temp"}
	r.must(os.MkdirAll(r.Project, 0o755))
	t.Setenv("HOME", r.user)
	for _, name := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GOFLAGS", "GOPATH", "GOMODCACHE", "GOCACHE", "HTTPS_PROXY", "https_proxy"} {
		t.Setenv(name, "")
		r.must(os.Unsetenv(name))
	}
	r.write("../.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n[protocol \"file\"]\nallow = always\n")
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	r.Helper()
	path := from(r.Project, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(text), 0o644))
}

func (r *rig) shell(script string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), "bash", "-ec", script)
	cmd.Dir, cmd.WaitDelay = r.Project, time.Second
	return cmd
}

func (r *rig) confined(script string) (*exec.Cmd, *Run) {
	r.Helper()
	cmd := r.shell(script)
	run, err := Confine(r.Spec, cmd)
	r.must(err)
	return cmd, run
}

func (r *rig) succeed(cmd *exec.Cmd) string {
	r.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", cmd.Args[len(cmd.Args)-1], err, output)
	}
	return strings.TrimSpace(string(output))
}

// outside runs a script unconfined, and inside confined. Both must succeed.
func (r *rig) outside(script string) string { r.Helper(); return r.succeed(r.shell(script)) }

func (r *rig) inside(script string) string {
	r.Helper()
	cmd, _ := r.confined(script)
	return r.succeed(cmd)
}

func (r *rig) prints(script, want string) {
	r.Helper()
	if got := r.inside(script); got != want {
		r.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

// refused runs scripts that must each start and then fail, with an explanation that has the given words.
func (r *rig) refused(told string, scripts ...string) {
	r.Helper()
	for _, script := range scripts {
		cmd, run := r.confined(script)
		output, err := cmd.CombinedOutput()
		if explained := run.Explain(string(output)); err == nil || strings.Contains(string(output), "did not run") || !strings.Contains(explained, told) {
			r.Errorf("%s: %v\n%s\nexplained as %q, want a failure and %q", script, err, output, explained, told)
		}
	}
}

func (r *rig) newRepository() {
	r.outside("git init -q -b main; echo one >a.txt; git add -A; git commit -qm first")
}
