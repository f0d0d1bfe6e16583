package session

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
)

// scriptChain is what a script's run is stored with. It is never run, and frees the command from the session's own chain.
var scriptChain = chains.Bundle{Chain: chains.Source{Name: "builtin:lua", Text: `{"id": "lua", "tasks": [{"id": "handler", "handler": "noop"}]}`}}

var (
	errScriptNotResumed = errors.New("a Lua command cannot be resumed, since its handler's variables are not stored: run the command again")
	errNobodyToApprove  = errors.New("nobody is there to approve the call, and a Lua command cannot wait: run it in a terminal, allow the call in the policy, or give --auto")
)

// A scriptRun is a run whose calls come from a Lua handler, and not from a chain.
// Its pass is a coroutine, which stands still inside the run until end is called.
type scriptRun struct {
	call func(tools.Call) (engine.CallResult, error)
	emit func(engine.Event) error
	end  func(cause error) (Result, error)
}

func (s *Session) openScriptRun(ctx context.Context, typed string) (*scriptRun, error) {
	p, err := s.newScriptPass(typed)
	if err != nil {
		return nil, err
	}
	var (
		result Result
		cause  error
	)
	next, stop := iter.Pull(func(lend func(*scriptRun) bool) {
		p.script = func(run *host.Run, h engine.Host) error {
			run.Ask = s.askNowOrFail
			emit := func(event engine.Event) error { return errors.Join(h.Emit(event), run.Log.Flush()) }
			lend(&scriptRun{call: engine.ScriptGate(h, p.setup.Graph, p.features), emit: emit})
			return cause
		}
		result, err = s.pass(ctx, p, p.started)
	})
	run, opened := next()
	if !opened {
		return nil, err
	}
	run.end = func(why error) (Result, error) {
		cause = why
		stop()
		return result, err
	}
	return run, nil
}

func (s *Session) newScriptPass(typed string) (*pass, error) {
	opts := s.current()
	opts.Vars, opts.JSONVars = nil, nil // they are the session's chain's, and may be secret
	setup, err := s.setUp(opts, &scriptChain)
	if err != nil {
		return nil, err
	}
	if err := s.ready(); err != nil {
		return nil, err
	}
	run := journal.Run{ID: journal.NewID(), Chain: setup.Graph.Name(), Started: time.Now().UnixMicro()}
	vault := setup.Vault(nil, s.earlier())
	started := vault.Enter(engine.RunStarted{Chain: run.Chain, Typed: typed, Aside: true, Script: true, Command: s.lua.command.id})
	features := engine.Features{Hooks: setup.Hooks(), Budget: setup.Budget()}
	stored := launch{Bundle: scriptChain, Options: opts, Features: features, Zone: zoneOf(time.UnixMicro(run.Started))}
	if run.Launch, err = s.writer.Blob(stored); err != nil {
		return nil, err
	}
	s.writer.CreateRun(run, s.touch(run.Started, redact.Value(vault.Leaving, started)))
	return &pass{setup: setup, opts: opts, run: run, clock: stored.Zone.at(run.Started), started: started, features: features, vault: vault}, nil
}

// askNowOrFail keeps a script's run from waiting for an answer that could not resume it.
func (s *Session) askNowOrFail(ctx context.Context, card string, q engine.Question) (engine.Answer, error) {
	if s.opts.Ask == nil {
		return engine.Answer{}, errNobodyToApprove
	}
	answer, err := s.opts.Ask(ctx, card, q)
	if errors.Is(err, engine.ErrSuspended) && !q.Live {
		err = errNobodyToApprove
	}
	return answer, err
}
