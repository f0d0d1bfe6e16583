package engine

import (
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

var (
	toolCallTokens = []string{"tool_call", "tool-call"}
	executedTokens = []string{"executed"}
	// Contenox 0.19 gave the empty token when no tools were offered.
	plainChatTokens = []string{"executed", ""}
)

func (s *step) chat(input any) (result, error) {
	schema, err := s.task.Schema(&s.scope)
	if err != nil {
		return result{}, err
	}
	examples, err := s.examples(schema)
	if err != nil {
		return result{}, err
	}
	history, err := s.historyOf(input)
	if err != nil {
		return result{}, err
	}
	if len(history.unanswered()) > 0 {
		if history, _, err = s.answerCalls(s.at.Part("pending"), history); err != nil {
			return result{value: history}, err
		}
	}
	if schema == nil { // a typed reply is not kept, so it would leave the message unanswered
		if history, err = s.withSteering(history); err != nil {
			return result{value: history}, err
		}
	}
	req := Generation{Request: s.request, Show: s.show(), Keep: s.top}
	req.System, req.Tools = withInstructions(s.chatInstruction(), s.offer, s.serversSay), s.offer.forModel()
	req.Examples = examples
	if added := s.features.Instructions; added != "" && !s.serving {
		req.System = strings.TrimSpace(strings.TrimSpace(req.System) + "\n\n" + added)
	}
	if schema != nil {
		req.System, req.OutputSchema, req.Keep = schemaInstruction(req.System, schema), schema.JSON, false
	}
	if len(req.Tools) > 0 {
		req.Nudge = s.repeats.nudge(history)
	}
	history, reply, err := s.generateCompacting(&req, history)
	if err != nil {
		if _, given := input.(*History); !given {
			return result{}, err
		}
		return result{value: history}, err
	}
	s.repeats.noteReply(reply)
	if len(req.Tools) > 0 && len(reply.Message.CallTools) == 0 {
		s.limit = nil // the model could have gone on, and is done
	}
	if schema != nil && (len(reply.Message.CallTools) == 0 || s.isToolless(req)) {
		return s.typedOutput(req, reply, schema)
	}

	history = history.with(reply.Message)
	history.kept = reply.Kept
	history.Model, history.FinishReason = reply.Model, reply.Stop
	history.InputTokens, history.OutputTokens = reply.Usage.Input, reply.Usage.Output
	history.offer, history.Window = new(s.offer), reply.Window
	res := result{history, executedTokens}
	switch {
	case len(reply.Message.CallTools) > 0:
		res.tokens = toolCallTokens
	case len(req.Tools) == 0:
		res.tokens = plainChatTokens
	}
	err = s.unfinished(reply)
	switch {
	case err == nil:
		history.calls = s.expectCalls(reply)
		return res, nil
	case s.endsTurn(res):
		return res, s.host.Emit(Noticed{Place{s.at.Part("stop")}, earlyStopOf(reply).notice()})
	}
	return result{value: history}, err
}

// isToolless reports a task that has no tools, so that no later one is there to run a call in its reply.
func (s *step) isToolless(req Generation) bool {
	return len(req.Tools) == 0 && len(s.task.Grants.Toolsets) == 0 && s.task.Handler != chains.Agent && !s.repliedInFormat1()
}

func (s *step) historyOf(input any) (*History, error) {
	if history, ok := input.(*History); ok && len(history.Messages) > 0 {
		return history, nil
	}
	text, err := inputText(input)
	if err != nil {
		return nil, err
	}
	if s.retried { // the first attempt has stored it
		return &History{Messages: []*llm.Message{{Role: llm.User, Content: text}}}, nil
	}
	if s.task.Typed() { // its output is no history, so none of its messages are kept
		return &History{Messages: []*llm.Message{{Role: llm.User, Content: text}}}, nil
	}
	return s.add(llm.User, &History{}, llm.User, text)
}

// chatInstruction is the task's own instruction, or else that of the latest chat task with one.
func (s *step) chatInstruction() string {
	if s.task.Instruction != nil {
		s.instruction = s.request.System
	}
	if len(s.task.Grants.Toolsets) > 0 && len(s.offer.specs) == 0 {
		return strings.TrimSpace("No tools are available. Do not claim to have used one.\n\n" + s.instruction)
	}
	return s.instruction
}
