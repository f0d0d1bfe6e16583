package engine

import (
	"maps"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// enter makes the frame in which a body runs. It only reads the step's own
// frame, so lanes may call it at once.
func (s *step) enter(at Address, body *chains.Body, input any, vars map[string]any) (f *frame, err error) {
	if body.Chain != nil {
		f = newFrame(body.Chain, at, input)
		f.lineage = s.lineage
		f.meter = s.meterFor(body.Chain)
		f.scope.Vars, err = body.Chain.BindVars(vars)
	} else {
		f = newFrame(s.graph, at, input)
		f.lineage, f.instruction, f.inline = s.lineage, s.instruction, body.Tasks
		f.scope.Index, f.scope.Tasks, f.scope.Vars = s.scope.Index, maps.Clone(s.scope.Tasks), s.scope.Vars
		if vars != nil {
			f.scope.Vars = overlay(s.scope.Vars, vars)
		}
	}
	f.inputFromModel, f.callerReadsStatus = s.urls.modelSpoke, s.readsStatus
	if s.show() == chains.ShowNone {
		f.chatShow = chains.ShowNone
	}
	return f, err
}

func (f *frame) runBody(host Host) (value any, err error) {
	if f.inline != nil {
		value, err = f.run(host, f.inline)
	} else {
		value, err = f.runChain(host)
	}
	if err == nil {
		err = f.stoppedAtLimit(value)
	}
	return value, err
}

func (s *step) bodyVars() (map[string]any, error) {
	if s.task.BodyVars == nil {
		return nil, nil
	}
	value, err := s.task.BodyVars.Eval(&s.scope)
	vars, ok := Plain(value).(map[string]any)
	if err == nil && !ok {
		err = s.task.BodyVars.Errorf("vars gave %.200q, not an object", chains.Text(value))
	}
	if err != nil {
		return nil, err
	}
	return vars, tellSecrets(s.host, s.at.Part("body_vars"), redact.InVariables(vars))
}

// subChain is the "chain" handler.
func (s *step) subChain(input any) (result, error) {
	vars, err := s.bodyVars()
	if err != nil {
		return result{}, err
	}
	f, err := s.enter(s.at, s.task.Body, input, vars)
	if err != nil {
		return result{}, err
	}
	f.chatShow = s.show()
	value, err := f.runBody(s.host)
	if err == nil && s.task.HasFolder() { // the caller would run them in another folder
		err = f.leftCalls()
	}
	if err != nil {
		return result{}, err
	}
	s.stop, s.shortfalls = f.stop, s.shortfalls.plus(f.shortfalls)
	s.pending = append(s.unsettled(), f.unsettled()...) // the caller may be the one to run them
	text := finalText(input, value)
	if f.hasShown(text) {
		s.shown = text
	}
	// Of a body's conversation only its answer joins the session's.
	if _, isHistory := value.(*History); isHistory && s.top && text != "" {
		err = s.host.Emit(MessageAdded{Place{s.at.Part("output")}, &llm.Message{Role: llm.Assistant, Content: text}})
	}
	return result{value, executedTokens}, err
}

func (f *frame) hasShown(text string) bool {
	return strings.TrimSpace(text) == strings.TrimSpace(f.shown)
}
