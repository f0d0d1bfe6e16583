package engine

import (
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// Features are what a session adds around a chain. The zero value adds nothing.
type Features struct {
	// Conversation says that the input is the session's own history, so that compacting it lasts.
	Conversation bool `json:"conversation,omitempty"`
	// FirstTurn fires the hooks for the start of a session.
	FirstTurn bool `json:"first_turn,omitempty"`
	// Questions offers models the tool that asks the person.
	Questions bool `json:"questions,omitempty"`
	// Workflows offers models the tool that runs a chain of their own writing.
	Workflows bool `json:"workflows,omitempty"`
	// Compaction summarises a history that is about to outgrow its window.
	Compaction bool   `json:"compaction,omitempty"`
	Hooks      []Hook `json:"hooks,omitempty"`
	// Instructions follow the system instruction of each chat task, except in a hook, the judge or a compaction.
	Instructions string `json:"instructions,omitempty"`
	// Budget is the most that the policy lets the run spend. Zero fields set no limit.
	Budget Spending `json:"budget,omitzero"`
	// Limit replaces limits in the budget of the run's chain, and Raised in those of the chains inside it, by name.
	Limit  chains.Budget            `json:"limit,omitzero"`
	Raised map[string]chains.Budget `json:"raised,omitempty"`
	// Calls, if set, counts the run's tool calls with those of other runs. It is not stored.
	Calls *CallBudget `json:"-"`
	// PlacesErrors has a lane's collected error name the file and line of the template or expression
	// at fault. A run that was stored without it must give the texts that it gave then.
	PlacesErrors bool `json:"places_errors,omitempty"`
}

// A Hook runs a command or a chain at some moment. It objects by failing.
type Hook struct {
	On Moment `json:"on"`
	// Match holds globs, separated by "|", on "toolset.tool" or on either half. Empty matches every tool.
	Match   string        `json:"match,omitempty"`
	Command string        `json:"command,omitempty"`
	Chain   string        `json:"chain,omitempty"`
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	// Dir is where the command runs.
	Dir string `json:"dir,omitempty"`
	// Pin is the digest of the files that a project's hook named when its run began. The user's own hooks have none.
	Pin string `json:"pin,omitempty"`
	// Broken says why the hook cannot run. It then objects to whatever it covers.
	Broken string `json:"broken,omitempty"`
}

// A Moment is when a hook runs.
type Moment string

// The moments.
const (
	SessionStart Moment = "session_start"
	OnPrompt     Moment = "prompt"
	BeforeTool   Moment = "before_tool"
	AfterTool    Moment = "after_tool"
	TurnEnd      Moment = "turn_end"
)

// The chains that the engine itself asks its Host for.
const (
	AgentChain   = "agent"
	CompactChain = "compact"
	JudgeChain   = "judge"
)

// A lineage is what a frame passes on to every frame inside it.
type lineage struct {
	features *Features
	root     *chains.Graph // the run's own chain
	meter    *meter
	agents   int // how many sub-agents deep
	// writtenBy is set within a workflow.
	writtenBy *author
	// serving marks a hook, the judge or a compaction, which set off none of these.
	serving bool
	inMap   bool
	urls    *provenance
	// inputFromModel says that the frame's input and variables may hold a model's words.
	inputFromModel bool
	// turnPrompt is the message that began a conversation's turn.
	turnPrompt *llm.Message
}

// serve runs a chain in the engine's own service, out of the person's sight.
func (f *frame) serve(host Host, at Address, graph *chains.Graph, input any) (value any, err error) {
	inner := newFrame(graph, at, input)
	inner.lineage, inner.chatShow = f.lineage, chains.ShowNone
	inner.serving, inner.meter = true, f.meterFor(graph)
	inner.writtenBy = nil // the chain is the user's, wherever it is set off
	inner.urls, inner.inputFromModel = f.urls.inner(), true
	inner.urls.giveChain(graph)
	if inner.scope.Vars, err = graph.BindVars(nil); err != nil {
		return nil, err
	}
	return inner.runChain(host)
}
