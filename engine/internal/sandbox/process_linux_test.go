package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/sandbox/launcher"
)

func TestEndsAsUnconfined(t *testing.T) {
	r := newRig(t)
	for _, script := range []string{"tr a b", "echo out; echo err >&2; exit 7", "kill -TERM $$", "kill -KILL $$", "kill -USR1 $$", "yes | head -1; echo ${PIPESTATUS[0]}"} {
		end := func(cmd *exec.Cmd) string {
			var stderr strings.Builder
			cmd.Stdin, cmd.Stderr = strings.NewReader("aaa"), &stderr
			stdout, err := cmd.Output()
			return fmt.Sprintf("%q %q %v", stdout, stderr.String(), err)
		}
		cmd, run := r.confined(script)
		if got, want := end(cmd), end(r.shell(script)); got != want || run.Explain(got) != "" {
			t.Errorf("%s gave %s, explained as %q; want %s", script, got, run.Explain(got), want)
		}
	}
}

// started starts a script, and waits for its first line. The rest ends when all its processes have.
func (r *rig) started(script string) (cmd *exec.Cmd, rest func() string) {
	cmd, _ = r.confined(script)
	output, input, err := os.Pipe()
	r.must(err)
	r.Cleanup(func() { _ = output.Close() })
	cmd.Stdout, cmd.SysProcAttr = input, &syscall.SysProcAttr{Setsid: true}
	r.must(cmd.Start())
	r.must(input.Close())
	r.must(output.SetReadDeadline(time.Now().Add(30 * time.Second)))
	lines := bufio.NewReader(output)
	_, err = lines.ReadString('\n')
	r.must(err)
	return cmd, func() string {
		text, err := io.ReadAll(lines)
		r.must(err)
		_ = cmd.Wait()
		return string(text)
	}
}

func TestSignals(t *testing.T) {
	r := newRig(t)
	for name, whom := range map[string]int{"the process": 1, "its group": -1} {
		cmd, rest := r.started(`exec python3 -uc '
import signal, time
signal.signal(signal.SIGTERM, lambda *_: print("caught"))
print(); time.sleep(0.5); exit(3)'`)
		r.must(syscall.Kill(whom*cmd.Process.Pid, syscall.SIGTERM))
		if got := rest(); got != "caught\n" || cmd.ProcessState.ExitCode() != 3 {
			t.Errorf("after a signal to %s: %q, %v", name, got, cmd.ProcessState)
		}
		cmd, rest = r.started("setsid sleep 100 & echo; sleep 100")
		r.must(syscall.Kill(whom*cmd.Process.Pid, syscall.SIGKILL))
		rest()
	}
	r.refused("", "kill -0 "+strconv.Itoa(os.Getpid()))
}

// A background job counts as running for as long as its group has a process.
func TestTheGroupEndsWithTheCommand(t *testing.T) {
	r := newRig(t)
	cmd, rest := r.started("echo")
	rest()
	if err := syscall.Kill(-cmd.Process.Pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("a signal to its group gave %v, want that there is none", err)
	}
}

func TestBackgroundProcessGoesOn(t *testing.T) {
	r := newRig(t)
	cmd, rest := r.started("(until test -e go; do sleep 0.02; done; echo late >file; cat file) & echo")
	r.must(cmd.Wait())
	r.write("go", "")
	if got := rest(); got != "late\n" {
		t.Errorf("it printed %q", got)
	}
}

