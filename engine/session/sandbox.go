package session

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/sandbox"
)

// sandboxedKey is set among the choices of a session that was last run in the
// sandbox. It stays there, whatever it is next opened with, until the person chooses otherwise.
const sandboxedKey = "sandboxed"

// CheckSandbox says what this machine lacks for [Options.Sandbox], and how to get it.
func CheckSandbox() error { return sandbox.Check() }

func (o Options) checkSandbox() error {
	if !o.Sandbox {
		return nil
	}
	return effects.CheckSandbox(cmp.Or(o.trial().Dir, o.Dir))
}

// firstChoices gives the choices that a new session starts with.
func (o Options) firstChoices() map[string]string {
	choices := o.Trial.mark()
	if !o.Sandbox {
		return choices
	}
	if choices == nil {
		choices = map[string]string{}
	}
	choices[sandboxedKey] = "yes"
	return choices
}

// keepSandboxed stores that a session which has been opened again is now sandboxed by its options.
func (s *Session) keepSandboxed() error {
	if !s.opts.Sandbox || !s.withMode(s.opts).Sandbox {
		return nil
	}
	if err := s.opts.checkSandbox(); err != nil {
		return err
	}
	return s.choose(map[string]string{sandboxedKey: "yes"})
}

// sandboxTemp holds the temporary folder of the session's sandboxed commands.
func (s *Session) sandboxTemp() string {
	return filepath.Join(s.home.archive.FilesDir(s.id), "sandbox")
}

// removeSandboxTemp leaves the folder to a run that waits, whose next command may need what is in it.
func (s *Session) removeSandboxTemp() error {
	temp := s.sandboxTemp()
	if _, err := os.Lstat(temp); err != nil || !s.finished {
		return nil //nolint:nilerr // most sessions have none
	}
	err := sandbox.RemoveTemp(temp)
	_ = os.Remove(filepath.Dir(temp)) // unless it holds other files
	return err
}
