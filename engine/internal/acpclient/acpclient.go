// Package acpclient runs another agent's program for one task, as its client in the Agent
// Client Protocol. It decides nothing: it puts what the agent asks for as calls of Catena's own
// tools, and leaves them to a [Host]. When a task has ended, so has the program and all that it started.
package acpclient

import (
	"context"
	"os/exec"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// A Program is an agent, and where it runs.
type Program struct {
	config.ACPAgent
	Dir string
	// Variables, as NAME=VALUE, take the place of Catena's own.
	Variables []string
	// Without lists variables that it inherits only if its entry names them, as with those that are named like secrets.
	Without []string
	// Confine, unless it is nil, puts the command in the sandbox. It gives what explains a failure there.
	Confine func(*exec.Cmd) (explain func(output string) string, _ error)
	// Hide takes the secrets out of a text for the agent.
	Hide func(string) string
}

// An Act is something that the agent does by itself, as the call of Catena's that would do the same.
type Act struct {
	tools.Call
	// Change is the edit as the agent shows it, if it does.
	Change *tools.Change
}

// A Host shows what an agent does, and has the say in what it may do. Its methods are called side by side.
// A call that was refused or has failed is no error: to stop the agent, a Host ends the context of [Run].
type Host interface {
	// Say is given the next piece of text or thought.
	Say(llm.Delta)
	// Plan is given the agent's whole task list.
	Plan([]engine.Todo)
	// Make takes a call through the gate, and makes it.
	Make(ctx context.Context, call tools.Call, watch Watcher) engine.CallResult
	// MakePermitted makes a call that is the doing of an act which [Host.Permit] has let through.
	MakePermitted(ctx context.Context, call tools.Call, watch Watcher) engine.CallResult
	// Permit takes an act through the gate. If it passes, perform lets the agent do it, and gives what came of that.
	Permit(ctx context.Context, act Act, perform func(context.Context) (string, error)) engine.CallResult
	// Witness is told of an act that the agent has made without asking.
	Witness(act Act, result engine.CallResult)
}

// A Watcher follows a call. Either part may be nil.
type Watcher struct {
	Started func()
	Output  func(string)
}

// Start says that the call is about to run.
func (w Watcher) Start() {
	if w.Started != nil {
		w.Started()
	}
}

// Write passes on a piece of its output.
func (w Watcher) Write(text string) {
	if w.Output != nil {
		w.Output(text)
	}
}

// A Task is what the agent is to do.
type Task struct {
	Prompt string
	// Correct, unless it is nil, gives a further prompt for an answer that will not do, or "".
	Correct func(answer string) string
}

// An Outcome is what a task gave. Beside an error it has the Usage.
type Outcome struct {
	// Answer is the last that the agent said, from the call before that on.
	Answer string
	Usage  llm.Usage
}
