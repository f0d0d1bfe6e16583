package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

const (
	jobToolName    = "check_job"
	maxWaitSeconds = 60
)

// A jobTool reads and stops the commands that local_shell started in the background.
type jobTool struct{}

type jobArgs struct {
	Job  int     `json:"job"`
	Wait float64 `json:"wait"`
	Stop bool    `json:"stop"`
}

func (jobTool) Spec() tools.Spec {
	return tools.Spec{
		Toolset: schemas.AgentToolset, Name: jobToolName,
		Description: "Get a background command's new output, waiting up to wait seconds for some, or stop it.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"job":{"type":"integer"},` +
			`"wait":{"type":"number"},"stop":{"type":"boolean"}},"required":["job"]}`),
	}
}

func readJobArgs(call tools.Call) (jobArgs, error) {
	args, err := decodeArgs[jobArgs](call)
	if err == nil && args.Job <= 0 {
		err = errors.New("job must be the number that local_shell gave for a background command")
	}
	return args, err
}

func (jobTool) Describe(_ *tools.Env, call tools.Call) (tools.Action, error) {
	args, err := readJobArgs(call)
	verb := "read"
	if args.Stop {
		verb = "stop"
	}
	return tools.Action{Title: fmt.Sprintf("%s: %s job %d", jobToolName, verb, args.Job), Kind: tools.Other}, err
}

func (jobTool) Run(ctx context.Context, env *tools.Env, call tools.Call) (tools.Result, error) {
	args, err := readJobArgs(call)
	switch {
	case err != nil:
	case env.Jobs == nil:
		err = errors.New("there are no background commands outside a session")
	case args.Stop:
		err = env.Jobs.Stop(args.Job)
	}
	if err != nil {
		return tools.Result{}, err
	}
	wait := time.Duration(min(max(args.Wait, 0), maxWaitSeconds) * float64(time.Second))
	const ownWords = 160
	report, err := env.Jobs.Read(ctx, args.Job, wait, max(toolkit.ReadLimits(call).Room()-ownWords, ownWords))
	if report.Truncated && toolkit.FromTask(call) {
		return tools.Result{}, fmt.Errorf("job %d %s, but it wrote more than is kept between two looks; send its output to a file", args.Job, stateOf(report))
	}
	if report.Garbled && toolkit.FromTask(call) {
		return tools.Result{}, fmt.Errorf("job %d %s, but its output is not UTF-8; pipe it through iconv, or send it to a file", args.Job, stateOf(report))
	}
	if !toolkit.FromTask(call) {
		report.Stdout = toolkit.AsSeen(report.Stdout)
	}
	return tools.Result{Text: fmt.Sprintf("Job %d %s.\n%s", args.Job, stateOf(report), cmp.Or(report.Stdout, "(no new output)"))}, err
}

func stateOf(report tools.CommandResult) string {
	switch {
	case report.Running:
		return "is running"
	case report.Error != "":
		return "has ended: " + report.Error
	case report.Signal != "":
		return "has ended by " + report.Signal
	}
	return fmt.Sprintf("has ended with exit code %d", report.ExitCode)
}
