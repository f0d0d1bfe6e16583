// Package sandbox has the operating system confine a command and all that it
// starts. A command that cannot be confined does not run. The package decides
// what a command may see and change; its package jail makes that so.
package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// A Spec says what a command may reach. Besides what it lists, a command reads
// only the system's programs and the user's toolchains.
//
// A glob is absolute or relative to Project, may use ** and {a,b}, and covers all that lies below a match.
type Spec struct {
	// Project is the folder that the command works in. It may lie inside Home.
	Project string
	// ReadOnly keeps the command from changing the project.
	ReadOnly bool
	// Writable and Readable are further folders or files, by absolute path.
	Writable, Readable []string
	// Hidden are globs of what is neither read nor written, besides the floor's secrets.
	Hidden []string
	// Revealed are globs of what may be read although it is named like a secret. Hidden outranks it.
	Revealed []string
	// Protected are globs of what is not written, besides what decides what runs later.
	Protected []string
	// Hosts may be called: NAME, *.NAME or an address, each with an optional :PORT, or localhost:PORT.
	Hosts []string
	// Keep names the variables that are inherited although they are named like secrets.
	Keep []string
	// Home is Catena's home, which is hidden. The sandbox keeps its build caches there.
	Home string
	// Temp holds the private temporary folder. Commands with the same Temp share
	// that. It is made on first need, and its owner ends it with [RemoveTemp].
	Temp string
}

// ErrUnavailable is wrapped by the error of a machine that cannot confine commands.
var ErrUnavailable = errors.New("the sandbox is not available")

// Check returns nil if this machine can confine commands, and otherwise says
// what it lacks and how to get that. It finds out once.
func Check() error { return check() }

// A Run is one confined command.
type Run struct {
	// Argv starts the command, confined. It serves once. Env is all the
	// environment that it needs: a variable such as LD_PRELOAD would act outside the sandbox.
	Argv, Env []string

	explain func(output string) string
}

// Wrap prepares a command that another program, such as an editor, will start in
// a folder within the project. The command gets env (NAME=VALUE) less its
// secrets, and none of the variables that it is started with.
func Wrap(spec Spec, argv, env []string) (*Run, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	return wrap(spec, "", argv, env)
}

// Confine changes a command, whose Path, Args, Dir and Env are final, so that it runs confined.
// It is then started, signalled and awaited as before. After an error it cannot be started.
func Confine(spec Spec, cmd *exec.Cmd) (*Run, error) {
	if len(cmd.ExtraFiles) > 0 {
		cmd.Err = errors.New("a command in the sandbox inherits no files but its standard streams")
	}
	if cmd.Err = cmp.Or(cmd.Err, Check()); cmd.Err != nil {
		return nil, cmd.Err
	}
	cmd.Dir = cmp.Or(cmd.Dir, spec.Project)
	run, err := wrap(spec, cmd.Path, cmd.Args, cmd.Environ())
	if err != nil {
		cmd.Err = err
		return nil, err
	}
	cmd.Path, cmd.Args, cmd.Env = run.Argv[0], run.Argv, run.Env
	return run, nil
}

// Explain tells a model which limits a failed command met, given what it
// printed. It gives "" if there is no sign of any, and for a nil Run.
func (r *Run) Explain(output string) string {
	if r == nil || r.explain == nil {
		return ""
	}
	return r.explain(output)
}

// RemoveTemp removes a [Spec.Temp], whatever modes commands have left in it.
func RemoveTemp(temp string) error {
	if os.RemoveAll(temp) == nil {
		return nil
	}
	root, err := os.OpenRoot(temp)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(filepath.FromSlash(name), 0o700) // RemoveAll reports what is left
		}
		return nil
	})
	return os.RemoveAll(temp)
}
