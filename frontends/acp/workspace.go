package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"runtime"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/tools"
)

// terminalGrace is how long an editor may take over each step of ending a terminal.
const terminalGrace = time.Second

// workspace lends the tools those parts of the editor that it offers.
func (t *thread) workspace(string) tools.Workspace {
	var w tools.Workspace
	if t.offers.Fs.ReadTextFile {
		w.Reader = t
	}
	if t.offers.Fs.WriteTextFile {
		w.Writer = t
	}
	if t.offers.Terminal {
		w.Terminal = t
	}
	return w
}

// request calls the editor, and words its refusal for a model or a person.
func request[R any](ctx context.Context, t *thread, method string, params any) (reply R, err error) {
	if ctx.Err() != nil {
		return reply, context.Cause(ctx)
	}
	reply, err = sdk.SendRequest[R](t.agent.conn, ctx, method, params)
	refusal, refused := errors.AsType[*sdk.RequestError](err)
	switch {
	case !refused:
		return reply, err
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	case refusal.Code == codeNotFound && method == sdk.ClientMethodFsReadTextFile:
		return reply, fs.ErrNotExist
	case len(refusal.Data) > 0:
		return reply, fmt.Errorf("the editor refused %s: %s: %s", method, refusal.Message, refusal.Data)
	}
	return reply, fmt.Errorf("the editor refused %s: %s", method, refusal.Message)
}

// ReadFile implements [tools.FileReader].
func (t *thread) ReadFile(ctx context.Context, path string) (string, error) {
	reply, err := request[sdk.ReadTextFileResponse](ctx, t, sdk.ClientMethodFsReadTextFile,
		sdk.ReadTextFileRequest{SessionId: t.id, Path: path})
	return reply.Content, err
}

// WriteFile implements [tools.FileWriter].
func (t *thread) WriteFile(ctx context.Context, path, text string) error {
	_, err := request[sdk.WriteTextFileResponse](ctx, t, sdk.ClientMethodFsWriteTextFile,
		sdk.WriteTextFileRequest{SessionId: t.id, Path: path, Content: text})
	return err
}

// Execute implements [tools.Terminal].
func (t *thread) Execute(ctx context.Context, cmd tools.Command) (tools.Exit, error) {
	terminal, err := t.createTerminal(ctx, cmd)
	if err != nil {
		return tools.Exit{}, err
	}
	defer t.releaseTerminal(terminal)
	t.transcript.attachTerminal(cmd.Card, string(terminal))

	exit := tools.Exit{Code: -1}
	var output sdk.TerminalOutputResponse
	outputRequest := sdk.TerminalOutputRequest{SessionId: t.id, TerminalId: terminal}
	status, err := request[sdk.WaitForTerminalExitResponse](ctx, t, sdk.ClientMethodTerminalWaitForExit,
		sdk.WaitForTerminalExitRequest{SessionId: t.id, TerminalId: terminal})
	if err == nil {
		output, err = request[sdk.TerminalOutputResponse](ctx, t, sdk.ClientMethodTerminalOutput, outputRequest)
	} else {
		t.tidy(sdk.ClientMethodTerminalKill, sdk.KillTerminalRequest{SessionId: t.id, TerminalId: terminal})
		grace, cancel := context.WithTimeout(t.agent.life, terminalGrace)
		defer cancel()
		output, _ = request[sdk.TerminalOutputResponse](grace, t, sdk.ClientMethodTerminalOutput, outputRequest)
	}
	if status.ExitCode != nil {
		exit.Code = int(*status.ExitCode)
	}
	if status.Signal != nil {
		exit.Signal = *status.Signal
	}
	exit.Truncated = output.Truncated
	if _, writeErr := io.WriteString(cmd.Output, output.Output); err == nil {
		err = writeErr
	}
	return exit, err
}

func (t *thread) releaseTerminal(terminal sdk.TerminalId) {
	t.tidy(sdk.ClientMethodTerminalRelease, sdk.ReleaseTerminalRequest{SessionId: t.id, TerminalId: terminal})
}

// tidy sends a request that has to go out even when the turn is over.
func (t *thread) tidy(method string, params any) {
	ctx, cancel := context.WithTimeout(t.agent.life, terminalGrace)
	defer cancel()
	if err := t.agent.conn.SendRequestNoResult(ctx, method, params); err != nil {
		t.agent.log.Debug("ending a terminal", "method", method, "error", err)
	}
}

// createTerminal returns as soon as ctx ends, and releases a terminal that comes too late.
func (t *thread) createTerminal(ctx context.Context, cmd tools.Command) (sdk.TerminalId, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	shell, args := t.offers.shellCall(cmd)
	params := sdk.CreateTerminalRequest{
		SessionId: t.id, Command: shell, Args: args, Cwd: &cmd.Dir,
		OutputByteLimit: new(int64(cmd.MaxBytes)),
	}
	for _, variable := range cmd.Env {
		name, value, _ := strings.Cut(variable, "=")
		params.Env = append(params.Env, sdk.EnvVariable{Name: name, Value: value})
	}
	for _, name := range cmd.Without { // the protocol can empty a variable, but not remove it
		params.Env = append(params.Env, sdk.EnvVariable{Name: name})
	}
	type creation struct {
		terminal sdk.TerminalId
		err      error
	}
	created := make(chan creation)
	go func() {
		reply, err := request[sdk.CreateTerminalResponse](t.agent.life, t, sdk.ClientMethodTerminalCreate, params)
		select {
		case created <- creation{reply.TerminalId, err}:
		case <-ctx.Done():
			if err == nil {
				t.releaseTerminal(reply.TerminalId)
			}
		}
	}()
	select {
	case c := <-created:
		return c.terminal, c.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// shellCall runs a line in Bash, as the policy read it.
//
// Most editors pass each argument on whole, but VS Code's client joins them
// unquoted for a shell of its own, and leaves stdin open. The long form works in
// both, since `sh -c :` does nothing. Editors with Zed's terminal extension need
// none of this, and would show it on the card.
func (c *capabilities) shellCall(cmd tools.Command) (program string, args []string) {
	line, shell, starter := cmd.Line, "bash", "sh"
	if cmd.Sandboxed {
		shell, starter = "/bin/sh", "/bin/sh"
	} else if _, err := exec.LookPath(shell); err != nil {
		shell = "sh"
	}
	if strings.IndexAny(line, "-+") == 0 {
		line = " " + line // not an option of the shell
	}
	if c.displayTerminal || runtime.GOOS == "windows" {
		return shell, []string{"-c", line}
	}
	quotedLine := "'" + strings.ReplaceAll(line, "'", `'\''`) + "'"
	return starter, []string{"-c", ":; exec " + shell + " -c " + quotedLine + " </dev/null"}
}
