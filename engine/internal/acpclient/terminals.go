package acpclient

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

// maxLiveBytes is the most that is kept of the output of a command that still runs.
const maxLiveBytes = 1 << 20

// A terminal is a command that Catena runs for the agent.
type terminal struct {
	kill  context.CancelFunc
	limit int

	mu   sync.Mutex
	live string

	over   chan struct{}
	result engine.CallResult // set before over is closed
}

// terminalLine has the variables in the line, where the policy sees them.
func terminalLine(r sdk.CreateTerminalRequest) string {
	line := r.Command
	if len(r.Args) > 0 {
		line = lineOf(append([]string{r.Command}, r.Args...))
	}
	if len(r.Env) == 0 || line == "" {
		return line
	}
	words := []string{"env"}
	for _, variable := range r.Env {
		words = append(words, variable.Name+"="+variable.Value)
	}
	return lineOf(append(words, "bash", "-c", line))
}

// createTerminal answers once the command has started, or with why it has not.
func (c *client) createTerminal(r sdk.CreateTerminalRequest) (any, *sdk.RequestError) {
	ctx, kill := context.WithCancel(c.ctx)
	t := &terminal{kill: kill, over: make(chan struct{}), limit: int(max(*cmp.Or(r.OutputByteLimit, new(int64(maxLiveBytes))), 0))}
	started := make(chan struct{})
	c.busy.Go(func() {
		defer close(t.over)
		defer kill()
		t.result = c.make(ctx, commandCall(terminalLine(r), *cmp.Or(r.Cwd, new(""))), Watcher{Started: func() { close(started) }, Output: t.write})
	})
	select {
	case <-started:
	case <-t.over:
		if _, ran := t.result.Command(); !ran {
			return nil, failed(c.Hide(t.result.Text))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.opened++
	id := strconv.Itoa(c.opened)
	c.terminals[id] = t
	return sdk.CreateTerminalResponse{TerminalId: sdk.TerminalId(id)}, nil
}

func (t *terminal) write(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.live = toolkit.Tail(t.live+text, maxLiveBytes)
}

func (c *client) useTerminal(method, id string) (any, *sdk.RequestError) {
	c.mu.Lock()
	t := c.terminals[id]
	if method == sdk.ClientMethodTerminalRelease {
		delete(c.terminals, id)
	}
	c.mu.Unlock()
	switch {
	case t == nil:
		return nil, sdk.NewInvalidParams("there is no terminal " + strconv.Quote(id))
	case method == sdk.ClientMethodTerminalOutput:
		text, cut, exit := t.state()
		text = c.Hide(text)
		return sdk.TerminalOutputResponse{Output: toolkit.Tail(text, t.limit), Truncated: cut || len(text) > t.limit, ExitStatus: exit}, nil
	case method == sdk.ClientMethodTerminalWaitForExit:
		<-t.over
		_, _, exit := t.state()
		return exit, nil
	}
	t.kill()
	<-t.over
	return struct{}{}, nil
}

// state gives no exit, and only whole lines, while the command runs: half a secret would not be known for one.
func (t *terminal) state() (output string, cut bool, exit *sdk.TerminalExitStatus) {
	select {
	case <-t.over:
	default:
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.live[:strings.LastIndexByte(t.live, '\n')+1], len(t.live) == maxLiveBytes, nil
	}
	ran, isCommand := t.result.Command()
	if !isCommand {
		return t.result.Text, false, &sdk.TerminalExitStatus{ExitCode: new(int64(1))}
	}
	output = ran.Stdout + ran.Stderr + ran.Error
	if t.result.Remark != "" {
		output += "\n\nA hook adds: " + t.result.Remark
	}
	if ran.ExitCode < 0 {
		return output, ran.Truncated, &sdk.TerminalExitStatus{Signal: new(cmp.Or(ran.Signal, "SIGTERM"))}
	}
	return output, ran.Truncated, &sdk.TerminalExitStatus{ExitCode: new(int64(ran.ExitCode))}
}
