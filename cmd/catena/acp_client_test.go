//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// What editors offer in initialize.
const (
	offersNothing = `{}`
	offersTools   = `{"fs": {"readTextFile": true, "writeTextFile": true}, "terminal": true}`
	offersDisplay = `{"_meta": {"terminal_output": true}}`
	offersZed     = `{"fs": {"readTextFile": true, "writeTextFile": true}, "terminal": true, "_meta": {"terminal_output": true}}`
)

type object = map[string]any

// A frame is a line from the agent.
type frame struct {
	JSONRPC string
	ID      json.RawMessage
	Method  string
	Params  struct {
		SessionID, TerminalID       string
		Update, ToolCall            update
		Options                     []struct{ OptionID, Kind, Name string }
		Path, Content, Command, Cwd string
		Args                        []string
	}
	Result struct {
		SessionID, StopReason, NextCursor string
		ProtocolVersion                   int
		Sessions                          []struct{ SessionID, Cwd, Title, UpdatedAt string }
	}
	Error *struct {
		Code    int
		Message string
		Data    json.RawMessage
	}
	raw   string
	index int
}

// An editor drives `catena acp` over pipes. Each test that uses one also checks
// that stdout holds only frames, and that every card update is well formed.
type editor struct {
	*sandbox
	desk
	process *exec.Cmd
	stdin   io.WriteCloser
	stdout  io.Closer
	stderr  bytes.Buffer
	exited  chan struct{}
	// reading is held by a test to play an editor that has stopped reading.
	reading sync.Mutex
	writing sync.Mutex

	mu     sync.Mutex
	frames []frame
	lastID int
	// methods holds the method of each request, by its id.
	methods sync.Map
	// choice is the kind of option that answers a permission request. "" leaves it open.
	choice string
}

// launch starts an agent, and openEditor also initializes it.
func (s *sandbox) launch(flags ...string) *editor {
	s.t.Helper()
	e := &editor{sandbox: s, process: s.command(append([]string{"acp"}, flags...)...), exited: make(chan struct{})}
	e.process.Stderr = &e.stderr
	stdin, err := e.process.StdinPipe()
	must(s.t, err)
	stdout, err := e.process.StdoutPipe()
	must(s.t, err)
	must(s.t, e.process.Start())
	e.stdin, e.stdout = stdin, stdout
	go e.listen(bufio.NewReader(stdout))
	s.t.Cleanup(func() {
		e.kill()
		e.checkCards()
		if s.t.Failed() {
			for _, f := range e.seen() {
				s.t.Logf("%.600s", f.raw)
			}
			s.t.Log("stderr:", e.stderr.String())
		}
	})
	return e
}

func (s *sandbox) openEditor(offers string, flags ...string) *editor {
	s.t.Helper()
	e := s.launch(flags...)
	e.succeed("initialize", object{"protocolVersion": 1, "clientCapabilities": json.RawMessage(offers)})
	return e
}

func (e *editor) listen(lines *bufio.Reader) {
	defer close(e.exited)
	defer func() { _ = e.process.Wait() }() // tests read the exit code
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		f := frame{raw: string(line)}
		if err := json.Unmarshal(line, &f); err != nil || f.JSONRPC != "2.0" {
			e.t.Errorf("stdout holds more than frames: %v: %.200q", err, line)
		}
		e.reading.Lock()
		e.mu.Lock()
		f.index = len(e.frames)
		e.frames = append(e.frames, f)
		e.mu.Unlock()
		e.reading.Unlock()
		if f.ID != nil && f.Method != "" {
			go e.serve(f)
		}
	}
}

func (e *editor) seen() []frame {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clip(e.frames)
}

// received returns the agent's calls of a method so far.
func (e *editor) received(method string) []frame {
	return slices.DeleteFunc(slices.Clone(e.seen()), func(f frame) bool { return f.Method != method })
}

// await returns the first frame, past or future, that matches.
func (e *editor) await(what string, matches func(frame) bool) (found frame) {
	e.t.Helper()
	eventually(e.t, what, func() bool {
		gone := e.hasExited()
		frames := e.seen()
		i := slices.IndexFunc(frames, matches)
		if i >= 0 {
			found = frames[i]
		} else if gone {
			e.t.Fatalf("the agent exited before %s", what)
		}
		return i >= 0
	})
	return found
}

