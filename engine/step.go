package engine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// A step is one visit to a task. Within an attempt, host and at are the attempt's.
type step struct {
	*frame
	host       Host
	task       *chains.Task
	at         Address
	retried    bool
	notes      int // that its expressions have given
	taken      any // the input, once it is chosen
	offer      offer
	serversSay map[string]string // their instructions, by toolset
	repliedAt  Address           // of the latest reply
	refusal    string            // if set, what every call of a model is told in place of running
	request    llm.Request       // as far as the task's own fields give it
}

// A result is what a handler gives. After a failure, value is the partial output or nil.
type result struct {
	value any
	// tokens are the spellings that a branch may match. With none, the token is the value's text.
	tokens []string
}

// A move is how a step leaves.
type move struct {
	value   any
	next    *chains.Task
	branch  *chains.Branch
	failure error // set when next is the on_failure task
}

// visit runs the step between its two events. An error ends the frame.
func (s *step) visit(previous any) (move, error) {
	place := Place{s.at}
	if err := s.host.Emit(StepStarted{place, s.task.ID, s.task.Handler, s.show()}); err != nil {
		return move{}, err
	}
	s.scope.Format1, s.scope.Stopped = s.host.Format1(StepStarted{Place: place}), s.stopped
	s.scope.Tell = s.tell
	m, err := s.perform(previous)
	err = failedAt(s.at, err)

	ended := StepEnded{Place: place, Task: s.task.ID, Outcome: Done, Branch: s.indexOf(m.branch), Input: s.taken, Output: m.value}
	if cause := errors.Join(err, m.failure); cause != nil {
		if ended.Outcome = OutcomeOf(cause); ended.Outcome == Failed {
			ended.Error = explained(cause).Error()
		}
	}
	if m.next != nil {
		ended.Next = m.next.ID
	}
	if emitErr := s.host.Emit(ended); err == nil {
		err = emitErr
	}
	return m, err
}

// perform returns an error for what on_failure does not cover: mistakes in the
// chain's own templates, variables and branches.
func (s *step) perform(previous any) (move, error) {
	if err := s.begin(); err != nil {
		return move{}, err
	}
	var input any
	err := s.computing(inputPart, func() (err error) {
		input, err = s.input(previous)
		return err
	})
	if _, lacksField := errors.AsType[*chains.MissingError](err); lacksField && s.task.OnFailure != nil {
		return s.recover(input, nil, failedAt(s.at, err)), nil
	}
	if err != nil {
		return move{}, err
	}
	s.taken = input
	if err := s.prepareRequest(); err != nil {
		return move{}, err
	}
	res, err := s.attempts(input)
	switch {
	case err == nil:
	case s.task.OnFailure == nil || isHalt(err) || s.stopsMap(err):
		return move{}, err
	default:
		return s.recover(input, res.value, err), nil
	}
	var m move
	err = s.computing(branchesPart, func() (err error) {
		if err = s.display(res.value); err == nil {
			m, err = s.transition(res)
		}
		return err
	})
	return m, err
}

func (s *step) stopped() error { return s.host.Stopped(s.at) }

func (s *step) tell(note string) error {
	s.notes++
	return s.host.Emit(Noticed{Place{s.at.Part("note" + strconv.Itoa(s.notes))}, fmt.Sprintf("Task %q: %s", s.task.ID, note)})
}

// computing holds the templates and conditions around a task's attempts to its timeout too.
func (s *step) computing(part string, work func() error) error {
	if s.task.Timeout == 0 {
		return work()
	}
	return s.within(s.at.Part(part), work)
}

// within does work under the task's timeout.
func (s *step) within(at Address, work func() error) error {
	host, stopped := s.host, s.scope.Stopped
	defer func() { s.host, s.scope.Stopped = host, stopped }()
	return host.Within(at, s.task.Timeout, func(limited Host) error {
		s.host, s.scope.Stopped = limited, s.stopped
		return work()
	})
}

func (s *step) begin() error {
	needs := s.task.Needs
	if len(s.task.Grants.Toolsets) > 0 && s.task.Handler.Chats() {
		needs |= chains.NeedTools
	}
	if needs == 0 {
		s.offer.grants = &s.task.Grants
		return nil
	}
	setting, err := begin(s.host, s.at, needs)
	if err != nil {
		return err
	}
	s.scope.Surroundings = setting.Surroundings
	s.urls.give(setting.ProjectNotes)
	s.offer = s.newOffer(setting.Tools, &s.task.Grants)
	s.serversSay = setting.Instructions
	s.offer.withNotes = s.task.ReadsNotes
	if s.task.Needs&chains.NeedTools != 0 {
		s.scope.Toolsets = s.offer.byToolset()
	}
	return nil
}

