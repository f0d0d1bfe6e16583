//go:build unix

package acptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// A desk is an editor's side of the files and terminals that it lends an agent.
type desk struct {
	// Buffers holds texts by path. They hide the disk, and writes go only here.
	Buffers   sync.Map
	terminals sync.Map
	// JoinsArgs hands command and args to a shell unquoted, as VS Code's client does.
	JoinsArgs bool
	// Creating is held by a test to delay the reply to terminal/create.
	Creating sync.Mutex
	// Ignored holds the methods that get no reply.
	Ignored sync.Map
}

type deskTerminal struct {
	process *exec.Cmd
	output  string
	exited  chan struct{}
}

// Choose sets the kind of option that answers permission requests from now on.
func (e *Editor) Choose(kind string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.choice = kind
}

// Reply answers a request of the agent's.
func (e *Editor) Reply(to Frame, result object) {
	e.SendRaw(jsonOf(object{"jsonrpc": "2.0", "id": to.ID, "result": result}))
}

// Refuse fails a request of the agent's.
func (e *Editor) Refuse(to Frame, code int, message string) {
	e.SendRaw(jsonOf(object{"jsonrpc": "2.0", "id": to.ID, "error": object{"code": code, "message": message}}))
}

func (e *Editor) serve(f Frame) {
	if _, ignored := e.Ignored.Load(f.Method); ignored {
		return
	}
	switch f.Method {
	case "session/request_permission":
		e.mu.Lock()
		choice := e.choice
		e.mu.Unlock()
		for _, option := range f.Params.Options {
			if option.Kind == choice {
				e.Reply(f, object{"outcome": object{"outcome": "selected", "optionId": option.OptionID}})
				break
			}
		}
	case "elicitation/create": // the test fills in the form
	case "fs/read_text_file":
		if text, ok := e.Buffers.Load(f.Params.Path); ok {
			e.Reply(f, object{"content": text})
		} else if data, err := os.ReadFile(f.Params.Path); err == nil {
			e.Reply(f, object{"content": string(data)})
		} else {
			e.Refuse(f, -32002, "Resource not found")
		}
	case "fs/write_text_file":
		e.Buffers.Store(f.Params.Path, f.Params.Content)
		e.Reply(f, nil)
	case "terminal/create":
		e.Creating.Lock()
		defer e.Creating.Unlock()
		if id, err := e.createTerminal(f); err != nil {
			e.Refuse(f, -32603, err.Error())
		} else {
			e.Reply(f, object{"terminalId": id})
		}
	default:
		if terminal, ok := e.terminals.Load(f.Params.TerminalID); ok {
			e.Reply(f, terminal.(*deskTerminal).serve(f.Method))
		} else {
			e.Refuse(f, -32601, "Method not found")
		}
	}
}

func (e *Editor) createTerminal(f Frame) (string, error) {
	id := "terminal-" + string(f.ID)
	words := append([]string{f.Params.Command}, f.Params.Args...)
	if e.JoinsArgs {
		words = []string{"sh", "-c", strings.Join(words, " ")}
	}
	output, err := os.Create(filepath.Join(filepath.Dir(e.Project), id))
	if err != nil {
		return "", err
	}
	defer output.Close()
	t := &deskTerminal{exec.CommandContext(e.t.Context(), words[0], words[1:]...), output.Name(), make(chan struct{})}
	t.process.Dir, t.process.Stdout, t.process.Stderr = f.Params.Cwd, output, output
	t.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	t.process.Cancel = func() error { return syscall.Kill(-t.process.Process.Pid, syscall.SIGKILL) }
	if err := t.process.Start(); err != nil {
		return "", err
	}
	go func() {
		_ = t.process.Wait() // terminal/wait_for_exit reports it
		close(t.exited)
	}()
	e.terminals.Store(id, t)
	return id, nil
}

func (t *deskTerminal) serve(method string) object {
	switch method {
	case "terminal/output":
		output, _ := os.ReadFile(t.output)
		return object{"output": string(output), "truncated": false}
	case "terminal/wait_for_exit":
		<-t.exited
		if code := t.process.ProcessState.ExitCode(); code >= 0 {
			return object{"exitCode": code}
		}
		return object{"signal": "SIGKILL"}
	}
	select { // kill and release
	case <-t.exited:
	default:
		_ = t.process.Cancel() // it may just have exited
	}
	return object{}
}

// Pick answers a permission request with the option that has a label.
func (e *Editor) Pick(question Frame, label string) {
	e.t.Helper()
	for _, option := range question.Params.Options {
		if option.Name == label {
			e.Reply(question, object{"outcome": object{"outcome": "selected", "optionId": option.OptionID}})
			return
		}
	}
	e.t.Fatalf("%q is not among %v", label, question.Params.Options)
}
