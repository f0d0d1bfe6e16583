package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// parallelReads bounds how many read-only calls of one reply run at once.
const parallelReads = 16

var (
	toolsExecutedTokens = []string{"tools_executed"}
	noCallsTokens       = []string{"no_calls_found"}
)

func (s *step) executeToolCalls(input any) (result, error) {
	history, ok := input.(*History)
	if !ok {
		return result{}, errors.New("the input is not a chat history: set input_var to the chat task whose calls should run")
	}
	if len(history.Messages) == 0 {
		return result{history, noopTokens}, nil
	}
	history, reached, err := s.answerCalls(s.at, history)
	if !reached {
		return result{history, noCallsTokens}, err
	}
	return result{history, toolsExecutedTokens}, err
}

// A batch is the open calls of one reply.
type batch struct {
	*step
	offered offer
	room    int
	// seen is what the model knew of files as it replied, and what its writes have made of them since.
	seen     []tools.FileVersion
	briefing *tools.Briefing // nil if the model was given no notes
	results  []CallResult    // by call; no outcome until the call has ended
	reads    []queuedRead    // allowed, and waiting to run together
}

type queuedRead struct {
	index int
	*gate
}

// answerCalls runs the history's open calls and returns it with their results,
// even after an error. reached says whether any call named a real tool.
func (s *step) answerCalls(at Address, history *History) (_ *History, reached bool, err error) {
	calls := history.unanswered()
	if len(calls) == 0 {
		return history, false, nil
	}
	history.calls.settle()
	for _, call := range calls {
		s.urls.compose(call.Function.Arguments)
	}
	b := batch{step: s, room: resultRoom(history, len(calls)), results: make([]CallResult, len(calls))}
	if b.offered, err = s.offeredTo(at, history); err != nil {
		return history, false, err
	}
	b.seen = history.filesSeen()
	if b.offered.withNotes {
		b.briefing = history.briefing()
	}
	for i, call := range calls {
		spec, known := b.offered.find(call.Function.Name)
		reached = reached || known
		if err = b.take(at.call(i), i, call, spec); err != nil {
			break
		}
	}
	err = cmp.Or(b.runReads(), err)

	for i, call := range calls {
		spec, _ := b.offered.find(call.Function.Name)
		if b.results[i].Outcome == Done {
			s.urls.giveResult(spec.Toolset, call.Function.Arguments, b.results[i].Text)
		}
		if err == nil {
			err = b.takeNotes(at.call(i), b.results[i].Notes)
		}
		if err == nil {
			err = s.goingInCircles(s.repeats.noteCall(at, call.Function, spec, b.results[i]))
		}
	}
	if err == nil {
		err = s.goingInCircles(s.repeats.endRound(at, calls[len(calls)-1].Function))
	}
	return history.with(ResultMessages(calls, b.results)...), reached, err
}

const failedPrefix = "Error: "

// message returns the result as the model that made the call reads it.
func (r CallResult) message(call llm.ToolCall) *llm.Message {
	switch {
	case r.Outcome == "":
		return llm.InterruptedResult(call)
	case r.Outcome == Failed:
		r.Text = failedPrefix + r.Text
	case r.Text == "":
		r.Text = "(empty)"
	}
	if r.Remark != "" {
		r.Text += "\n\nA hook adds: " + r.Remark
	}
	message := &llm.Message{Role: llm.ToolRole, ToolCallID: call.ID, Content: r.Text, Images: r.Images}
	if r.Saw != nil {
		message.Saw = []llm.FileVersion{*r.Saw}
	}
	return message
}

// offeredTo returns the tools that the history's last reply could call. For a
// history from outside the run, those are the ones this task grants.
func (s *step) offeredTo(at Address, history *History) (offer, error) {
	if history.offer != nil {
		return *history.offer, nil
	}
	setting, err := begin(s.host, at.Part("tools"), chains.NeedTools)
	return s.newOffer(setting.Tools, &s.task.Grants), err
}

// resultRoom shares out what is left of the window, in bytes. No result takes
// more than about a quarter of it, and none is cut to nothing: older messages
// can still make way.
func resultRoom(history *History, calls int) int {
	const reserve, bytesPerToken, least = 500, 3, 512
	window := cmp.Or(history.Window, usualWindow)
	left := (window - history.InputTokens - history.OutputTokens - reserve) * bytesPerToken
	return max(min(max(left, window/2)/calls, window), least)
}

