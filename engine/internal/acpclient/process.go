package acpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/redact"
)

// grace is how long an agent gets for each part of stopping: to end its turn, and to exit.
const grace = time.Second

// A process is a running [Program].
type process struct {
	stdin   io.WriteCloser
	stdout  *os.File
	stderr  lastWords
	kill    context.CancelFunc
	explain func(output string) string

	exited chan struct{}
	status error // set before exited is closed
}

func start(program Program) (*process, error) {
	env, err := program.environment()
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	p := &process{kill: kill, exited: make(chan struct{}), explain: func(string) string { return "" }}
	cmd := exec.CommandContext(ctx, program.Command, program.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = program.Dir, env, &p.stderr
	if err := p.launch(cmd, program); err != nil {
		kill()
		return nil, err
	}
	return p, nil
}

func (p *process) launch(cmd *exec.Cmd, program Program) (err error) {
	if _, err := exec.LookPath(program.Command); err != nil {
		return fmt.Errorf("cannot be started: %w\nInstall it, or name the right program: `catena agent remove %s`, then `catena agent add %[2]s -- COMMAND`", err, program.Name)
	}
	if program.Confine != nil {
		if p.explain, err = program.Confine(cmd); err != nil {
			return fmt.Errorf("cannot be confined: %w", err)
		}
	}
	if p.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	// Wait would close a pipe of the command's own before its last lines were read.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	p.stdout, cmd.Stdout = stdout, theirs
	wait, err := shell.SuperviseAll(cmd)
	if err != nil {
		return fmt.Errorf("cannot be started: %w", errors.Join(err, stdout.Close()))
	}
	go func() {
		p.status = wait()
		close(p.exited)
		_ = stdout.SetReadDeadline(time.Now().Add(grace)) // a child that got away may hold it open
	}()
	return nil
}

// stop ends the program's input, which asks it to exit, and soon after ends it.
func (p *process) stop() {
	_ = p.stdin.Close()
	defer time.AfterFunc(grace, p.kill).Stop()
	<-p.exited
	p.kill()
}

func (p Program) environment() ([]string, error) {
	env := slices.DeleteFunc(append(os.Environ(), p.Variables...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return redact.IsSecretName(name) || slices.Contains(p.Without, name)
	})
	for _, variable := range p.Env {
		if !strings.Contains(variable, "=") {
			value, isSet := os.LookupEnv(variable)
			if !isSet {
				return nil, fmt.Errorf("needs the variable %s, which is not set\nSet it where Catena starts", variable)
			}
			variable += "=" + value
		}
		env = append(env, variable)
	}
	return append(env, "PWD="+p.Dir), nil
}

// lastWords keeps the end of what a program has written.
type lastWords struct {
	mu   sync.Mutex
	text string
}

func (w *lastWords) Write(data []byte) (int, error) {
	const enough = 1 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = toolkit.Tail(w.text+string(data), enough)
	return len(data), nil
}

func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.TrimSpace(w.text)
}

// ending says how the program ended, once it has.
func (p *process) ending() string { return cmp.Or(p.status, errors.New("exit status 0")).Error() }