func TestInAnEditorsTerminal(t *testing.T) {
	r := newRig(t)
	editor, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	r.must(err)
	defer editor.Close()
	r.must(unix.IoctlSetPointerInt(int(editor.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(editor.Fd()), unix.TIOCGPTN)
	r.must(err)
	terminal, err := os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	r.must(err)
	const script = `test -t 1 && echo "terminal $GIVEN$EDITORS_OWN" >/dev/stdout
python3 -c 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")' 2>&1 | tail -1`
	run, err := Wrap(r.Spec, []string{"sh", "-c", script}, []string{"PATH=" + os.Getenv("PATH"), "GIVEN=yes"})
	r.must(err)
	start := func() error {
		cmd := exec.Command(run.Argv[0], run.Argv[1:]...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout = r.Project, []string{"EDITORS_OWN=leak"}, terminal, terminal
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
		return cmd.Run()
	}
	r.must(start())
	if err := start(); err == nil || err.Error() != "exit status "+strconv.Itoa(launcher.Failed) {
		t.Errorf("a second start gave %v", err)
	}
	r.must(terminal.Close())
	if shown, _ := io.ReadAll(editor); string(shown) != "terminal yes\r\nPermissionError: [Errno 1] Operation not permitted\r\n" {
		t.Errorf("the terminal shows %q", shown)
	}
}

func TestBadSpecRunsNothing(t *testing.T) {
	r := newRig(t)
	for want, spoil := range map[string]func(*Spec){
		"no such file":      func(s *Spec) { s.Project += "/missing" },
		"whole file system": func(s *Spec) { s.Project = "/" },
		"is not a glob":     func(s *Spec) { s.Hidden = []string{"[a"} },
		"is not a host":     func(s *Spec) { s.Hosts = []string{"https://example.com/"} },
		"needs a port":      func(s *Spec) { s.Hosts = []string{"localhost"} },
	} {
		spec, cmd := r.Spec, r.shell("true")
		spoil(&spec)
		if _, err := Confine(spec, cmd); err == nil || !strings.Contains(err.Error(), want) || cmd.Run() == nil {
			t.Errorf("got %v, want %q and no start", err, want)
		}
	}
}

func TestAPlanThatFailsLateRunsNothing(t *testing.T) {
	r := newRig(t)
	r.newRepository()
	for l, err := newLayout(r.Spec); !l.wasSearched(); r.inside("true") {
		r.must(err)
	}
	r.write(".git/config", "[broken")
	cmd, _ := r.confined("touch ran")
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != launcher.Failed || !strings.Contains(string(output), "did not run: `git config --list` fails") {
		t.Errorf("it gave %v and printed %q", cmd.ProcessState, output)
	}
	r.outside("test ! -e ran")
}

func TestRemedy(t *testing.T) {
	for setting, want := range map[string]string{
		"user.max_user_namespaces=0":                     "sysctl user.max_user_namespaces",
		"kernel.unprivileged_userns_clone=0":             "sysctl kernel.unprivileged_userns_clone=1",
		"kernel.apparmor_restrict_unprivileged_userns=1": "apparmor_parser",
		"": "container",
	} {
		got := remedy(launcher.NoNamespaces+": operation not permitted", func(name string) string { return strings.TrimPrefix(setting, name+"=") })
		if !strings.Contains(got, want) {
			t.Errorf("with %s: %q, want %q", setting, got, want)
		}
	}
}

func TestProjectsPassTheirTests(t *testing.T) {
	for command, files := range map[string]map[string]string{
		"go test": {
			"go.mod":                              "module demo\n\ngo 1.22\n\nrequire answer.test v1.0.0\n",
			"../proxy/answer.test/@v/v1.0.0.mod":  "module answer.test\n",
			"../proxy/answer.test/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
			"../proxy/answer.test@v1.0.0/a.go":    "package answer\n\nconst Name = \"/x\"\n",
			"install.sh": `(cd ../proxy; python3 -c 'import zipfile; zipfile.ZipFile("answer.test/@v/v1.0.0.zip", "w").write("answer.test@v1.0.0/a.go")')
GOPROXY=file://$HOME/proxy GOSUMDB=off go mod download answer.test`,
			"demo_test.go": `package demo
import ("os"; "testing"; "answer.test")
func TestWrite(t *testing.T) { if err := os.WriteFile(t.TempDir()+answer.Name, nil, 0o600); err != nil { t.Fatal(err) } }`,
		},
		"npm test": {
			"package.json":                 `{"name": "demo", "scripts": {"test": "node --test"}}`,
			"node_modules/answer/index.js": "module.exports = '42'",
			"demo.test.js": `require('node:test')('serves', async () => {
  const server = require('http').createServer((_, reply) => reply.end(require('answer'))).listen(0)
  const reply = await fetch('http://127.0.0.1:' + server.address().port)
  require('assert').equal(await reply.text(), '42'); server.close(); server.closeAllConnections() })`,
		},
		"pytest": {
			"test_demo.py": `import multiprocessing
def test_pool(tmp_path):
    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
        (tmp_path / "x").write_text(str(manager.list(pool.map(abs, [-1]))))
    assert (tmp_path / "x").read_text() == "[1]"`,
		},
	} {
		t.Run(command, func(t *testing.T) {
			r := newRig(t)
			if _, err := exec.LookPath(strings.Fields(command)[0]); err != nil && os.Getenv("CATENA_TEST_SANDBOX") == "" {
				t.Skip(err)
			}
			for name, text := range files {
				r.write(name, text)
			}
			if files["install.sh"] != "" {
				r.outside("sh -e install.sh")
			}
			if got := r.inside(command); !strings.Contains(got, "PASS") && !strings.Contains(got, "pass 1") && !strings.Contains(got, "1 passed") {
				t.Errorf("it printed:\n%s", got)
			}
		})
	}
}
