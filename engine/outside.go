package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// An outside agent is another program, whose state no record holds, so its work cannot be taken
// up in the middle. To the interpreter all of that work is one tool call: it is judged, recorded,
// replayed, and put to the person after a crash, like any other. What the agent asks for meanwhile
// passes the gate at addresses inside that call. Those records are for people: no replay comes to them.

// A Delegation is what a Host needs to make the call that runs an outside agent.
// Its functions are safe for concurrent use, until the call returns.
type Delegation struct {
	Prompt string
	// Show is how the agent's text is shown.
	Show chains.Show
	// Gate takes one of the agent's calls from its verdict to its end. A question about it is [Question.Live].
	Gate func(host Host, at Address, call tools.Call) (CallResult, error)
	// Count counts a call that the agent has made unasked, and is the error for one too many.
	Count func(at Address) error
	// Correct, unless it is nil, gives a further prompt for an answer that will not do, or "".
	Correct func(answer string) string
}

// DelegationArgs are the arguments of a call of [schemas.ACPAgentToolset].
type DelegationArgs struct {
	Prompt string `json:"prompt"`
}

// A Bill is what an outside agent has used of the budgets.
type Bill struct {
	Usage llm.Usage `json:"usage,omitzero"`
	Calls int64     `json:"calls,omitempty"`
}

// Nth returns the address of one of the things that happen, in order, inside the call at a.
func (a Address) Nth(index int) Address { return a.call(index) }

// outsideAgent is the "agent" handler of a task with "acp".
func (s *step) outsideAgent(input any) (result, error) {
	schema, err := s.task.Schema(&s.scope)
	if err != nil {
		return result{}, err
	}
	history, err := s.historyOf(input)
	if err != nil {
		return result{}, err
	}
	prompt, err := s.briefOf(history, schema)
	if err != nil {
		return result{}, err
	}
	g, answer, err := s.delegate(prompt, schema)
	if err != nil {
		return result{}, err
	}
	s.urls.modelSpoke = true
	if schema != nil {
		value, err := s.readJSON(answer, schema)
		if err != nil && !isHalt(err) {
			err = &Failure{g.at, fmt.Errorf("the answer of the agent %q does not fit output_schema: %w; it was %.300q", s.task.ACP, err, answer)}
		}
		return result{value: value}, err
	}
	history, err = s.add("output", history, llm.Assistant, answer)
	return s.agentResult(input, history), err
}

// briefOf writes all that the agent is to know as one prompt, since ACP has no other place for it.
func (s *step) briefOf(history *History, schema *chains.Schema) (string, error) {
	parts := []string{s.request.System}
	if !s.serving {
		parts = append(parts, s.features.Instructions)
	}
	last := len(history.Messages) - 1
	if len(history.Messages[last].Images) > 0 {
		return "", errors.New("an outside agent is given text alone: save the image in the project, and name its path")
	}
	var earlier []string
	for _, message := range history.Messages[:last] {
		if message.Role != llm.ToolRole && strings.TrimSpace(message.Content) != "" {
			earlier = append(earlier, fmt.Sprintf("%s: %s", message.Role, message.Content))
		}
	}
	if earlier != nil {
		parts = append(parts, "<earlier_conversation>\n"+strings.Join(earlier, "\n\n")+"\n</earlier_conversation>")
	}
	var brief string
	for _, part := range append(parts, history.String()) {
		brief = strings.TrimSpace(brief + "\n\n" + part)
	}
	switch {
	case brief == "":
		return "", errors.New("there is nothing to tell the agent: give the run an input, or the task a prompt_template")
	case schema != nil:
		return schemaInstruction(brief, schema), nil
	}
	return brief, nil
}

// delegate makes the call that runs the agent, and gives its answer.
func (s *step) delegate(prompt string, schema *chains.Schema) (_ *gate, answer string, _ error) {
	var counted atomic.Int64
	call := Invocation{Call: tools.Call{Toolset: schemas.ACPAgentToolset, Tool: s.task.ACP}, Hidden: true, Delegation: s.delegation(prompt, schema, &counted)}
	call.Args, _ = plainjson.Marshal(DelegationArgs{prompt}) // it is a text
	call.Spent = s.meter.refuseRequest(s.at.call(0))
	g, err := openGate(s.host, s.at.call(0), call)
	if err != nil {
		return g, "", err
	}
	g.frame, g.call.Spent = s.frame, nil
	res, err := g.pass(s.host)
	if err != nil {
		return g, "", err
	}
	bill := cmp.Or(res.Bill, &Bill{})
	if !g.verdict.Reused {
		spent := spendingOf(bill.Usage)
		spent.Calls = bill.Calls - counted.Load() // all of them, in a replay
		s.meter.add(spent)
	}
	switch {
	case res.Outcome == Denied:
		return g, "", &Failure{g.at, fmt.Errorf("the agent %q was not started. %s", s.task.ACP, res.Text)}
	case res.Outcome != Done:
		return g, "", &Failure{g.at, errors.New(res.Text)}
	case s.meter.needsPrice() && !bill.Usage.Cost().Known:
		return g, "", fatal(s.at.Part("price"), fmt.Errorf("a budget in usd cannot hold, since the agent %q does not say what it costs: limit tokens or time instead", s.task.ACP))
	case res.Bill != nil && s.show() == chains.ShowAnswer:
		s.shown = res.Text
	}
	return g, res.Text, nil
}

func (s *step) delegation(prompt string, schema *chains.Schema, counted *atomic.Int64) *Delegation {
	d := &Delegation{Prompt: prompt, Show: s.show()}
	d.Count = func(at Address) error {
		counted.Add(1)
		return s.meter.takeCall(at)
	}
	d.Gate = func(host Host, at Address, call tools.Call) (CallResult, error) {
		counted.Add(1)
		g, err := s.openGate(host, at, Invocation{Call: call, Hidden: d.Show == chains.ShowNone})
		if err != nil {
			return CallResult{}, err
		}
		return g.try(host, Question{Kind: Approval, Live: true})
	}
	if schema != nil {
		reasks := 0
		d.Correct = func(answer string) string {
			if _, problem := s.readJSON(answer, schema); problem != nil && !isHalt(problem) && reasks < maxReasks {
				reasks++
				return fmt.Sprintf("That reply cannot be used: %s. Answer again, with the JSON alone.", problem)
			}
			return ""
		}
	}
	return d
}
