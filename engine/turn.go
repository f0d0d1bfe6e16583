package engine

import (
	"fmt"
	"strconv"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// maxSendBacks is how often the hooks at the end of a turn may send the agent back to work.
const maxSendBacks = 3

// runTurn runs the top frame between the hooks of a turn.
func (f *frame) runTurn(host Host) (value any, err error) {
	if !f.hasHooks() {
		return f.runChain(host)
	}
	prompt := chains.Text(Plain(f.scope.Input))
	for _, moment := range []Moment{SessionStart, OnPrompt} {
		if moment == SessionStart && !f.features.FirstTurn {
			continue
		}
		if err := f.hearPrompt(host, hookInput{Event: moment, Prompt: prompt}); err != nil {
			return nil, err
		}
	}
	for round := 1; ; round++ {
		if value, err = f.runChain(host); err != nil {
			return nil, err
		}
		answer := finalText(f.scope.Input, value)
		heard, err := f.fire(host, f.at, hookInput{Event: TurnEnd, Prompt: prompt, Answer: answer})
		if err != nil || !heard.objected {
			return value, err
		}
		at := Address("").Part("again" + strconv.Itoa(round))
		if round > maxSendBacks {
			return value, f.giveUp(host, at, heard.said)
		}
		if err := host.Emit(Noticed{Place{at}, "A hook sent the agent back: " + heard.said}); err != nil {
			return nil, err
		}
		if history, ok := value.(*History); ok {
			f.scope.Input = history
		} else if err := f.addToInput(host, at.Part("answer"), llm.Assistant, answer); err != nil {
			return nil, err
		}
		if err := f.addToInput(host, at, llm.User, "The work is not finished. A check reports:\n"+heard.said); err != nil {
			return nil, err
		}
		f.at, f.scope = at, chains.Scope{Input: f.scope.Input, Vars: f.scope.Vars, Tasks: map[string]any{}, Edges: map[chains.Edge]int{}}
	}
}

// giveUp fails a run to whose end a hook still objects. A person in a conversation is told, and can go on.
func (f *frame) giveUp(host Host, at Address, objection string) error {
	notice := Noticed{Place{at}, fmt.Sprintf("A hook still objects after %d more tries: %s", maxSendBacks, objection)}
	if f.features.Conversation || host.Format1(notice) {
		return host.Emit(notice)
	}
	return &Failure{at, fmt.Errorf("%w: a turn_end hook still objects after %d more tries: %s", ErrStuck, maxSendBacks, objection)}
}

func (f *frame) hearPrompt(host Host, in hookInput) error {
	heard, err := f.fire(host, f.at, in)
	switch {
	case err != nil || heard.said == "":
		return err
	case !heard.objected:
		return f.addToInput(host, f.at.Part(string(in.Event)), llm.User, heard.said)
	}
	if err := host.Emit(PromptRefused{}); err != nil {
		return err
	}
	return &Failure{Err: fmt.Errorf("a %s hook refused the prompt: %s", in.Event, heard.said)}
}

// addToInput gives the chain more to read. An input that is data is left as it is.
func (f *frame) addToInput(host Host, at Address, role llm.Role, text string) error {
	if text == "" {
		return nil
	}
	switch input := f.scope.Input.(type) {
	case string:
		f.scope.Input = input + "\n\n" + text
	case *History:
		message := &llm.Message{Role: role, Content: text}
		f.scope.Input = input.with(message)
		return host.Emit(MessageAdded{Place{at}, message})
	}
	return nil
}
