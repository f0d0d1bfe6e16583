package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// maxReasks is how often a model is told that its reply cannot be read.
const maxReasks = 2

// A reading turns a reply into what a task needs, or says what is wrong with it.
type reading struct {
	read func(llm.Reply) (result, error)
	// fault says what an unreadable reply does not do, and form what to answer with.
	fault, form string
	reasks      int
}

// An unreadable is the error for a model that gave no clear answer, however often it was asked.
type unreadable struct{ error }

// readReply reads a reply, and asks again while that cannot be done.
func (s *step) readReply(req Generation, reply llm.Reply, r reading) (result, error) {
	req.Tools = nil
	for n := 1; ; n++ {
		if reply.Stop != llm.StopLength { // which a shorter reply may mend
			if err := s.unfinished(reply); err != nil {
				return result{}, err
			}
		}
		res, problem := r.read(reply)
		if problem == nil || isHalt(problem) {
			return res, problem
		}
		if n > r.reasks {
			return result{}, &Failure{s.repliedAt, unreadable{fmt.Errorf("after %d tries the model's reply still %s: %w; it was %.300q",
				n, r.fault, problem, reply.Message.Content)}}
		}
		at := s.at.Part("reask" + strconv.Itoa(n))
		retrying := Retrying{Place: Place{at}, Reason: fmt.Sprintf("the reply %s: %s", r.fault, problem), Discarded: req.Show == chains.ShowAnswer}
		if err := s.host.Emit(retrying); err != nil {
			return result{}, err
		}
		correction := &llm.Message{Role: llm.User, Content: fmt.Sprintf("That reply cannot be used: %s. Answer again, with %s alone.", problem, r.form)}
		req.Messages = slices.Concat(req.Messages, []*llm.Message{withoutCalls(reply.Message), correction})
		var err error
		if reply, err = s.generate(at, req); err != nil {
			return result{}, err
		}
	}
}

// withoutCalls gives a reply that can be sent back. Servers refuse a call that has no result, and a message with nothing in it.
func withoutCalls(message *llm.Message) *llm.Message {
	if len(message.CallTools) == 0 {
		return message
	}
	return &llm.Message{Role: llm.Assistant, Content: cmp.Or(strings.TrimSpace(message.Content), "(A call of a tool.)")}
}

func schemaInstruction(instruction string, schema *chains.Schema) string {
	return strings.TrimSpace(instruction + "\n\nGive your final answer as JSON alone, valid against this JSON Schema:\n" + string(schema.JSON))
}

// typedOutput reads a reply as JSON of the task's schema.
func (s *step) typedOutput(req Generation, reply llm.Reply, schema *chains.Schema) (result, error) {
	reasks := maxReasks
	if len(req.Tools) > 0 {
		reasks++ // a provider constrains its output only when it is offered no tools
	}
	read := func(reply llm.Reply) (res result, err error) {
		switch {
		case s.repliedInFormat1():
			res.value, err = format1JSON(reply, schema)
		case reply.Stop != "":
			err = errCut
		case len(reply.Message.CallTools) > 0 && strings.TrimSpace(reply.Message.Content) == "":
			err = errors.New("it calls a tool, and none is offered")
		default:
			res.value, err = s.readJSON(reply.Message.Content, schema)
		}
		return result{res.value, executedTokens}, err
	}
	return s.readReply(req, reply, reading{read, "does not fit output_schema", "the JSON", reasks})
}
