package main

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"golang.org/x/sys/unix"
)

const (
	esc, up, down, pageDown, shiftTab = "\x1b", "\x1b[A", "\x1b[B", "\x1b[6~", "\x1b[Z"
	ctrlO, ctrlR, ctrlU, backspace    = "\x0f", "\x12", "\x15", "\x7f"

	readyForMessage, readyForKey = "Ask anything", "Press a number"
)

func pasted(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// A screen is a terminal emulator with the program running on it, for tests of what a person sees.
type screen struct {
	t    *testing.T
	cmd  *exec.Cmd
	keys *os.File
	// modes are those that the terminal had before the program started.
	modes unix.Termios
	// changed holds a signal after each write, and is closed when the program has let go of the terminal.
	changed chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
}

func onScreen(t *testing.T, cmd *exec.Cmd, width, height int) *screen {
	t.Helper()
	keys, device := openTerminal(t)
	defer device.Close()
	// A file that does not block can be closed during a read, as a window can.
	fd, err := unix.FcntlInt(keys.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	must(t, err)
	must(t, keys.Close())
	must(t, unix.SetNonblock(fd, true))
	s := &screen{t: t, cmd: cmd, keys: os.NewFile(uintptr(fd), "terminal"), emulator: vt.NewEmulator(width, height), changed: make(chan struct{}, 1)}
	t.Cleanup(func() { s.keys.Close() })
	s.resize(width, height)
	s.modes = s.readModes()
	startOn(t, cmd, device)
	go s.answerQueries()
	go s.read()
	return s
}

func (s *screen) answerQueries() {
	_, _ = io.Copy(s.keys, s.emulator)
	_, _ = io.Copy(io.Discard, s.emulator)
}

func (s *screen) read() {
	defer close(s.changed)
	defer s.emulator.InputPipe().(io.Closer).Close()
	for buffer := make([]byte, 1<<16); ; {
		n, err := s.keys.Read(buffer)
		if err != nil {
			return
		}
		s.mu.Lock()
		s.raw.Write(buffer[:n])
		_, _ = s.emulator.Write(buffer[:n])
		s.mu.Unlock()
		select {
		case s.changed <- struct{}{}:
		default:
		}
	}
}

func (s *screen) control(use func(fd int) error) {
	s.t.Helper()
	conn, err := s.keys.SyscallConn()
	must(s.t, err)
	must(s.t, conn.Control(func(fd uintptr) { err = use(int(fd)) }))
	must(s.t, err)
}

func (s *screen) readModes() unix.Termios {
	var modes *unix.Termios
	s.control(func(fd int) (err error) {
		modes, err = unix.IoctlGetTermios(fd, unix.TCGETS)
		return err
	})
	return *modes
}

func (s *screen) resize(width, height int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(width, height)
	s.control(func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: uint16(height), Col: uint16(width)})
	})
}

var (
	rowEnds  = regexp.MustCompile(`(?m) +$`)
	spinning = regexp.MustCompile(`[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] \w+s`)
)

// text gives the scrollback and the screen, with the spinner and its time as "*".
func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text strings.Builder
	if !s.emulator.IsAltScreen() {
		for _, line := range s.emulator.Scrollback().Lines() {
			text.WriteString(line.String() + "\n")
		}
	}
	text.WriteString(s.emulator.String())
	return strings.TrimSpace(spinning.ReplaceAllString(rowEnds.ReplaceAllString(text.String(), ""), "*"))
}

// inView gives the screen without the scrollback.
func (s *screen) inView() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

func (s *screen) written() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.raw.String()
}

func (s *screen) await(what string, holds func(text string) bool) {
	s.t.Helper()
	for open, late := true, time.After(patience/2); !holds(s.text()); {
		if !open {
			s.t.Fatalf("never saw\n%s\n\non this screen:\n%s", what, s.text())
		}
		select {
		case _, open = <-s.changed:
		case <-late:
			open = false
		}
	}
}

// expect waits until all the texts show at once.
func (s *screen) expect(texts ...string) {
	s.t.Helper()
	s.await(strings.Join(texts, "\n"), func(shown string) bool {
		for _, text := range texts {
			if !strings.Contains(shown, text) {
				return false
			}
		}
		return true
	})
}

// expectQuestion waits for an open question that has the text.
func (s *screen) expectQuestion(text string) {
	s.t.Helper()
	open := regexp.MustCompile(`(?m)^┃.*` + regexp.QuoteMeta(text) + `.*\n(┃.*\n)*┃ ` + readyForKey)
	s.await(text, open.MatchString)
}

func (s *screen) press(keys string) {
	s.t.Helper()
	_, err := s.keys.WriteString(keys)
	must(s.t, err)
}

// send types a message once no turn is going on.
func (s *screen) send(message string) {
	s.t.Helper()
	s.expect(readyForMessage)
	s.press(message + "\r")
}

// leave ends the chat once no turn is going on, and gives what stays on the screen.
func (s *screen) leave() string {
	s.t.Helper()
	s.expect(readyForMessage)
	s.press(ctrlD)
	return s.expectExit(0)
}

// expectExit also checks that the terminal is left as it was found.
func (s *screen) expectExit(code int) string {
	s.t.Helper()
	for open := true; open; {
		_, open = <-s.changed
	}
	if err := s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("ended with %v, want exit code %d:\n%s", err, code, s.text())
	}
	const pasteOn, pasteOff = "\x1b[?2004h", "\x1b[?2004l"
	raw := s.written()
	if s.readModes() != s.modes || s.emulator.CursorHidden() || s.emulator.IsAltScreen() || strings.LastIndex(raw, pasteOn) > strings.LastIndex(raw, pasteOff) {
		s.t.Errorf("the terminal was not put back; its last bytes were %q", raw[max(len(raw)-400, 0):])
	}
	return s.text()
}
