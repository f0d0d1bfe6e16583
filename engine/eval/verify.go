package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/sandbox"
	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/redact"
)

// DefaultVerifyTimeout ends the check of code that never does.
const DefaultVerifyTimeout = 2 * time.Minute

// verifyCase scores a case's folder by the row's own tests.
func (r *Runner) verifyCase(ctx context.Context, dir string, files map[string]string, secrets *redact.Redactor) (mark, error) {
	restored, err := restoreTests(dir, files)
	if err != nil { // the chain has put something in their way
		return mark{note: fmt.Sprintf("the row's tests cannot be put back: %v", err)}, nil //nolint:nilerr // the fault is the case's, and not the eval's
	}
	verified, err := r.verify(ctx, dir, secrets)
	if len(restored) > 0 && verified.score == 0 {
		verified.note = fmt.Sprintf("the chain's change to %s was taken back\n%s", strings.Join(restored, ", "), verified.note)
	}
	return verified, err
}

// verify runs the user's command on what the chain left. That runs a model's code, so like the shell tool it gets no model's key.
func (r *Runner) verify(ctx context.Context, dir string, secrets *redact.Redactor) (mark, error) {
	limit := cmp.Or(r.spec.VerifyTimeout, DefaultVerifyTimeout)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	setup, err := r.home.Resources().SetUpForAny(r.spec.Options.Effects())
	if err != nil {
		return mark{}, err
	}
	var output tail
	cmd := shell.Line(limited, r.spec.Verify, dir, setup.SecretNames())
	cmd.Stdout, cmd.Stderr = &output, &output
	if r.spec.Options.Sandbox {
		temp, err := r.confine(cmd, dir)
		if err != nil {
			return mark{}, fmt.Errorf("--verify: %w", err)
		}
		defer func() { _ = sandbox.RemoveTemp(temp) }() // the score does not depend on it
	}
	wait, err := shell.Supervise(cmd)
	if err == nil {
		err = wait()
	}
	said := output.text(secrets)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return mark{}, context.Cause(ctx)
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return mark{score: 1}, nil
	case limited.Err() != nil:
		return mark{note: fmt.Sprintf("--verify did not end in %v\n%s", limit, said)}, nil
	case !exited:
		return mark{}, fmt.Errorf("--verify: %w", err)
	case exit.ExitCode() == notFoundStatus && lacksProgram(r.spec.Verify):
		return mark{}, fmt.Errorf("--verify cannot run: %s", said)
	}
	return mark{note: fmt.Sprintf("--verify: %v\n%s", exit, said)}, nil
}

// confine gives the check the limits that the case's own commands had, and returns its temporary folder.
func (r *Runner) confine(cmd *exec.Cmd, dir string) (temp string, _ error) {
	opts := r.spec.Options.Effects()
	opts.CaseDir = dir
	setup, err := r.home.Resources().SetUpForAny(opts)
	if err != nil {
		return "", err
	}
	temp = filepath.Join(os.TempDir(), "catena-verify-"+rand.Text())
	spec, err := setup.Effects(effects.Wiring{Mode: func() effects.Mode { return effects.Mode{Sandbox: true} }, SandboxTemp: temp}).SandboxSpec()
	if err == nil {
		_, err = sandbox.Confine(*spec, cmd)
	}
	return temp, err
}

const notFoundStatus = 127

// lacksProgram tells a program that is not installed from a script that the chain was to write.
func lacksProgram(line string) bool {
	program, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	_, err := exec.LookPath(program)
	return err != nil && (filepath.IsAbs(program) || !strings.Contains(program, "/"))
}

// A tail keeps the end of a command's output.
type tail struct{ kept []byte }

const tailKept, tailShown = 64 << 10, 2000

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	if len(t.kept) > 2*tailKept {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-tailKept:]...)
	}
	return len(data), nil
}

// text hides the secrets before it cuts, so that it shows no half of one.
func (t *tail) text(secrets *redact.Redactor) string {
	text := strings.TrimSpace(secrets.Text(string(t.kept)))
	if len(text) > tailShown {
		text = "…" + text[len(text)-tailShown:]
	}
	return strings.ToValidUTF8(text, "")
}
