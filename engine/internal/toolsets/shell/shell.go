// Package shell provides local_shell, which runs a command in a process of its
// own or in the editor's terminal.
package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// Tools returns local_shell.local_shell.
func Tools() []tools.Tool { return []tools.Tool{tool{}} }

type tool struct{}

func (tool) Spec() tools.Spec {
	return tools.Spec{
		Toolset: schemas.ShellToolset, Name: schemas.ShellToolset,
		Description: "Run a shell command line. Default timeout: 10m. Use background for a server or watcher.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"},` +
			`"cwd":{"type":"string"},"timeout":{"type":"string"},"background":{"type":"boolean"}},"required":["command"]}`),
	}
}

func (tool) Describe(env *tools.Env, call tools.Call) (tools.Action, error) {
	c, err := parseCommand(env, call)
	if err != nil {
		return tools.Action{}, err
	}
	name := schemas.ShellToolset
	if c.terminal != nil {
		name = "acp_terminal.exec"
	} else if c.background {
		name += " (background)"
	}
	action := tools.Action{Title: name + ": " + c.line, Kind: tools.Execute, Path: c.dir, Command: c.line}
	if c.outside {
		action.Title, action.Sandbox = name+" (outside the sandbox): "+c.line, tools.OutsideSandbox
	}
	return action, nil
}

func (tool) Run(ctx context.Context, env *tools.Env, call tools.Call) (tools.Result, error) {
	c, err := parseCommand(env, call)
	if err != nil {
		return tools.Result{}, err
	}
	if err := c.confine(env); err != nil {
		return tools.Result{}, err
	}
	if c.background {
		return c.startInBackground(ctx, env, toolkit.FromTask(call))
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	out := newOutput(c.room)
	out.escapes = toolkit.FromTask(call)
	if !toolkit.FromTask(call) {
		out.stdout.collapse()
		out.stderr.collapse()
	}
	started := time.Now()
	exit, err := c.execute(limited, env, out)
	out.stdout.finish()
	out.stderr.finish()
	c.explainLimit(out, exit.Code != 0, !toolkit.FromTask(call))
	report := tools.CommandResult{
		ExitCode: exit.Code, Signal: exit.Signal, Truncated: exit.Truncated, Success: err == nil && exit.Code == 0,
		Command: c.line, Seconds: secondsSince(started),
	}
	if err == nil {
		err = ConfirmEnd(ctx, env, started, exit)
	}
	switch {
	case err == nil:
	case ctx.Err() != nil || errors.Is(err, tools.ErrKilled):
		report.Success, report.ExitCode, report.Error = false, -1, "cancelled"
		err = cmp.Or(ctx.Err(), err)
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		report.ExitCode, report.Error, err = -1, fmt.Sprintf("timed out after %s; give a longer timeout if it needs one", c.timeout), nil
	default:
		return tools.Result{}, err
	}
	needsWhole := err == nil && toolkit.FromTask(call)
	if needsWhole && out.stdout.total > int64(c.room) {
		return tools.Result{}, c.outputCut() // before megabytes are encoded for nobody
	}
	result, whole := out.result(report)
	// A hook's stderr is only ever read by a model or a person.
	if needsWhole && (!whole.stdout || !whole.stderr && !call.Configured) {
		return result, c.outputCut()
	}
	if needsWhole && !c.escapeBytes && !call.Configured && !utf8.ValidString(out.stdout.text(c.room)) {
		return result, errors.New(`the command ran, but its output is not UTF-8; pipe it through iconv or base64, ` +
			`send it to a file, or give "escape_bytes": true to get such bytes as \xNN`)
	}
	return result, err
}

func (c *command) outputCut() error {
	return fmt.Errorf("the command ran, but its output was cut to fit the limit of %d bytes; send it to a file, or filter it", c.room)
}

// execute returns an error only if the command did not start or ctx ended it.
func (c *command) execute(ctx context.Context, env *tools.Env, out *output) (tools.Exit, error) {
	if c.terminal != nil {
		// The editor shows its terminal itself, so there is no live output to pass on.
		return c.terminal.Execute(ctx, tools.Command{
			Card: env.Card, Line: c.script, Dir: c.dir, Env: unattended, Without: env.SecretNames,
			Output: &out.stdout, MaxBytes: max(c.room, terminalBytes), Sandboxed: env.Confine != nil,
		})
	}
	if env.Output != nil {
		live := startLive(env.Output)
		defer live.finish()
		out.stdout.live, out.stderr.live = live, live
	}
	return c.runProcess(ctx, env, out)
}

// terminalBytes is more than a model is given, because Zed keeps only the start
// of a long output, and the end is where a build says what went wrong.
const terminalBytes = 1 << 20
