package engine

import (
	"errors"
	"fmt"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

var toolTaskTokens = []string{"tools_executed", "ok"}

// callTool is the "tools" handler: one call, with no model involved.
func (s *step) callTool(input any) (result, error) {
	args, err := s.toolArgs(&s.scope, input)
	if err != nil {
		return result{}, err
	}
	call := Invocation{Hidden: s.show() == chains.ShowNone, Call: tools.Call{
		Toolset: s.task.Tool.Toolset, Tool: s.task.Tool.Tool, Limits: limitsFor(s.task.Tool.Toolset, &s.task.Grants),
	}}
	if call.Args, err = plainjson.Marshal(Plain(args)); err != nil {
		return result{}, fmt.Errorf("the arguments are not JSON: %w", err)
	}
	if call.Secrets, err = s.secretsOfCall(input); err != nil {
		return result{}, err
	}
	fromModel := s.argsFromModel()
	call.Given = !fromModel || s.urls.givesCall(call.Toolset, call.Args, s.usersArgs())
	// What a model wrote under the name of a header is no secret, and must not be hidden from the person.
	ownArgs := string(call.Args)
	if fromModel {
		s.urls.compose(ownArgs)
		ownArgs = chains.Text(s.usersArgs())
	}
	if err := tellSecrets(s.host, s.at.Part("headers"), redact.InHeaders(ownArgs)); err != nil {
		return result{}, err
	}
	g, err := s.openGate(s.host, s.at.call(0), call)
	if err != nil {
		return result{}, err
	}
	res, err := g.pass(s.host)
	if err != nil {
		return result{}, err
	}
	if res.Outcome != Done {
		return result{}, &Failure{g.at, fmt.Errorf("%s: %s", call.Name(), res.Text)}
	}
	s.writtenBy.note(call.Call, res)
	if g.skipped {
		s.skippedCall = s.task.ID
	}
	if err := s.checkMarks(res.Marks); err != nil {
		return result{}, &Failure{g.at, fmt.Errorf("%s: %w", call.Name(), err)}
	}
	if fromModel {
		s.urls.giveResult(call.Toolset, string(call.Args), res.Text)
	} else {
		s.urls.giveTaskResult(res.Text)
	}
	value, err := s.toolOutput(input, call.Call, res.Result)
	if err != nil {
		return result{}, err
	}
	if command, ok := value.(commandOutput); ok && command.failed() && !s.host.Format1(CallEnded{Place: Place{g.at}}) {
		// Reading "error" is one way to deal with a failure, so every failure has one.
		command["error"] = command.ending()
		if !s.readsStatus() {
			return result{value: command}, &Failure{g.at, command.failure()}
		}
	}
	if s.task.OutputTemplate == nil {
		return result{value, toolTaskTokens}, nil
	}
	text, err := s.task.OutputTemplate.RenderWith(&s.scope, value)
	if err != nil {
		return result{}, err
	}
	return result{value: text}, nil
}

// afterSkippedCall gives the likely cause of an error in a template or an expression: it reads a result that is not there.
func (f *frame) afterSkippedCall(err error) error {
	if _, inSource := errors.AsType[*chains.SourceError](err); !inSource || f.skippedCall == "" || isHalt(err) {
		return err
	}
	return fmt.Errorf("task %q has no result, since its call was rejected as a repeat (make a new run to be asked again), and then %w", f.skippedCall, err)
}

// readsStatus reports whether the chain deals with a command's failure in the task's output.
func (s *step) readsStatus() bool {
	if s.task.Handler == chains.Tools && s.task.AllowFailure {
		return true
	}
	use := s.task.StatusUse()
	return use.Read || use.Returned && s.callerReadsStatus != nil && s.callerReadsStatus()
}

func (s *step) toolOutput(input any, call tools.Call, res tools.Result) (any, error) {
	if history, ok := input.(*History); ok && s.task.Tool.ArgsExpr == nil {
		switch schemas.CanonicalToolset(call.Toolset) {
		case schemas.EchoToolset:
			return s.add("result", history, llm.Assistant, "Echo: "+res.Text)
		case schemas.PrintToolset:
			return s.add("result", history, llm.System, res.Text)
		}
	}
	return s.valueOf(call, res)
}

// toolArgs combines the task's args with its input, which can only add to them.
func (s *step) toolArgs(scope *chains.Scope, input any) (map[string]any, error) {
	tool := &s.task.Tool
	if tool.ArgsExpr != nil {
		value, err := tool.ArgsExpr.Eval(scope)
		computed, ok := asObject(value)
		if err == nil && !ok {
			err = tool.ArgsExpr.Errorf("args_expr gave %.200q, not an object", chains.Text(value))
		}
		return overlay(tool.Args, computed), err
	}
	object, isObject := asObject(input)
	if !isObject {
		object = argsFromValue(schemas.CanonicalToolset(tool.Toolset), input)
	}
	return overlay(object, tool.Args), nil
}

// modelWins reports the toolsets in which a model's arguments beat those of an execute_tool_calls task.
func modelWins(toolset string) bool {
	switch toolset {
	case schemas.FilesToolset, schemas.WebToolset, schemas.EchoToolset, schemas.PrintToolset:
		return true
	}
	return false
}

// argsFromValue gives the arguments that an input other than an object stands for.
func argsFromValue(toolset string, input any) map[string]any {
	history, isHistory := input.(*History)
	text, isText := input.(string)
	switch toolset {
	case schemas.FilesToolset, schemas.WebToolset:
		return nil
	case schemas.ShellToolset:
		if !isText || text == "" {
			return nil
		}
		return map[string]any{"stdin": text, "command": text}
	case schemas.PrintToolset:
		return map[string]any{"message": chains.Text(input)}
	case schemas.EchoToolset:
		if isHistory && history.last(llm.User) != nil {
			input = history.last(llm.User).Content
		}
		return map[string]any{"input": chains.Text(input)}
	}
	if isHistory {
		input = history.String()
	}
	if input == nil || input == any("") {
		return nil
	}
	return map[string]any{"input": input}
}

// withTaskArgs lays an execute_tool_calls task's args over those of a model's call.
func withTaskArgs(toolset string, modelArgs []byte, taskArgs map[string]any) []byte {
	toolset = schemas.CanonicalToolset(toolset)
	if len(taskArgs) == 0 || modelWins(toolset) && toolset != schemas.WebToolset {
		return modelArgs
	}
	value, _ := chains.DecodeJSON(modelArgs)
	object, ok := asObject(value)
	if !ok && len(modelArgs) > 0 {
		return modelArgs // the gate reports what is wrong with them
	}
	merged := overlay(object, taskArgs)
	if modelWins(toolset) {
		merged = overlay(taskArgs, object)
	}
	encoded, err := plainjson.Marshal(merged)
	if err != nil {
		return modelArgs
	}
	return encoded
}