// input gives what the task works on. If its template fails, that is what the task was handed.
func (s *step) input(previous any) (input any, err error) {
	input = previous
	if name := s.task.InputVar; name != "" {
		var set bool
		if input, set = s.scope.Lookup(name); !set {
			return nil, fmt.Errorf("input_var %q is not set: no task of that name has run yet", name)
		}
	}
	if s.task.Prompt != nil {
		text, err := s.task.Prompt.Render(&s.scope)
		if err != nil {
			return input, err
		}
		input = text
	}
	if limit := s.task.InputMaxBytes; limit > 0 {
		switch v := input.(type) {
		case string:
			if len(v) > limit && s.task.TakesCommandLine() && !s.scope.Format1 {
				return nil, fmt.Errorf("the command has %d bytes, and input_max_bytes would cut it to %d: raise or remove that limit", len(v), limit)
			}
			input = head(v, limit)
		case *History:
			input = v.newest(limit)
		}
	}
	return input, nil
}

func (s *step) attempts(input any) (result, error) {
	if s.task.Retries == 0 && s.task.Timeout == 0 {
		res, err := s.handle(input)
		return res, failedAt(s.at, err)
	}
	for n := 0; ; n++ {
		attempt := *s
		attempt.at, attempt.retried = s.at.Retry(n), n > 0
		res, err := attempt.timed(input)
		if err == nil || n >= s.task.Retries || isHalt(err) || errors.Is(err, llm.ErrNoAccess) || s.isAtRoundLimit(err) {
			return res, failedAt(attempt.at, err)
		}
		partial, isHistory := res.value.(*History)
		cut := isHistory && stopOf(err) != ""
		switch {
		case cut:
			input = partial.withoutCutReply()
		case isHistory:
			input = partial // so that calls which have run do not run again
		}
		if err := s.host.Emit(Retrying{Place: Place{s.at.Retry(n + 1)}, Reason: err.Error(), Discarded: cut && s.show() == chains.ShowAnswer}); err != nil {
			return res, err
		}
	}
}

func (s *step) timed(input any) (res result, err error) {
	if s.task.Timeout == 0 {
		return s.handle(input)
	}
	err = s.within(s.at, func() (err error) {
		res, err = s.handle(input)
		return err
	})
	return res, err
}

var noopTokens = []string{"noop", "no_op"}

func (s *step) handle(input any) (result, error) {
	switch s.task.Handler {
	case chains.ChatCompletion:
		return s.chat(input)
	case chains.Agent:
		return s.inFolder(input, s.agent)
	case chains.ExecuteToolCalls:
		return s.executeToolCalls(input)
	case chains.Tools:
		return s.callTool(input)
	case chains.PromptToString:
		return s.promptToString(input)
	case chains.PromptToInt:
		return s.promptToInt(input)
	case chains.Route:
		return s.route(input)
	case chains.Eval:
		value, err := s.task.Expr.Eval(&s.scope)
		return result{value: value}, err
	case chains.Ask:
		return s.ask(input)
	case chains.Chain:
		return s.inFolder(input, s.subChain)
	case chains.Parallel:
		return s.bounded(s.parallel(input))
	case chains.Map:
		return s.bounded(s.mapItems())
	case chains.Noop:
		return result{input, noopTokens}, nil
	case chains.Wait:
		return s.wait(input)
	case chains.RaiseError:
		return result{}, s.raise(input)
	}
	return result{}, fmt.Errorf("unknown handler %q", s.task.Handler)
}

// bounded fails a result that gathers other values, if a loop has made it too deep or too
// large. A map's items are measured one by one, since a batch may have any number of them.
func (s *step) bounded(res result, err error) (result, error) {
	items, isList := res.value.([]any)
	if !isList && err == nil {
		err = s.scope.CheckValue(res.value)
	}
	for i := 0; i < len(items) && err == nil; i++ {
		err = s.scope.CheckValue(items[i : i+1])
	}
	if errors.Is(err, chains.ErrUnfitValue) {
		return result{}, err
	}
	return res, err
}

// recover takes the on_failure edge.
func (s *step) recover(input, partial any, failure error) move {
	value := partial
	if value == nil {
		value = input
	}
	s.scope.LastError = failure.Error()
	s.scope.Tasks[s.task.ID+"_error"] = s.scope.LastError
	return move{value: value, next: s.task.OnFailure, failure: failure}
}

// withNotice gives a model that handles a failure something to answer, where the value has nothing.
func withNotice(value any, taskID string, failure error) any {
	notice := fmt.Sprintf("The task %q failed: %s", taskID, failure)
	switch v := value.(type) {
	case string:
		if strings.TrimSpace(v) == "" {
			value = notice
		}
	case *History:
		if v.last(llm.User) == nil && v.last(llm.Assistant) == nil && v.last(llm.ToolRole) == nil {
			value = v.with(&llm.Message{Role: llm.User, Content: notice})
		}
	}
	return value
}
