//go:build unix

package chat

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const terminalInput, terminalOutput = "/dev/tty", "/dev/tty"

// waitForKeys uses select, since poll does not work on macOS's terminals.
func waitForKeys(keys *os.File, limit time.Duration) (ready bool, err error) {
	fd := int(keys.Fd())
	var set unix.FdSet
	set.Set(fd)
	timeout := unix.NsecToTimeval(limit.Nanoseconds())
	n, err := unix.Select(fd+1, &set, nil, nil, &timeout)
	if errors.Is(err, unix.EINTR) {
		return false, nil
	}
	return n > 0, err
}

// discardTyped drops what was typed ahead. Raw mode makes an unfinished line readable too.
func discardTyped(keys *os.File) error {
	state, err := term.MakeRaw(int(keys.Fd()))
	if err != nil {
		return err
	}
	for typed, ready := make([]byte, 4096), true; ready && err == nil; {
		if ready, err = waitForKeys(keys, 0); ready {
			_, err = keys.Read(typed)
		}
	}
	return errors.Join(err, term.Restore(int(keys.Fd()), state))
}
