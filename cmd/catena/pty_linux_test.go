package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// A terminal is a pseudo-terminal of 80 columns with the program running on it.
type terminal struct {
	t    *testing.T
	cmd  *exec.Cmd
	keys *os.File
	// output brings what the program writes. seen holds it so far; expect has passed over the first matched bytes.
	output  chan string
	seen    string
	matched int
}

// onTerminal starts cmd with a terminal for stderr, and for stdin and stdout unless they are set.
func onTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	t.Helper()
	keys, device := openTerminal(t)
	defer device.Close()
	startOn(t, cmd, device)
	term := &terminal{t: t, cmd: cmd, keys: keys, output: make(chan string, 4096)}
	go term.read()
	return term
}

func startOn(t *testing.T, cmd *exec.Cmd, device *os.File) {
	t.Helper()
	if cmd.Stdin == nil {
		cmd.Stdin = device
	}
	if cmd.Stdout == nil {
		cmd.Stdout = device
	}
	cmd.Stderr = device
	cmd.Env = append([]string{"TERM=xterm"}, cmd.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
}

func openTerminal(t *testing.T) (keys, device *os.File) {
	t.Helper()
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("no pseudo-terminals here: %v", err)
	}
	t.Cleanup(func() { keys.Close() })
	fd := int(keys.Fd())
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		err = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80})
	}
	if err == nil {
		device, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return keys, device
}

func (term *terminal) read() {
	defer close(term.output)
	buffer := make([]byte, 1<<16)
	for {
		n, err := term.keys.Read(buffer)
		if err != nil {
			return
		}
		term.output <- string(buffer[:n])
	}
}

// expect waits for text to appear after what the last call found.
func (term *terminal) expect(text string) {
	term.t.Helper()
	for !strings.Contains(term.seen[term.matched:], text) {
		more, open := <-term.output
		if !open {
			term.t.Fatalf("%q never appeared in:\n%q", text, term.seen)
		}
		term.seen += more
	}
	term.matched += strings.Index(term.seen[term.matched:], text) + len(text)
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	if _, err := term.keys.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// expectExit waits for the program's end and returns all that it wrote.
func (term *terminal) expectExit(code int) string {
	term.t.Helper()
	for more := range term.output {
		term.seen += more
	}
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.t.Fatalf("ended with %v, want exit code %d:\n%q", err, code, term.seen)
	}
	return term.seen
}
