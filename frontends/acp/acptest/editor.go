//go:build unix

// Package acptest is a scripted editor, for the tests of the ACP frontend and of the program.
package acptest

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
)

// What editors offer in initialize.
const (
	OffersNothing = `{}`
	OffersTools   = `{"fs": {"readTextFile": true, "writeTextFile": true}, "terminal": true}`
	OffersDisplay = `{"_meta": {"terminal_output": true}}`
	OffersZed     = `{"fs": {"readTextFile": true, "writeTextFile": true}, "terminal": true, "_meta": {"terminal_output": true}}`
	OffersNewest  = `{"elicitation": {"form": {}}, "subagents": {}, "session": {"compaction": {}, "configOptions": {"boolean": {}}}}`
)

type object = map[string]any

// A Frame is a line from the agent.
type Frame struct {
	JSONRPC string
	ID      json.RawMessage
	Method  string
	Params  struct {
		SessionID, TerminalID       string
		Update, ToolCall            Update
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
	// Raw is the line, and Index its place among the agent's frames.
	Raw   string
	Index int
}

// An Agent is the other end of an [Editor]: a process, or a server in this one.
type Agent struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
	// Wait is called once Stdout has ended. Stop ends an agent that may have exited.
	Wait func() (exitCode int)
	Stop func()
	// Pid is zero for an agent that has no process of its own.
	Pid int
}

// An Editor drives an agent. Each test that uses one also checks that the
// agent writes only frames, and that every card update is well formed.
type Editor struct {
	Agent
	desk
	// Project is the folder of its threads.
	Project string
	// Reading is held by a test to play an editor that has stopped reading.
	Reading sync.Mutex

	t        *testing.T
	writing  sync.Mutex
	exited   chan struct{}
	exitCode int

	mu     sync.Mutex
	frames []Frame
	lastID int
	// methods holds the method of each request, by its id.
	methods sync.Map
	// choice is the kind of option that answers a permission request. "" leaves it open.
	choice string
}

// Connect starts to read an agent's frames. The agent is stopped when the test ends.
func Connect(t *testing.T, project string, agent Agent) *Editor {
	e := &Editor{Agent: agent, Project: project, t: t, exited: make(chan struct{})}
	go e.listen(bufio.NewReader(agent.Stdout))
	t.Cleanup(func() {
		e.Kill()
		e.checkCards()
		if t.Failed() {
			for _, f := range e.Seen() {
				t.Logf("%.600s", f.Raw)
			}
		}
	})
	return e
}

// Initialize tells the agent what the editor offers.
func (e *Editor) Initialize(offers string) Frame {
	e.t.Helper()
	return e.Succeed("initialize", object{"protocolVersion": 1, "clientCapabilities": json.RawMessage(offers)})
}

func (e *Editor) listen(lines *bufio.Reader) {
	defer close(e.exited)
	defer func() { e.exitCode = e.Wait() }()
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		f := Frame{Raw: string(line)}
		if err := json.Unmarshal(line, &f); err != nil || f.JSONRPC != "2.0" {
			e.t.Errorf("stdout holds more than frames: %v: %.200q", err, line)
		}
		e.Reading.Lock()
		e.mu.Lock()
		f.Index = len(e.frames)
		e.frames = append(e.frames, f)
		e.mu.Unlock()
		e.Reading.Unlock()
		if f.ID != nil && f.Method != "" {
			go e.serve(f)
		}
	}
}

// Seen returns the frames so far.
func (e *Editor) Seen() []Frame {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clip(e.frames)
}

// Received returns the agent's calls of a method so far.
func (e *Editor) Received(method string) []Frame {
	return slices.DeleteFunc(slices.Clone(e.Seen()), func(f Frame) bool { return f.Method != method })
}

// Await returns the first frame, past or future, that matches.
func (e *Editor) Await(what string, matches func(Frame) bool) (found Frame) {
	e.t.Helper()
	Eventually(e.t, what, func() bool {
		gone := e.hasExited()
		frames := e.Seen()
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

// AwaitCall returns the agent's first call of a method.
func (e *Editor) AwaitCall(method string) Frame {
	e.t.Helper()
	return e.Await(method, func(f Frame) bool { return f.Method == method })
}

// AwaitText waits for a frame that holds a text.
func (e *Editor) AwaitText(text string) {
	e.t.Helper()
	e.Await(text, func(f Frame) bool { return strings.Contains(f.Raw, text) })
}

// SendRaw writes lines in one go. A failure shows as a reply that does not come.
func (e *Editor) SendRaw(lines ...string) {
	e.writing.Lock()
	defer e.writing.Unlock()
	_, _ = io.WriteString(e.Stdin, strings.Join(lines, "\n")+"\n")
}

// Notification makes the line of a notification.
func Notification(method string, params object) string {
	return jsonOf(object{"jsonrpc": "2.0", "method": method, "params": params})
}

// Draft makes a request without sending it.
func (e *Editor) Draft(method string, params object) (id int, line string) {
	e.mu.Lock()
	e.lastID++
	id = e.lastID
	e.mu.Unlock()
	e.methods.Store(jsonOf(id), method)
	return id, jsonOf(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

// Send sends a request, and does not wait.
func (e *Editor) Send(method string, params object) (id int) {
	id, line := e.Draft(method, params)
	e.SendRaw(line)
	return id
}

// Response waits for the response to a request.
func (e *Editor) Response(id any) Frame {
	e.t.Helper()
	want := jsonOf(id)
	return e.Await("the response to "+want, func(f Frame) bool { return f.Method == "" && string(f.ID) == want })
}

// Call sends a request and waits for its response.
func (e *Editor) Call(method string, params object) Frame {
	e.t.Helper()
	return e.Response(e.Send(method, params))
}

// Succeed is Call for a request that must not fail.
func (e *Editor) Succeed(method string, params object) Frame {
	e.t.Helper()
	f := e.Call(method, params)
	if f.Error != nil {
		e.t.Fatalf("%s failed: %s", method, f.Error.Message)
	}
	return f
}

func (e *Editor) hasExited() bool {
	select {
	case <-e.exited:
		return true
	default:
		return false
	}
}

// ExitCode waits for the agent's end.
func (e *Editor) ExitCode() int {
	e.t.Helper()
	Eventually(e.t, "the agent's exit", e.hasExited)
	return e.exitCode
}

// HangUp closes the agent's stdin and requires a clean exit.
func (e *Editor) HangUp() {
	e.t.Helper()
	must(e.t, e.Stdin.Close())
	if code := e.ExitCode(); code != 0 {
		e.t.Fatalf("exit code %d after stdin closed", code)
	}
}

// Kill stops the agent and waits for its end.
func (e *Editor) Kill() {
	e.Stop()
	<-e.exited
}

// Updates returns the session updates of one kind so far.
func (e *Editor) Updates(kind string) (found []Frame) {
	for _, f := range e.Seen() {
		if f.Params.Update.SessionUpdate == kind {
			found = append(found, f)
		}
	}
	return found
}

func jsonOf(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
