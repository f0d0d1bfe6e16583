package providers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/internal/toolargs"
	"github.com/catena/catena/engine/llm"
)

// maxReasks bounds each kind of second try that is not the retry policy's.
const maxReasks = 2

// maxSqueezes is enough to bring a prompt down to a fifth.
const maxSqueezes = 4

const cutOffNote = "Your last reply hit the output limit before its tool call was complete, so nothing was run. " +
	"Try again with less thinking and a smaller call; write a large file in several parts."

// ask makes one attempt of the retry policy. Within it the model is asked again
// if a call was cut off, or if the server refuses and the request can be made smaller.
func (j *job) ask(ctx context.Context, t target) (llm.Reply, error) {
	model, err := j.router.describe(ctx, t)
	if err != nil {
		return llm.Reply{}, &failure{t, t.asError(err)}
	}
	if !model.Vision && j.needsImages() {
		return llm.Reply{}, &failure{t, wire.ErrNoVision}
	}
	if !model.Tools && j.req.NeedsTools {
		return llm.Reply{}, llm.ErrNoTools
	}
	model = j.router.asLoaded(ctx, t, model)
	model.Fast = t.kind.hasFast(t.model)
	j.window = j.router.window(t.backend, model)
	p := j.newPrompt(model, j.window, j.offer(t, j.req.Tools))
	p.note = j.note()
	j.applyLessons(t, p)
	if err := p.fit(j.req.Shift); err != nil {
		return llm.Reply{}, fmt.Errorf("%w for %s\n%s", err, t, overflowFix(t.model))
	}
	if j.req.NeedsPrice {
		if err := j.router.requirePrice(t, model, p.tokens()); err != nil {
			return llm.Reply{}, err
		}
	}
	j.constrain(t, p)
	refusedLabels := false
	for cutOffs, squeezes := 0, 0; ; {
		j.announceTrim(t, p)
		history, err := j.fitImages(t, p)
		if err != nil {
			return llm.Reply{}, err
		}
		reply, cutOff, cause := j.exchangeWithRoom(ctx, t, p, p.request(history))
		overflow := cause != nil && cause.Kind == wire.Overflow && p.recovery == nil && !p.tooManyBytes(cause)
		if overflow {
			j.noteOverflow(t, p, cause)
		}
		switch {
		case cause != nil && *cause == *wire.ErrNoTools: // the cause is a copy
			return llm.Reply{}, llm.ErrNoTools
		case overflow && j.req.Shift && squeezes < maxSqueezes && p.squeeze(cause.Window):
			squeezes++
			if cause.Status == 0 { // it came after the reply had begun
				j.stream(llm.Delta{Retry: &llm.Retry{Reason: t.String() + ": " + cause.Reason}})
			}
		case cause != nil && j.withdraw(t, p, cause):
		case cause != nil && j.release(p, cause):
			refusedLabels = true
		case cause != nil && j.tryRemedy(p, cause):
			if p.began {
				j.stream(llm.Delta{Retry: &llm.Retry{Reason: t.String() + ": " + cause.Reason}})
			}
		case p.recovery != nil && p.recovery.failed:
			return llm.Reply{}, &failure{t, p.recovery.cause}
		case cause != nil:
			if cause.Kind == wire.NotFound { // removed since it was described
				t.models.known.Delete(t.model)
				t.models.known.Delete(j.router.pickKey())
			}
			return llm.Reply{}, &failure{t, cause}
		case cutOff && cutOffs < maxReasks:
			cutOffs++
			p.note = j.note(cutOffNote)
			j.stream(llm.Delta{Retry: &llm.Retry{Reason: t.String() + " hit its output limit in the middle of a tool call"}})
		default:
			if refusedLabels && p.recovery == nil {
				t.noLabels.Store(t.model, true)
			}
			j.learn(t, p)
			reply.Window, reply.Kept = p.window, p.kept()
			reply.Nudged = j.req.Nudge != ""
			return reply, nil
		}
	}
}

// exchange sends the prompt once. cutOff says that the reply ended at the output
// limit while the model was making a call, or before it got to one.
func (j *job) exchange(ctx context.Context, t target, p *prompt, req *wire.Request) (reply llm.Reply, cutOff bool, cause *wire.Error) {
	ctx, watch := j.router.watch(ctx, t.local)
	defer watch.end()
	sink := newReplySink(j, watch, req)
	if p.labels != nil && p.labels.wrapped {
		sink.rewrite = unwrapLabel
	}
	var witness wire.Witness
	defer func() { j.reportTries(t, &witness, cause) }()
	result, err := t.chat(ctx, req, sink, &witness)
	_, answered := errors.AsType[*wire.Error](err)
	p.began = sink.thought.Len()+sink.answer.Len() > 0
	brokeOff := p.began && errors.Is(err, wire.ErrCutOff)
	p.declined = answered && ctx.Err() == nil && !brokeOff
	usage := result.Usage
	usage.Input = cmp.Or(usage.Input, p.tokens())
	if err != nil {
		if p.began { // the provider charges for what it has written, though it never got to say how much
			usage.Output = cmp.Or(usage.Output, (sink.thought.Len()+sink.answer.Len())/llm.BytesPerToken)
			j.charge(t, req, usage)
		}
		return reply, false, t.asError(cmp.Or(context.Cause(ctx), err))
	}
	if t.local && p.cutByServer(result.Usage.Input) {
		j.charge(t, req, usage)
		reason := fmt.Sprintf("the server read only %d of about %d tokens; give it a larger window, or for Ollama use the type ollama", result.Usage.Input, p.tokens())
		return reply, false, &wire.Error{Kind: wire.Overflow, Reason: reason}
	}
	message, calling := sink.finish(result)
	usage.Output = cmp.Or(usage.Output, message.Tokens()+len(message.Thinking)/llm.BytesPerToken)
	usage = j.charge(t, req, usage)
	empty := strings.TrimSpace(message.Content) == "" && len(message.CallTools) == 0
	if empty && result.Stop == "" {
		j.emptyReplies++
		return reply, false, &wire.Error{Kind: wire.Transient, Reason: "the reply was empty"}
	}
	nameCalls(message.CallTools, req.Tools, p.ids)
	cutOff = result.Stop == llm.StopLength && (calling || empty && len(req.Tools) > 0)
	return llm.Reply{Message: message, Stop: result.Stop, Model: t.String(), Usage: usage, Refusal: result.Refusal}, cutOff, nil
}

// reportTries tells the request's witness what one exchange has sent.
func (j *job) reportTries(t target, witness *wire.Witness, cause *wire.Error) {
	if j.req.Witness == nil {
		return
	}
	if cause != nil {
		witness.Failed(cause)
	}
	for _, try := range witness.Tries {
		try.Model = t.String()
		j.req.Witness(try)
	}
}

// nameCalls gives each call its tool's real name, arguments that are JSON if they can be, and an id that is not yet used.
func nameCalls(calls []llm.ToolCall, offered []llm.Tool, used map[string]bool) {
	for i := range calls {
		call := &calls[i]
		if bare := bareName(call.Function.Name); !isOffered(call.Function.Name, offered) && isOffered(bare, offered) {
			call.Function.Name = bare
		}
		if at := slices.IndexFunc(offered, func(t llm.Tool) bool { return wire.ToolName(t.Name) == call.Function.Name }); at >= 0 {
			call.Function.Name = offered[at].Name
		}
		call.Function.Arguments = toolargs.Tidy(call.Function.Arguments)
		if call.ID == "" || used[call.ID] {
			call.ID = "call_" + rand.Text()[:12]
		}
		used[call.ID] = true
	}
}
