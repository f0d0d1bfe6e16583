package acpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/llm"
)

// maxNudges is how often an agent that gives up at a refusal is told the reason, and to go on.
const maxNudges = 5

// A client serves one agent for one task.
type client struct {
	Program
	host Host
	// ctx ends with the task, and busy counts what is then still to be closed.
	ctx  context.Context
	busy sync.WaitGroup

	mu        sync.Mutex
	ended     bool
	calls     map[sdk.ToolCallId]*toolCall // those under way
	grants    []*grant
	terminals map[string]*terminal
	opened    int // terminals
	answer    answer
	stirred   bool   // it has said something, or made a call
	refusal   string // of the agent's latest request, if it has said nothing since
	meter     meter
}

// Run starts an agent, gives it a task, and ends it. When ctx ends, the error is ctx's.
func Run(ctx context.Context, program Program, host Host, task Task) (Outcome, error) {
	serving, endServing := context.WithCancel(ctx)
	defer endServing()
	c := &client{Program: program, host: host, ctx: serving, calls: map[sdk.ToolCallId]*toolCall{}, terminals: map[string]*terminal{}}
	l, err := connect(program, c.hear, c.serve)
	if err != nil {
		return Outcome{}, err
	}
	answer, err := c.work(ctx, l, task)
	l.close()
	c.mu.Lock()
	c.ended = true
	c.mu.Unlock()
	c.closeCalls(err == nil)
	endServing()
	c.busy.Wait()
	if err != nil {
		err = cmp.Or(ctx.Err(), err)
	}
	return Outcome{Answer: answer, Usage: c.meter.total()}, err
}

// Try starts an agent and opens a session, to see that it can. It gives what the agent calls itself.
func Try(ctx context.Context, program Program) (title string, _ error) {
	l, err := connect(program, func(string, json.RawMessage) {}, func(_ context.Context, method string, _ json.RawMessage) (any, *sdk.RequestError) {
		return nil, sdk.NewMethodNotFound(method)
	})
	if err != nil {
		return "", err
	}
	defer l.close()
	defer context.AfterFunc(ctx, func() { l.lose(ctx.Err()) })()
	_, err = l.open()
	if info := l.greeting.AgentInfo; info != nil {
		return strings.TrimSpace(info.Name + " " + info.Version), err
	}
	return program.Command, err
}

func (c *client) work(ctx context.Context, l *link, task Task) (answer string, _ error) {
	opened := context.AfterFunc(ctx, func() { l.lose(ctx.Err()) })
	session, err := l.open()
	if opened(); err != nil {
		return "", err
	}
	l.watchdog.allow(c.Silence())
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { l.lose(ctx.Err()) })
		_ = l.conn.SendNotification(l.ctx, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: session})
	})()
	for prompt, nudges := task.Prompt, 0; prompt != ""; {
		var refusal string
		switch answer, refusal, err = c.turn(l, session, prompt); {
		case err != nil || ctx.Err() != nil:
			return "", cmp.Or(err, ctx.Err())
		case refusal == "" && task.Correct == nil:
			prompt = ""
		case refusal == "":
			prompt = task.Correct(answer)
		case nudges == maxNudges:
			return "", fmt.Errorf("the agent %q gave up without an answer, since its calls were refused. The last: %s", c.Name, refusal)
		default: // ACP lets a refusal give no reason, and some agents take one for the end of their turn
			prompt, nudges = "Your last call was refused. "+refusal+"\nGo on without it, or say what is left undone.", nudges+1
		}
	}
	return answer, nil
}

// turn sends a prompt. It gives the answer, or the refusal at which the agent fell silent.
func (c *client) turn(l *link, session sdk.SessionId, prompt string) (said, refusal string, _ error) {
	c.mu.Lock()
	c.answer = answer{}
	c.refusal = ""
	c.mu.Unlock()
	response, err := request[sdk.PromptResponse](l, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{
		SessionId: session, Prompt: []sdk.ContentBlock{sdk.TextBlock(c.Hide(prompt))},
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.endTurn(response.Usage, len(prompt)/llm.BytesPerToken)
	switch {
	case err != nil:
	case response.StopReason != sdk.StopReasonEndTurn && (response.StopReason != sdk.StopReasonCancelled || c.refusal == ""):
		err = fmt.Errorf("the agent %q %w", c.Name, earlyStop(response.StopReason))
	case !c.stirred: // which is how some tell of a model that they cannot reach
		err = l.failure("ended its turn without a word or a call", "", "See that its model answers when you run it by itself")
	}
	return c.answer.String(), c.refusal, err
}

func earlyStop(reason sdk.StopReason) error {
	switch reason {
	case sdk.StopReasonRefusal:
		return errors.New("refused the task")
	case sdk.StopReasonMaxTokens:
		return errors.New("stopped at its limit of tokens, before it had finished: raise that in its own settings, or ask for less at a time")
	case sdk.StopReasonMaxTurnRequests:
		return errors.New("stopped at its limit of requests, before it had finished: raise that in its own settings, or ask for less at a time")
	case sdk.StopReasonCancelled:
		return errors.New("cancelled its turn before it had finished")
	default:
		return fmt.Errorf("ended its turn for the unknown reason %q, so it may not have finished", reason)
	}
}

// serve answers one of the agent's requests.
func (c *client) serve(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	c.mu.Lock()
	if c.ended {
		c.mu.Unlock()
		return nil, failed("the task has ended")
	}
	c.busy.Add(1)
	c.mu.Unlock()
	defer c.busy.Done()
	switch method {
	case sdk.ClientMethodSessionRequestPermission:
		return answerWith(c.permission, params)
	case sdk.ClientMethodFsReadTextFile:
		return answerWith(c.readFile, params)
	case sdk.ClientMethodFsWriteTextFile:
		return answerWith(c.writeFile, params)
	case sdk.ClientMethodTerminalCreate:
		return answerWith(c.createTerminal, params)
	case sdk.ClientMethodTerminalOutput, sdk.ClientMethodTerminalWaitForExit, sdk.ClientMethodTerminalKill, sdk.ClientMethodTerminalRelease:
		return answerWith(func(r sdk.TerminalOutputRequest) (any, *sdk.RequestError) {
			return c.useTerminal(method, string(r.TerminalId))
		}, params)
	}
	return nil, sdk.NewMethodNotFound(method)
}

func answerWith[Request any](handle func(Request) (any, *sdk.RequestError), params json.RawMessage) (any, *sdk.RequestError) {
	var r Request
	if err := json.Unmarshal(params, &r); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return handle(r)
}

// failed has the reason as its message, which is the part that agents show their models.
func failed(why string) *sdk.RequestError {
	return sdk.NewRequestError(sdk.NewInternalError(nil).Code, why, nil)
}
