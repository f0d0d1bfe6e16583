//go:build unix

package main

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
	// buffers holds texts by path. They hide the disk, and writes go only here.
	buffers   sync.Map
	terminals sync.Map
	// joinsArgs hands command and args to a shell unquoted, as VS Code's client does.
	joinsArgs bool
	// creating is held by a test to delay the reply to terminal/create.
	creating sync.Mutex
	// ignored holds the methods that get no reply.
	ignored sync.Map
}

type deskTerminal struct {
	process *exec.Cmd
	output  string
	exited  chan struct{}
}

// choose sets the kind of option that answers permission requests from now on.
func (e *editor) choose(kind string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.choice = kind
}

func (e *editor) reply(to frame, result object) {
	e.sendRaw(jsonOf(object{"jsonrpc": "2.0", "id": to.ID, "result": result}))
}

func (e *editor) refuse(to frame, code int, message string) {
	e.sendRaw(jsonOf(object{"jsonrpc": "2.0", "id": to.ID, "error": object{"code": code, "message": message}}))
}

func (e *editor) serve(f frame) {
	if _, ignored := e.ignored.Load(f.Method); ignored {
		return
	}
	switch f.Method {
	case "session/request_permission":
		e.mu.Lock()
		choice := e.choice
		e.mu.Unlock()
		for _, option := range f.Params.Options {
			if option.Kind == choice {
				e.reply(f, object{"outcome": object{"outcome": "selected", "optionId": option.OptionID}})
			}
		}
	case "elicitation/create": // the test fills in the form
	case "fs/read_text_file":
		if text, ok := e.buffers.Load(f.Params.Path); ok {
			e.reply(f, object{"content": text})
		} else if data, err := os.ReadFile(f.Params.Path); err == nil {
			e.reply(f, object{"content": string(data)})
		} else {
			e.refuse(f, -32002, "Resource not found")
		}
	case "fs/write_text_file":
		e.buffers.Store(f.Params.Path, f.Params.Content)
		e.reply(f, nil)
	case "terminal/create":
		e.creating.Lock()
		defer e.creating.Unlock()
		if id, err := e.createTerminal(f); err != nil {
			e.refuse(f, -32603, err.Error())
		} else {
			e.reply(f, object{"terminalId": id})
		}
	default:
		if terminal, ok := e.terminals.Load(f.Params.TerminalID); ok {
			e.reply(f, terminal.(*deskTerminal).serve(f.Method))
		} else {
			e.refuse(f, -32601, "Method not found")
		}
	}
}

func (e *editor) createTerminal(f frame) (string, error) {
	id := "terminal-" + string(f.ID)
	words := append([]string{f.Params.Command}, f.Params.Args...)
	if e.joinsArgs {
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