func (e *editor) awaitCall(method string) frame {
	e.t.Helper()
	return e.await(method, func(f frame) bool { return f.Method == method })
}

func (e *editor) awaitText(text string) {
	e.t.Helper()
	e.await(text, func(f frame) bool { return strings.Contains(f.raw, text) })
}

// sendRaw writes lines in one go. A failure shows as a reply that does not come.
func (e *editor) sendRaw(lines ...string) {
	e.writing.Lock()
	defer e.writing.Unlock()
	_, _ = io.WriteString(e.stdin, strings.Join(lines, "\n")+"\n")
}

func jsonOf(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func notification(method string, params object) string {
	return jsonOf(object{"jsonrpc": "2.0", "method": method, "params": params})
}

// draft makes a request without sending it.
func (e *editor) draft(method string, params object) (id int, line string) {
	e.mu.Lock()
	e.lastID++
	id = e.lastID
	e.mu.Unlock()
	e.methods.Store(jsonOf(id), method)
	return id, jsonOf(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

func (e *editor) send(method string, params object) (id int) {
	id, line := e.draft(method, params)
	e.sendRaw(line)
	return id
}

func (e *editor) response(id any) frame {
	e.t.Helper()
	want := jsonOf(id)
	return e.await("the response to "+want, func(f frame) bool { return f.Method == "" && string(f.ID) == want })
}

func (e *editor) call(method string, params object) frame {
	e.t.Helper()
	return e.response(e.send(method, params))
}

func (e *editor) succeed(method string, params object) frame {
	e.t.Helper()
	f := e.call(method, params)
	if f.Error != nil {
		e.t.Fatalf("%s failed: %s", method, f.Error.Message)
	}
	return f
}

func (e *editor) hasExited() bool {
	select {
	case <-e.exited:
		return true
	default:
		return false
	}
}

func (e *editor) exitCode() int {
	e.t.Helper()
	eventually(e.t, "the agent's exit", e.hasExited)
	return e.process.ProcessState.ExitCode()
}

// hangUp closes the agent's stdin and requires a clean exit.
func (e *editor) hangUp() {
	e.t.Helper()
	must(e.t, e.stdin.Close())
	if code := e.exitCode(); code != 0 {
		e.t.Fatalf("exit code %d after stdin closed", code)
	}
}

func (e *editor) kill() {
	_ = e.process.Process.Kill() // it may have exited
	<-e.exited
}

// A thread is one session in an editor.
type thread struct {
	*editor
	id string
}

func (e *editor) newThread() thread {
	e.t.Helper()
	return thread{e, e.succeed("session/new", object{"cwd": e.Project, "mcpServers": []any{}}).Result.SessionID}
}

// reopening is the params of session/load and session/resume.
func (e *editor) reopening(id string) object {
	return object{"sessionId": id, "cwd": e.Project, "mcpServers": []any{}}
}

// load returns the thread, and what it showed before the response.
func (e *editor) load(id string) (thread, view) {
	e.t.Helper()
	from := len(e.seen())
	to := e.succeed("session/load", e.reopening(id)).index
	return thread{e, id}, viewOf(id, e.seen()[from:to])
}

func (th thread) prompting(text string, more ...object) object {
	return object{"sessionId": th.id, "prompt": append([]object{{"type": "text", "text": text}}, more...)}
}

// start begins a turn and returns the id of its request.
func (th thread) start(text string) int { return th.send("session/prompt", th.prompting(text)) }

// say runs a turn that has to end well, and returns what it showed before its response.
func (th thread) say(text string, more ...object) view {
	th.t.Helper()
	from := len(th.seen())
	to := th.ends(th.send("session/prompt", th.prompting(text, more...)), "end_turn").index
	return viewOf(th.id, th.seen()[from:to])
}

func (th thread) ends(id int, reason string) frame {
	th.t.Helper()
	f := th.response(id)
	if f.Result.StopReason != reason {
		th.t.Fatalf("the turn ended with %.300s, want %s", f.raw, reason)
	}
	return f
}

func (th thread) cancellation() string {
	return notification("session/cancel", object{"sessionId": th.id})
}

func (th thread) view() view { return viewOf(th.id, th.seen()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.2000q", part, text)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}
