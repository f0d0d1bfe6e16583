package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/lua"
	"github.com/catena/catena/engine/internal/slash"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// continuedMark follows a command in the name of each of its handler's runs but the first.
const continuedMark = " (continued)"

// A luaHandler is the [lua.Host] of one command. Its calls share a run, which ends before each
// prompt or command that the handler starts, since a session runs one thing at a time.
type luaHandler struct {
	session *Session
	ctx     context.Context
	// typed loses its attachments to the first prompt or command.
	typed slash.Line
	// run is nil between two.
	run *scriptRun
	// result and failure are those of the latest thing that has ended, and will be the command's.
	result  Result
	failure error
	said    string // since then
}

func (s *Session) runLua(ctx context.Context, command *lua.Command, typed slash.Line) (Result, error) {
	call, err := command.Read(typed.Args)
	if err != nil {
		return notStarted(fmt.Errorf("%w: /%s %w: write %s", ErrBadCommand, typed.Name, err, strings.TrimSpace("/"+typed.Name+" "+command.Hint)))
	}
	switch open, err := s.openInquiry(); {
	case err != nil:
		return notStarted(err)
	case open != nil && open.Question.Plan == "":
		return notStarted(fmt.Errorf("%w: a question is still open: answer it before /%s, or drop it with /clear", ErrBadCommand, typed.Name))
	}
	ctx, end := s.beginLuaCommand(ctx)
	defer end()
	h := &luaHandler{session: s, ctx: ctx, typed: typed}
	if h.run, err = s.openScriptRun(ctx, typed.String()); err != nil {
		return notStarted(err)
	}
	defer s.shedOvergrownLua()
	return h.finish(call.Run(ctx, h))
}

func (h *luaHandler) finish(err error) (Result, error) {
	_, halted := errors.AsType[*engine.Halt](err)
	switch outOfTime, isOutOfTime := errors.AsType[*engine.Halt](context.Cause(h.ctx)); {
	case isOutOfTime && err != nil:
		err = outOfTime
	case h.ctx.Err() != nil && err != nil:
		err = &engine.Halt{Err: h.ctx.Err()}
	case err != nil && !halted:
		if h.failure != nil {
			_ = h.notice(h.failure.Error()) // the command fails either way
		}
		err = fmt.Errorf("/%s failed: %w", h.typed.Name, err)
	case err == nil && len(h.typed.Attached) > 0:
		err = h.notice(fmt.Sprintf("/%s sent no prompt, so what came with it was not used.", h.typed.Name))
	}
	result := h.result
	if h.run != nil {
		ended, runErr := h.run.end(err)
		if err = runErr; err != nil || result.Outcome == "" {
			result = ended
		}
	}
	if err != nil && result.Outcome != engine.Waiting {
		result.Outcome, result.Run = engine.OutcomeOf(err), "" // there is no run to resume
	}
	if err == nil {
		err = h.failure // a handler need not look at it, and it must not pass for success
	}
	if h.said != "" && err == nil {
		result.Text, result.Output = h.said, h.said
		result = result.Redacted() // as it was shown
	}
	return result, err
}

func (h *luaHandler) emit(event engine.Event) (err error) {
	if h.run != nil {
		err = h.run.emit(event)
	} else {
		err = h.session.note(event)
	}
	return halting(err)
}

func halting(err error) error {
	if _, isHalt := errors.AsType[*engine.Halt](err); isHalt || err == nil {
		return err
	}
	return &engine.Halt{Err: &engine.Failure{Err: err}}
}

func (h *luaHandler) notice(text string) error { return h.emit(engine.Noticed{Text: text}) }

func (h *luaHandler) Say(text string) error {
	h.said = text
	return h.emit(engine.Printed{Text: text})
}

func (h *luaHandler) Call(call tools.Call) (res engine.CallResult, err error) {
	if h.run == nil {
		if h.run, err = h.session.openScriptRun(h.ctx, h.typed.String()+continuedMark); err != nil {
			return res, halting(err)
		}
	}
	if res, err = h.run.call(call); errors.Is(err, errNobodyToApprove) {
		err = fmt.Errorf("/%s failed: %w", h.typed.Name, errNobodyToApprove)
	}
	return res, halting(err)
}

