package acpclient

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	// startLimit is the longest that an agent may take to answer before it has a prompt.
	startLimit = time.Minute
	// maxJunk is how many lines in a row may be no messages, as those of a banner are not.
	maxJunk = 100
	// maxMessageBytes is the SDK's limit.
	maxMessageBytes = 10 << 20
)

var (
	errHangs  = errors.New("hangs")
	errJunk   = errors.New("does not speak ACP")
	errExited = errors.New("ended before it had answered")
)

// A link is the connection to an agent's process.
type link struct {
	Program
	*process
	conn *sdk.Connection
	// ctx ends, with the cause, when the agent is lost or the link is closed.
	ctx  context.Context
	lose context.CancelCauseFunc
	// heard is closed once the last message has been read.
	heard    chan struct{}
	watchdog watchdog
	junk     lastWords
	greeting sdk.InitializeResponse
}

// connect starts an agent. hear sees its notifications and requests one at a time, and serve gets the requests side by side.
func connect(program Program, hear func(method string, params json.RawMessage), serve sdk.MethodHandler) (*link, error) {
	p, err := start(program)
	if err != nil {
		return nil, fmt.Errorf("the agent %q %w", program.Name, err)
	}
	l := &link{Program: program, process: p, heard: make(chan struct{})}
	l.ctx, l.lose = context.WithCancelCause(context.Background())
	context.AfterFunc(l.ctx, p.stop) // which frees a write that the agent does not read
	l.watchdog.start(min(program.Silence(), startLimit), func(limit time.Duration) {
		l.lose(fmt.Errorf("%w: it has sent nothing for %v", errHangs, limit))
	})
	messages, toSDK := io.Pipe()
	l.conn = sdk.NewConnection(func(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
		defer l.watchdog.hold()()
		return serve(ctx, method, params)
	}, p.stdin, messages)
	l.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		defer close(l.heard)
		err := l.listen(hear, toSDK)
		// The SDK has taken in the last message once it reads on, so a last answer is not lost with its sender.
		_, _ = toSDK.Write([]byte("\n"))
		time.AfterFunc(grace/10, func() {
			l.lose(err)
			_ = toSDK.Close()
		})
	}()
	return l, nil
}

// listen reads the agent's output to its end. It hands on the updates itself, so that a slow
// frontend slows the agent down: the SDK would queue them, and hang up when its queue is full.
func (l *link) listen(hear func(string, json.RawMessage), toSDK io.Writer) error {
	defer l.stdout.Close()
	lines := bufio.NewScanner(l.stdout)
	lines.Buffer(nil, maxMessageBytes)
	for junk := 0; lines.Scan(); {
		var message struct {
			JSONRPC, Method string
			Params          json.RawMessage
		}
		if line := bytes.TrimSpace(lines.Bytes()); json.Unmarshal(line, &message) != nil || message.JSONRPC == "" {
			_, _ = fmt.Fprintf(&l.junk, "%s\n", line)
			if junk++; junk > maxJunk {
				return errJunk
			}
			continue
		}
		junk = 0
		resume := l.watchdog.hold()
		hear(message.Method, message.Params)
		if message.Method != sdk.ClientMethodSessionUpdate {
			_, _ = fmt.Fprintf(toSDK, "%s\n", lines.Bytes())
		}
		resume()
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w: it sent a line of more than %d MB", errJunk, maxMessageBytes>>20)
	}
	return errExited
}

// close ends the agent, and returns when nothing more will come from it.
func (l *link) close() {
	l.lose(context.Canceled)
	l.watchdog.hold()
	<-l.exited
	<-l.heard
}

// request gives the agent's answer, or an error with its fix.
func request[Response any](l *link, method string, params any) (Response, error) {
	response, err := sdk.SendRequest[Response](l.conn, l.ctx, method, params)
	if err == nil {
		return response, nil
	}
	refusal, answered := errors.AsType[*sdk.RequestError](err)
	if answered && refusal.Code == sdk.NewAuthRequired(nil).Code {
		return response, l.needsSignIn(refusal)
	}
	select {
	case <-l.ctx.Done(): // a write to a program that has died fails before its output ends
		return response, l.lost(context.Cause(l.ctx))
	case <-time.After(grace / 4):
	}
	if answered {
		err = errors.New(strings.TrimSpace(refusal.Message + " " + string(refusal.Data)))
	}
	return response, l.failure(fmt.Sprintf("failed at %s: %v", method, err), err.Error(), l.tryAlone())
}

func (l *link) lost(cause error) error {
	<-l.exited
	switch {
	case errors.Is(cause, errExited):
		return l.failure(fmt.Sprintf("%v (%s)", cause, l.ending()), "", l.tryAlone())
	case errors.Is(cause, errHangs):
		return l.failure(cause.Error(), "", `If it is only slow, raise its "timeout". `+l.tryAlone())
	}
	return l.failure(cause.Error(), "", l.tryAlone())
}

func (l *link) tryAlone() string {
	return fmt.Sprintf("See that `%s` works by itself, and that it is the command that serves ACP", l.CommandLine())
}

func (l *link) needsSignIn(refusal *sdk.RequestError) error {
	fix := "Sign in with its own program, or pass its key with `catena agent add --env NAME`"
	for _, method := range l.greeting.AuthMethods {
		if method.Agent != nil && method.Agent.Description != nil {
			fix += ". It says: " + *method.Agent.Description
		}
	}
	if l.Confine != nil {
		fix += ". In the sandbox it finds its sign-in only in a folder that --state names"
	}
	return fmt.Errorf("the agent %q needs a sign-in (%s)\n%s", l.Name, refusal.Message, fix)
}

// failure has the cause on its first line, and the fix after it.
func (l *link) failure(what, said, fix string) error {
	if junk := l.junk.String(); junk != "" {
		what += fmt.Sprintf("; in place of a message it printed %.200q", junk)
	}
	stderr := l.stderr.String()
	if stderr != "" {
		what += fmt.Sprintf("; its last words were %q", stderr)
	}
	if limits := l.explain(said + "\n" + stderr); limits != "" {
		fix = limits + "\nName what it needs with the --host, --state and --read of `catena agent add`"
	}
	return fmt.Errorf("the agent %q %s\n%s", l.Name, what, fix)
}

// open greets the agent and starts a session.
func (l *link) open() (session sdk.SessionId, err error) {
	l.greeting, err = request[sdk.InitializeResponse](l, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion:    sdk.ProtocolVersionNumber,
		ClientCapabilities: sdk.ClientCapabilities{Fs: sdk.FileSystemCapabilities{ReadTextFile: true, WriteTextFile: true}, Terminal: true},
	})
	if err != nil {
		return "", err
	}
	if version := l.greeting.ProtocolVersion; version != sdk.ProtocolVersionNumber {
		return "", l.failure(fmt.Sprintf("speaks version %d of ACP, and Catena version %d", version, sdk.ProtocolVersionNumber), "", "Update the older of the two")
	}
	opened, err := request[sdk.NewSessionResponse](l, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: l.Dir, McpServers: []sdk.McpServer{}})
	if err != nil || opened.Modes == nil {
		return opened.SessionId, err
	}
	// Agents that have several modes give this name to the one in which they ask.
	const asking = "default"
	for _, mode := range opened.Modes.AvailableModes {
		if mode.Id == asking && opened.Modes.CurrentModeId != asking {
			_, err = request[json.RawMessage](l, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: opened.SessionId, ModeId: asking})
		}
	}
	return opened.SessionId, err
}