// take decides a call, and runs it unless it can wait for other reads.
func (b *batch) take(at Address, index int, call llm.ToolCall, spec tools.Spec) error {
	if !spec.ReadOnly {
		// What a write would do depends on what the reads before it have seen.
		if err := b.runReads(); err != nil {
			return err
		}
	}
	g, err := b.decide(at, call, spec)
	if err != nil {
		return err
	}
	if spec.ReadOnly && g.allowed() {
		b.reads = append(b.reads, queuedRead{index, g})
		return nil
	}
	if err := b.runReads(); err != nil {
		return g.abandon(b.host, err)
	}
	b.results[index], err = g.pass(b.host)
	if saw := b.results[index].Saw; saw != nil && !spec.ReadOnly {
		b.seen = append(b.seen, *saw)
	}
	return err
}

func (b *batch) decide(at Address, call llm.ToolCall, spec tools.Spec) (*gate, error) {
	inv := Invocation{Keep: b.top, Hidden: b.show() == chains.ShowNone, Call: tools.Call{
		ID: call.ID, Toolset: spec.Toolset, Tool: cmp.Or(spec.Name, call.Function.Name), MaxBytes: b.room, Briefing: b.briefing,
		Args: []byte(call.Function.Arguments),
	}}
	switch {
	case b.refusal != "":
		return refuseCall(b.host, at, inv, b.refusal)
	case spec.Name == "":
		return refuseCall(b.host, at, inv, b.unknownTool(call.Function.Name))
	case !b.mayExecute(spec):
		return refuseCall(b.host, at, inv, fmt.Sprintf("%s is not available at this step", inv.Name()))
	}
	inv.Args = withTaskArgs(spec.Toolset, inv.Args, b.task.Tool.Args)
	inv.Limits = limitsFor(spec.Toolset, b.offered.grants, &b.task.Grants)
	if !spec.ReadOnly && schemas.CanonicalToolset(spec.Toolset) == schemas.FilesToolset {
		inv.Seen = slices.Clip(b.seen)
	}
	inv.Confirm = b.task.Handler == chains.Agent && grantedAs(b.task.Grants.Confirmed, schemas.CanonicalToolset(spec.Toolset), spec.Name) != ""
	inv.Given = b.urls.givesCall(spec.Toolset, inv.Args, b.usersArgs())
	if IsWorkflow(spec.Toolset, spec.Name) {
		return b.openWorkflow(at, inv)
	}
	return b.openGate(b.host, at, inv)
}

func (b *batch) unknownTool(name string) string {
	if len(b.offered.specs) == 0 {
		return fmt.Sprintf("there is no tool %.100q, and no tools are on offer", name)
	}
	names := make([]string, len(b.offered.specs))
	for i, spec := range b.offered.specs {
		names[i] = spec.Name
	}
	return fmt.Sprintf("there is no tool %.100q; the tools are %s", name, strings.Join(names, ", "))
}

// mayExecute applies the executing task's own grants, which can only narrow the offer.
func (b *batch) mayExecute(spec tools.Spec) bool {
	toolset, tool := schemas.CanonicalTool(spec.Toolset, spec.Name)
	grants := &b.task.Grants
	if isHidden(grants.Hidden, toolset, tool) {
		return false
	}
	if grants.Toolsets == nil {
		return true
	}
	return grantedAs(grants.Toolsets, toolset, tool) != ""
}

func (b *batch) runReads() (err error) {
	reads := b.reads
	b.reads = nil
	switch len(reads) {
	case 0:
		return nil
	case 1:
		b.results[reads[0].index], err = reads[0].pass(b.host)
		return err
	}
	waiting := slices.Clone(reads)
	err = b.host.Fork(reads[0].at, len(reads), parallelReads, func(lane Host, i int) (err error) {
		waiting[i].gate = nil
		b.results[reads[i].index], err = reads[i].pass(lane)
		return err
	})
	for _, read := range waiting {
		if read.gate != nil {
			err = read.abandon(b.host, err)
		}
	}
	return err
}
