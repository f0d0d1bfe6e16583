package chaintest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/toolsets"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

func (h *scriptedHost) Generate(at engine.Address, req engine.Generation) (llm.Reply, error) {
	if req.Spent != nil {
		return llm.Reply{}, req.Spent
	}
	n := need{at: at, kinds: []kind{replyKind, errorKind, timeoutKind, cancelledKind}, request: &req.Request}
	e, err := h.take(n, "sends a model "+excerpt(lastText(&req.Request)), `{"reply": "…"}`)
	if err != nil {
		return llm.Reply{}, err
	}
	if e.Error != nil {
		noTools := req.NeedsTools && *e.Error == llm.ErrNoTools.Error()
		return llm.Reply{}, llm.StoredError{Text: *e.Error, NoTools: noTools}
	}
	message := &llm.Message{Role: llm.Assistant, Content: textOf(e.Reply), Thinking: e.Thinking}
	for _, call := range e.Calls {
		h.made++
		function := llm.Function{Name: call.Tool, Arguments: "{}"}
		if call.Args != nil {
			function.Arguments = textOf(call.Args)
		}
		message.CallTools = append(message.CallTools, llm.ToolCall{ID: "scripted_" + strconv.Itoa(h.made), Function: function})
	}
	return llm.Reply{Message: message, Stop: e.Stop, Model: e.Model, Usage: e.Tokens, Nudged: req.Nudge != ""}, nil
}

func lastText(req *llm.Request) string { return req.Messages[len(req.Messages)-1].Content }

func (h *scriptedHost) Decide(at engine.Address, call engine.Invocation) (engine.Verdict, error) {
	if call.Spent != nil {
		return engine.Verdict{}, call.Spent
	}
	verdict, _, err := h.effects.Explain(call.Call)
	if err != nil {
		return verdict, err
	}
	if h.policy == nil && verdict.Invalid == "" {
		verdict.Decision = policies.Decision{Action: policies.Allow}
	}
	h.judged[at] = verdict
	return verdict, nil
}

func (h *scriptedHost) Ask(at engine.Address, q engine.Question) (engine.Answer, error) {
	n := need{at: at, kinds: []kind{answerKind, approveKind, cancelledKind}}
	n.request = &llm.Request{Messages: []*llm.Message{{Content: q.Text}}}
	what, example := "asks "+excerpt(q.Text), `{"answer": "…"}`
	if q.Kind != engine.Inquiry {
		n.kinds, n.request = n.kinds[1:], nil
		what, example = "needs approval for "+excerpt(q.Verdict.Action.Title), `{"approve": true}`
	}
	e, err := h.take(n, what, example)
	if err != nil {
		return engine.Answer{}, err
	}
	answer := engine.Answer{Approved: e.Approve == nil || *e.Approve, Value: e.Answer, Reason: e.Reason, By: engine.ByPerson}
	if err := q.Check(answer); err != nil {
		return answer, h.leaveScript(e.pointer, "", "%q %s: %v", h.place(), what, err)
	}
	return answer, nil
}

func (h *scriptedHost) Call(at engine.Address, call engine.Invocation) (result engine.CallResult, err error) {
	defer func() { h.callEnded(at, cmp.Or(result.Outcome, engine.Done)) }()
	if call.Delegation != nil {
		return h.delegate(at, call.Delegation)
	}
	n := need{at: at, kinds: []kind{resultKind, errorKind, deniedKind, timeoutKind, cancelledKind}, command: call.Action.Command}
	toolset := schemas.CanonicalToolset(call.Toolset)
	example := `{"result": "…"}`
	switch toolset {
	case schemas.ShellToolset:
		example = `{"result": {"stdout": "…", "exit_code": 0}}`
	case schemas.EchoToolset, schemas.PrintToolset:
		// Among a model's calls, the next entry is that of another tool.
		if n.optional = true; h.current().task.Handler != chains.Tools {
			return repeat(toolset, call.Call)
		}
	}
	e, err := h.take(n, "calls "+excerpt(call.Action.Title), example)
	switch {
	case err != nil:
		return result, err
	case e == nil:
		return repeat(toolset, call.Call)
	case e.Error != nil:
		return engine.CallResult{Result: tools.Result{Text: *e.Error}, Outcome: engine.Failed}, nil
	case e.Denied != nil:
		return engine.CallResult{Result: tools.Result{Text: *e.Denied}, Outcome: engine.Denied}, nil
	}
	result = engine.CallResult{Result: tools.Result{Text: textOf(e.Result)}, Outcome: engine.Done}
	switch {
	case toolset == schemas.ShellToolset:
		if result.Result, err = commandResult(e.Result, call.Action.Command); err != nil {
			return result, h.leaveScript(e.pointer+"/result", "write its stdout as a text, or an object with stdout, stderr and exit_code", "this is not a command's result: %v", err)
		}
	case e.Result[0] != '"':
		result.Format = tools.JSON
	}
	return result, nil
}

// callEnded lists a call as made or denied. One that could not run at all is neither.
func (h *scriptedHost) callEnded(at engine.Address, outcome engine.Outcome) {
	verdict, judged := h.judged[at]
	delete(h.judged, at)
	switch {
	case !judged, verdict.Invalid != "", outcome == engine.Cancelled:
	case outcome == engine.Denied:
		h.denied = append(h.denied, verdict)
	default:
		h.calls = append(h.calls, verdict)
	}
}

// repeat runs echo or print, which have no effect and so need no script.
func repeat(toolset string, call tools.Call) (engine.CallResult, error) {
	for _, tool := range toolsets.Builtin() {
		if tool.Spec().Toolset == toolset {
			result, err := tool.Run(context.Background(), nil, call)
			return engine.CallResult{Result: result, Outcome: engine.Done}, err
		}
	}
	return engine.CallResult{}, fmt.Errorf("the toolset %q is not installed", toolset)
}

// commandResult fills in what a briefly written result leaves out.
func commandResult(written json.RawMessage, command string) (tools.Result, error) {
	var given struct {
		tools.CommandResult
		Success *bool `json:"success"`
	}
	given.Command = command
	if written[0] == '"' {
		given.Stdout = textOf(written)
	} else {
		decoder := json.NewDecoder(bytes.NewReader(written))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&given); err != nil {
			return tools.Result{}, err
		}
	}
	report := given.CommandResult
	report.Success = *cmp.Or(given.Success, new(report.ExitCode == 0))
	return tools.Result{Text: string(encode(report)), Format: tools.CommandJSON}, nil
}