// start runs a prompt or a command in the handler's place, with what was attached to the handler's own.
func (h *luaHandler) start(line slash.Line, work func(slash.Line) (Result, error)) (string, error) {
	if h.failure != nil {
		if err := h.notice(h.failure.Error()); err != nil {
			return "", err
		}
	}
	if run := h.run; run != nil {
		h.run = nil
		if _, err := run.end(nil); err != nil {
			return "", halting(err)
		}
	}
	if err := h.session.ready(); err != nil { // what came before may have gone back
		return "", halting(err)
	}
	line.Alone, h.said = h.typed.Alone, ""
	h.result, h.failure = work(line)
	switch h.result.Outcome { //nolint:exhaustive // after any other the handler goes on
	case engine.Waiting:
		return "", errors.Join(halting(h.failure), h.notice(fmt.Sprintf("/%s stops here, since this waits for an answer.", h.typed.Name)))
	case engine.Cancelled:
		return "", halting(h.failure)
	}
	if h.failure != nil {
		return "", errors.New(h.failure.Error()) // without any Halt inside, which was that run's alone
	}
	return h.result.Text, nil
}

func (h *luaHandler) takeAttached() (attached engine.Prompt) {
	attached, h.typed.Attached = h.typed.Attached, nil
	return attached
}

func (h *luaHandler) Prompt(ctx context.Context, text string) (string, error) {
	s := h.session
	return h.start(slash.Line{Attached: h.takeAttached()}, func(line slash.Line) (Result, error) {
		if !line.Alone {
			return s.start(ctx, s.current(), nil, engine.RunStarted{Prompt: line.Prompt(text)})
		}
		line.Name, line.Args = h.typed.Name, h.typed.Args
		return s.startCommand(ctx, s.current(), nil, line, engine.RunStarted{Prompt: line.Prompt(text)})
	})
}

func (h *luaHandler) Command(ctx context.Context, text string) (string, error) {
	s := h.session
	line, _ := slash.Read(engine.Prompt{{Text: text}})
	return h.start(line, func(line slash.Line) (Result, error) {
		option, _, _ := strings.Cut(line.Args, " ")
		builtin := slices.ContainsFunc(s.builtinCommands(), named(line.Name))
		switch {
		case line.Name == "":
			return notStarted(fmt.Errorf("%w: %.40q names no command", ErrBadCommand, text))
		case line.Name == "set" && (option == SelectPermissions || option == SelectShell):
			return notStarted(fmt.Errorf("%w: only you can change %s, which decides what a handler may do unasked", ErrBadCommand, option))
		case line.Name == "save":
			return notStarted(fmt.Errorf("%w: only you can /save, which writes a chain without asking the policy", ErrBadCommand))
		case !builtin && slices.ContainsFunc(s.opts.Commands, named(line.Name)):
			return notStarted(fmt.Errorf("%w: /%s is this frontend's own, so a handler cannot run it", ErrBadCommand, line.Name))
		case builtin && line.Alone:
			return notStarted(fmt.Errorf("%w: /%s is for a conversation: use `catena chat`", ErrBadCommand, line.Name))
		case !builtin:
			line.Attached = h.takeAttached()
		}
		return s.runCommand(ctx, line)
	})
}

func (h *luaHandler) Chain(ctx context.Context, name, input string, vars map[string]string) (string, error) {
	s := h.session
	return h.start(slash.Line{Name: name, Args: input, Attached: h.takeAttached()}, func(line slash.Line) (Result, error) {
		opts := s.current()
		if known := chainNames(s.home.config, opts.Dir); !slices.Contains(known, name) {
			return notStarted(fmt.Errorf("%w: %s", ErrBadCommand, strings.TrimSpace(fmt.Sprintf("there is no chain %.60q here. %s", name, schemas.Suggest(name, known)))))
		}
		opts.Chain = name
		return s.startCommand(ctx, opts, vars, line, engine.RunStarted{Prompt: line.Prompt(input), Arguments: true})
	})
}

func (h *luaHandler) Option(o *lua.Option) string { return h.session.luaChoice(o) }

func (h *luaHandler) Options() map[string]string {
	values := map[string]string{}
	for _, selector := range h.session.Selectors() {
		values[selector.ID] = selector.Value
	}
	return values
}

func (h *luaHandler) SetOption(id, value string) error {
	if id == SelectPermissions || id == SelectShell {
		return fmt.Errorf("only the user can change %s, which decides what a handler may do unasked", id)
	}
	if err := h.session.Select(id, value); err != nil {
		return err
	}
	h.session.changed()
	return nil
}
