package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// An agent task is a loop of two steps that a chain can also spell out: a chat, and the running of
// its calls. Each round has an address of its own, as in "work/round#2", and is recorded and replayed
// like any visit. No event opens a round, so that frontends and tests see the one task that was written.

// agent is the "agent" handler. After a failure its value is the history so far, so that no call is made twice.
func (s *step) agent(input any) (result, error) {
	if s.task.ACP != "" {
		return s.outsideAgent(input)
	}
	value := input
	for n := 1; ; n++ {
		round := s.round(n, s.task)
		res, err := round.reply(value)
		if errors.Is(err, llm.ErrNoTools) { // under needs_tools, for a branch to find another way
			return result{}, nil
		}
		if err != nil {
			return result{value: partOf(res.value, value)}, err
		}
		history, isHistory := res.value.(*History)
		if !isHistory || len(history.unanswered()) == 0 {
			return s.agentResult(input, res.value), nil
		}
		if n > s.task.Rounds() {
			return s.stopAgent(input, round, history)
		}
		if value, _, err = round.answerCalls(round.at, history); err != nil {
			return result{value: value}, failedAt(round.at, err)
		}
	}
}

func (s *step) round(n int, task *chains.Task) *step {
	round := *s
	round.at, round.task = s.at.step("round", n), task
	return &round
}

// reply asks the model. Like a visit it looks up the settings and the tools, which a resumed run may have changed.
func (s *step) reply(input any) (result, error) {
	if err := s.begin(); err != nil {
		return result{}, err
	}
	if err := s.prepareRequest(); err != nil {
		return result{}, failedAt(s.at, err)
	}
	res, err := s.chat(input)
	return res, failedAt(s.at, err)
}

// partOf gives the first of the values that is a history, or nil.
func partOf(values ...any) any {
	for _, value := range values {
		if history, ok := value.(*History); ok {
			return history
		}
	}
	return nil
}

// agentResult gives the answer alone, unless there is a conversation that the next task may go on with.
func (s *step) agentResult(input, output any) result {
	_, givenHistory := input.(*History)
	if (givenHistory || s.features.Conversation) && !s.at.InLane() {
		return result{value: output}
	}
	return result{value: s.variable(output)}
}

// variable gives an output as templates and expressions read it. Of an agent's history that is the latest answer.
func (s *step) variable(output any) any {
	if history, ok := output.(*History); ok && s.task.Handler == chains.Agent {
		return finalText(s.taken, history)
	}
	return output
}

// errRoundLimit marks an agent that was stopped at max_rounds. A further attempt would only raise the limit.
var errRoundLimit = fmt.Errorf("%w at the limit", ErrStuck)

func (s *step) isAtRoundLimit(err error) bool {
	return s.task.Handler == chains.Agent && errors.Is(err, errRoundLimit)
}

// stopAgent refuses the calls of a round past the limit, and has the model say where the work stands.
func (s *step) stopAgent(input any, last *step, history *History) (result, error) {
	const wrapUp = "no more tool calls are allowed. Answer now from what you have, and say what is done and what is left"
	last.refusal = wrapUp
	history, _, err := last.answerCalls(last.at, history)
	if err != nil {
		return result{value: history}, failedAt(last.at, err)
	}
	toolless := *s.task
	toolless.Grants = chains.Grants{}
	closing := s.round(s.task.Rounds()+2, &toolless)
	closing.offer, closing.refusal = offer{}, wrapUp
	res, err := closing.reply(history)
	if err != nil {
		return result{value: partOf(res.value, history)}, err
	}
	answered := true
	if said, ok := res.value.(*History); ok && len(said.unanswered()) > 0 { // a model may call a tool that is not on offer
		answered = false
		if res.value, _, err = closing.answerCalls(closing.at, said); err != nil {
			return result{value: res.value}, failedAt(closing.at, err)
		}
	}

	at, rounds := s.at.Part("limit"), fmt.Sprintf("%d rounds", s.task.Rounds())
	if s.task.Rounds() == 1 {
		rounds = "1 round"
	}
	output := s.agentResult(input, res.value)
	switch {
	case s.task.OnFailure == nil && s.endsTurn(output):
		return output, s.host.Emit(Noticed{Place{at}, fmt.Sprintf(`Paused after %s of tool calls. Say "continue" to go on.`, rounds)})
	case s.task.AllowFailure && answered:
		return output, s.host.Emit(Noticed{Place{at}, fmt.Sprintf("Task %q was stopped after %s of tool calls, which allow_failure allows.", s.task.ID, rounds)})
	}
	err = fmt.Errorf(`%w of %s of tool calls, before the model had finished: raise the limit (max_rounds, or maxTurns in Markdown) in %s`, errRoundLimit, rounds, s.task.Pos.File)
	if said := strings.TrimSpace(finalText(history, res.value)); said != "" {
		const enough = 4 << 10
		err = fmt.Errorf("%w\nWhere the work stands: %s", err, tools.Truncate(said, enough))
	}
	return result{value: partOf(res.value, history.with(&llm.Message{Role: llm.Assistant, Content: chains.Text(res.value)}))}, &Failure{at, err}
}
