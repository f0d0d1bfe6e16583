package acp

import (
	"context"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/internal/progress"
)

func dispatchName(args engine.DispatchArgs) string {
	if len(args.Prompts) > 0 {
		return "Sub-agents"
	}
	return "Sub-agent: " + headline(args.Prompt)
}

// lanePrompt finds the prompt of the sub-agent in the lane at an address.
func lanePrompt(prompts []string, at engine.Address) (string, bool) {
	i, isItem := at.ItemIndex()
	if !isItem || i >= len(prompts) {
		return "", false
	}
	return prompts[i], true
}

// childID says where a sub-agent's events are: "session/run/address".
func (t *transcript) childID(card string) sdk.SessionId { return t.session + "/" + sdk.SessionId(card) }

func (t *transcript) childMeta(card string) sdk.Meta {
	return zedMeta("subagent_session_info", zedChild{SessionID: t.childID(card)})
}

// dispatched turns a call's card into that of a job.
func (t *transcript) dispatched(w *work, record session.Record, c *card, args engine.DispatchArgs) {
	if w.View != nil {
		return
	}
	j := t.addJob(w, c.id, dispatchName(args))
	j.shown, j.inLane, j.prompts = c.shown, true, args.Prompts
	if j.shown && len(args.Prompts) == 0 {
		t.nameAgent(j, args.Prompt)
		t.retitle(j)
		t.startChild(j, record, args.Prompt)
	}
}

// nameAgent numbers a run's sub-agents, since their prompts may all start alike.
func (t *transcript) nameAgent(j *job, prompt string) {
	t.agents++
	j.tag = "Sub-agent " + strconv.Itoa(t.agents)
	j.name = j.tag + ": " + headline(prompt)
}

// startChild gives a sub-agent a session of its own, if the editor takes those.
func (t *transcript) startChild(j *job, record session.Record, prompt string) {
	if !t.offers.childSessions() {
		return
	}
	id := t.childID(record.Card())
	running := sdk.StateUpdate{Running: &sdk.StateUpdateRunning{}}
	t.send(sdk.SessionUpdate{SubagentUpdate: &sdk.SessionSubagentUpdate{
		SessionId: id, Title: sdk.PatchFromPtr(optional(headline(prompt))), State: sdk.PatchSet(running),
	}})
	j.quiet, j.child = true, newTranscript(t.notify, id, t.offers)
	j.child.beginChild(t.origin, record.Event.Address(), prompt)
}

func (t *transcript) endChild(j *job) {
	if j.child != nil {
		j.child.end(nil)
		idle := sdk.StateUpdate{Idle: &sdk.StateUpdateIdle{None: &sdk.StateUpdateIdleNone{}}}
		t.send(sdk.SessionUpdate{SubagentUpdate: &sdk.SessionSubagentUpdate{SessionId: j.child.id, State: sdk.PatchSet(idle)}})
	}
}

func (t *transcript) beginChild(from origin, root engine.Address, prompt string) {
	t.begin(from)
	t.root = root
	t.showPart(engine.Part{Text: prompt}, t.newMessageID())
}

// passToChild hands an event to the transcript of the sub-agent that it comes from.
func (t *transcript) passToChild(record session.Record) {
	for w := range t.work.Around(record.Event.Address().Parent()) {
		if j := w.View; j != nil && j.child != nil {
			j.child.show(record)
		}
	}
}

// replied keeps a sub-agent's words, which are not streamed: for its card, and in its own transcript.
func (t *transcript) replied(e engine.Replied) {
	t.answer.midMessage, t.thought.midMessage = false, false
	if e.Show != "" || e.Message == nil {
		return
	}
	j := t.jobAt(e.At)
	if j != nil {
		j.report = e.Message.Content
	}
	if t.root != "" && j == nil {
		t.say(&t.thought, e.Message.Thinking)
		t.say(&t.answer, e.Message.Content)
	}
}

// loadChild replays a sub-agent's transcript. It opens no thread: a sub-agent takes no prompts.
func (a *agent) loadChild(ctx context.Context, id sdk.SessionId) error {
	offers := a.offers.Load()
	if offers == nil {
		return errNotInitialized()
	}
	parent, card, _ := strings.Cut(string(id), "/")
	run, address, _ := strings.Cut(card, "/")
	root := engine.Address(address)
	child := newTranscript(a.notify, id, offers)
	err := a.home.ReplayRun(parent, run, func(record session.Record) {
		at := record.Event.Address()
		if child.root != "" && at != root && root.Contains(at) && ctx.Err() == nil {
			a.out.waitForRoom(ctx)
			child.show(record)
		}
		if e, ok := record.Event.(engine.CallDecided); ok && child.root == "" {
			args, isDispatch := progress.Dispatch(e.Call)
			if prompt, inLane := lanePrompt(args.Prompts, root); inLane && at == root.Parent() {
				child.beginChild(replayed, root, prompt)
			} else if isDispatch && at == root {
				child.beginChild(replayed, root, args.Prompt)
			}
		}
	})
	child.end(nil)
	if err == nil && child.root == "" {
		return rpcError(codeNotFound, "There is no sub-agent %q.", id)
	}
	return err
}
