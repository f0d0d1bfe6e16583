package chat

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

func TestAPanicLeavesTheTerminalAsItWasAndKeepsTheDraft(t *testing.T) {
	keys, device := takeOverTerminal(t)
	before := must(unix.IoctlGetTermios(int(device.Fd()), unix.TCGETS))
	home := session.OpenAt(t.TempDir())
	defer home.Close()
	// A session that is not for a chat reaches for no model before its first turn.
	opts := session.Options{Dir: t.TempDir(), Purpose: config.ForRun}
	console := New(Options{Mode: Prompts}, &opts)
	s := must(home.NewSession(opts))

	go func() {
		screen := bufio.NewReader(keys)
		_, _ = screen.ReadString('>')
		console.draw(func() { console.view.keepWhole("a bug", func() []string { panic("a bug") }) })
		_, _ = keys.WriteString("half a thought\x0f")
		_, _ = io.Copy(io.Discard, screen)
	}()
	if err := console.Loop(t.Context(), s); err == nil {
		t.Error("the panic is no error")
	}
	if after := must(unix.IoctlGetTermios(int(device.Fd()), unix.TCGETS)); *after != *before {
		t.Errorf("the terminal's modes went from %+v to %+v", before, after)
	}
	if typed := must(s.TypedBefore()); !slices.Equal(typed, []string{"half a thought"}) {
		t.Errorf("the history is %q", typed)
	}
}

// takeOverTerminal puts a pseudo-terminal in the place of the standard streams until the test ends.
func takeOverTerminal(t *testing.T) (keys, device *os.File) {
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("no pseudo-terminals here: %v", err)
	}
	if err := unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	device = must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetInt(int(keys.Fd()), unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
	t.Setenv("TERM", "xterm")
	stdin, stdout, stderr := os.Stdin, os.Stdout, os.Stderr
	os.Stdin, os.Stdout, os.Stderr = device, device, device
	t.Cleanup(func() {
		os.Stdin, os.Stdout, os.Stderr = stdin, stdout, stderr
		device.Close()
		keys.Close()
	})
	return keys, device
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
