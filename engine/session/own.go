package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/internal/backticks"
	"github.com/catena/catena/schemas"
)

// RunOwn runs a shell line that the person typed. No policy, mode or sandbox bears on it, so
// it is never for text from elsewhere. The line and its output join the conversation, less
// their secrets, for the model's next turn. A command that fails is no error.
//
// The output shows as [engine.OutputDelta] while it comes, and then as [engine.Printed].
func (s *Session) RunOwn(ctx context.Context, line string) (Result, error) {
	if line = strings.TrimSpace(line); line == "" {
		return notStarted(fmt.Errorf("%w: put a command after the !, as in !git status", ErrBadCommand))
	}
	return s.exclusively(ctx, func(ctx context.Context) (Result, error) {
		if err := s.ready(); err != nil {
			return notStarted(err)
		}
		if s.state.Waiting() { // a message would come between the turn's call and its result
			return notStarted(errors.New("the last turn waits for an answer: give that or another message first, or drop it with /clear"))
		}
		_, vault, err := s.setUpNow()
		if err != nil {
			return notStarted(err)
		}
		ran, err := s.runShell(ctx, line, vault)
		if err != nil {
			return notStarted(err)
		}
		// No policy has asked before a file such as .env was read, and its keys are known from nowhere else.
		assigned := redact.Only(redact.InAssignments(line + "\n" + ran.Stdout + "\n" + ran.Stderr)...)
		line, output := assigned.Text(vault.Leaving.Text(line)), assigned.Text(vault.Leaving.Text(describeOutput(ran)))
		told := &llm.Message{Role: llm.User, Content: "I ran this command myself:\n" + fenced(line) + "\n" + output}
		if err := s.note(engine.Commanded{Text: "!" + line}, engine.Printed{Text: output}, engine.MessageAdded{Message: told}); err != nil {
			return notStarted(err)
		}
		return Result{Outcome: engine.Done, Text: output}, nil
	})
}

// runShell gives what a cancelled command had written, too.
func (s *Session) runShell(ctx context.Context, line string, vault *effects.Vault) (tools.CommandResult, error) {
	dir, err := filepath.EvalSymlinks(s.WorkDir())
	if err != nil {
		return tools.CommandResult{}, err
	}
	env := &tools.Env{Root: dir, Dir: dir}
	if stream := vault.Leaving.Stream(); s.opts.Show != nil {
		env.Output = func(text string) {
			s.opts.Show(Record{Time: time.Now(), Event: engine.OutputDelta{Text: stream.Next(text)}})
		}
	}
	// The person can stop it, and has no way to ask for more than a model's ten minutes.
	const noLimit = time.Duration(math.MaxInt64)
	args, _ := json.Marshal(map[string]string{"command": line, "timeout": noLimit.String()}) // any text is JSON
	// With an id the output is bounded as it is for a model.
	result, err := shell.Tools()[0].Run(ctx, env, tools.Call{ID: "own", Toolset: schemas.ShellToolset, Tool: schemas.ShellToolset, Args: args})
	if ran, started := (engine.CallResult{Result: result}).Command(); started {
		return ran, nil
	}
	return tools.CommandResult{}, cmp.Or(err, errors.New(result.Text))
}

func describeOutput(ran tools.CommandResult) string {
	text := "No output."
	if output := strings.Trim(strings.TrimRight(ran.Stdout, "\r\n")+"\n"+ran.Stderr, "\r\n"); output != "" {
		text = fenced(output)
	}
	if !ran.Success {
		text += "\nIt failed: " + cmp.Or(ran.Error, ran.Signal, fmt.Sprintf("exit code %d", ran.ExitCode)) + "."
	}
	return text
}

// fenced makes a Markdown code block that no line of the text can close.
func fenced(text string) string {
	fence := backticks.Fence(text)
	return fence + "\n" + text + "\n" + fence
}
