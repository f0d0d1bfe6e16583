package providers

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A recovery looks for a smaller request that a server takes, when the server's
// words do not say what is wrong. It tries a few remedies in turn, each on the
// request as it was refused, from the least loss to the most. None takes away
// what the turn or task was given, except images that the request does not need.
type recovery struct {
	cause  *wire.Error // the first refusal, which is the error if no remedy works
	before prompt      // as it was refused
	tried  remedy
	rest   []remedy
	failed bool
}

// A remedy is one way to make a request smaller. The zero one sends it unchanged.
type remedy struct {
	modestImages bool
	omitted      omissions
	shortens     bool   // it leaves out messages for their size
	loss         string // for the person
}

func (r remedy) losesText() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.omitted)), func(how omission) bool { return how != omitImages })
}

// mayRecover reports whether a failure may be about something in the messages.
func (j *job) mayRecover(p *prompt, cause *wire.Error) bool {
	switch {
	case !p.declined || cause.Reason == wire.ErrNoVision.Reason:
		return false
	case cause.Kind == wire.Transient: // some servers answer so to a request that they cannot take
		return (cause.Status == 0 || cause.Status == http.StatusInternalServerError) && cause.Reason == j.persistent
	case cause.Kind == wire.NotFound: // a router may find no endpoint for an image; a missing model is named
		return cause.Status == http.StatusNotFound && !strings.Contains(cause.Reason, p.base.Model.Name)
	case cause.Kind == wire.Overflow: // with Shift, it gets here when shifting has done what it can
		return p.recovery != nil || p.tooManyBytes(cause) || j.req.Shift && isAboutBytes(cause)
	}
	return isRefusal(cause)
}

// isRefusal counts a 403 too, with which a gateway's firewall answers text that it dislikes.
func isRefusal(cause *wire.Error) bool {
	return cause.Kind == wire.Rejected || cause.Kind == wire.Unauthorized && cause.Status == http.StatusForbidden
}

// isAboutBytes recognises a limit on a request's body, as a proxy sets one.
func isAboutBytes(cause *wire.Error) bool {
	return cause.Status == http.StatusRequestEntityTooLarge && cause.Window == 0
}

// tooManyBytes recognises an overflow that images are likelier to have caused than text.
func (p *prompt) tooManyBytes(cause *wire.Error) bool {
	return isAboutBytes(cause) && slices.ContainsFunc(p.history, hasImages)
}

// tryRemedy changes the prompt by the next remedy, and reports whether there was one.
func (j *job) tryRemedy(p *prompt, cause *wire.Error) bool {
	if !j.mayRecover(p, cause) {
		return false
	}
	if p.recovery == nil {
		remedies := j.remedies(p, cause) // this works out the places, which the copy must have
		p.recovery = &recovery{cause: cause, before: *p, rest: remedies}
	}
	r := p.recovery
	if len(r.rest) == 0 {
		r.failed = true
		return false
	}
	r.tried, r.rest = r.rest[0], r.rest[1:]
	p.gap, p.modestImages = r.before.gap, r.before.modestImages || r.tried.modestImages
	p.omit(r.before.history, r.tried.omitted)
	return true
}

func (j *job) remedies(p *prompt, cause *wire.Error) []remedy {
	remedies := slices.Concat(j.imageRemedies(p), []remedy{p.withoutUnanswered()}, j.historyRemedies(p))
	var distinct []remedy
	for _, r := range remedies {
		repeats := slices.ContainsFunc(distinct, func(earlier remedy) bool { return maps.Equal(earlier.omitted, r.omitted) })
		if r.modestImages || len(r.omitted) > 0 && !repeats {
			distinct = append(distinct, r)
		}
	}
	// Nothing is given up for a refusal that does not come twice.
	if len(distinct) > 0 && isRefusal(cause) {
		distinct = slices.Insert(distinct, 0, remedy{})
	}
	return distinct
}

func (j *job) imageRemedies(p *prompt) []remedy {
	tooLarge := slices.ContainsFunc(imagesIn(p.history), func(image llm.Image) bool { return !modestImage.Admit(image) })
	unanswered := lastReply(p.history) + 1
	newest := max(unanswered, p.turnStart())
	return []remedy{
		{modestImages: tooLarge && !p.modestImages, loss: "its images at their full size"},
		{omitted: j.withoutImages(p, p.history[unanswered:newest]), loss: "the images of an earlier turn that got no answer"},
		{omitted: j.withoutImages(p, p.history[:newest]), loss: "the earlier images"},
		{omitted: j.withoutImages(p, p.history[newest:]), loss: "the latest images"},
		{omitted: j.withoutImages(p, p.history), loss: "any images"},
	}
}

func (j *job) withoutImages(p *prompt, messages []*llm.Message) omissions {
	omitted := omissions{}
	for _, m := range messages {
		if hasImages(m) && !j.needsImagesOf(m) {
			omitted[p.placeOf(m)] = omitImages
		}
	}
	return omitted
}

// withoutUnanswered leaves out the end of an earlier turn that failed, which the server has never taken.
func (p *prompt) withoutUnanswered() remedy {
	omitted := omissions{}
	for i, end := lastReply(p.history)+1, p.turnStart(); i < end; i++ {
		if m := p.history[i]; m.Role == llm.ToolRole {
			omitted[p.placeOf(m)] = omitResult
		} else {
			omitted[p.placeOf(m)] = omitMessage
		}
	}
	return remedy{omitted: omitted, loss: "the end of an earlier turn that got no answer"}
}

// historyRemedies leave out more and more of the oldest messages, then the latest results instead, and at last both.
func (j *job) historyRemedies(p *prompt) []remedy {
	const longHistory = 16 << 10 // tokens
	mayShift := j.req.Shift || j.req.ShiftIfRefused
	spare := p.spare(mayShift)
	total := countTokens(slices.Concat(spare...))
	goals := []int{total / 2, total + 1}
	if total > longHistory {
		goals = slices.Insert(goals, 1, total*7/8)
	}
	var remedies []remedy
	omitted, dropped := omissions{}, 0
	for _, goal := range goals {
		for ; len(spare) > 0 && dropped < goal; spare = spare[1:] {
			for _, m := range spare[0] {
				omitted[p.placeOf(m)] = omitMessage
			}
			dropped += countTokens(spare[0])
		}
		loss := fmt.Sprintf("%d of the conversation's earliest messages", len(omitted))
		remedies = append(remedies, remedy{omitted: maps.Clone(omitted), shortens: true, loss: loss})
	}
	results := omissions{}
	for _, m := range p.history[lastReply(p.history)+1:] {
		if m.Role == llm.ToolRole && mayShift {
			results[p.placeOf(m)] = omitResult
		}
	}
	all := j.withoutImages(p, p.history)
	maps.Copy(all, results)
	maps.Copy(all, omitted)
	return append(remedies,
		remedy{omitted: results, loss: "the latest tool results"},
		remedy{omitted: all, loss: "the earlier messages, images and tools' results"})
}

// spare lists what may be left out, oldest first, in groups that go whole: each earlier
// turn, and if the task may shift, each step of this turn but the last.
func (p *prompt) spare(mayShift bool) (groups [][]*llm.Message) {
	start, last := p.turnStart(), lastReply(p.history)
	for i, m := range p.history {
		switch {
		case i >= start && (!mayShift || m.Role == llm.User || i >= last):
		case len(groups) == 0, i < start && m.Role == llm.User, i >= start && m.Role == llm.Assistant:
			groups = append(groups, []*llm.Message{m})
		default:
			groups[len(groups)-1] = append(groups[len(groups)-1], m)
		}
	}
	return groups
}

// turnStart is the index of the first message that is of no earlier turn.
func (p *prompt) turnStart() int {
	if p.turnPrompt == nil {
		return 0
	}
	at := p.placeOf(p.turnPrompt)
	return max(slices.IndexFunc(p.history, func(m *llm.Message) bool { return p.placeOf(m) == at }), 0)
}

// lastReply is the index of the model's latest message, or -1.
func lastReply(history []*llm.Message) int {
	for i, m := range slices.Backward(history) {
		if m.Role == llm.Assistant {
			return i
		}
	}
	return -1
}

// applyLessons spares a prompt the refusals that the model has given before.
func (j *job) applyLessons(t target, p *prompt) {
	known := t.lessons()
	omitted, window, modestImages := known.recall()
	p.seed, p.modestImages = known.seed, modestImages
	if j.router.setWindow(t.backend, t.model) == 0 {
		p.narrow(window)
	}
	if len(omitted) == 0 {
		return
	}
	// The same request again gets a new try, so the last message is not looked up.
	inherited := omissions{}
	for _, m := range p.whole[:max(len(p.whole)-1, 0)] {
		maps.Copy(inherited, omitted[p.placeOf(m)])
	}
	for _, m := range p.whole {
		if j.needsImagesOf(m) {
			delete(inherited, p.placeOf(m))
		}
	}
	p.omit(p.history, inherited)
}

// learn takes the lessons of a prompt that was answered, and tells the person what that cost.
func (j *job) learn(t target, p *prompt) {
	known := t.lessons()
	if r := p.recovery; r != nil && r.tried.loss != "" {
		cure := r.tried
		if r.cause.Kind == wire.Transient && cure.losesText() { // the server may just have got well
			cure.omitted = nil
		}
		known.cured(cure, p.placeOf(p.whole[len(p.whole)-1]), r.before.tokens())
		j.stream(llm.Delta{Notice: fmt.Sprintf("%s refused the request, so it was asked without %s. It said: %v", t, r.tried.loss, r.cause)})
	}
	if window := known.answered(p.tokens()); window > 0 && window < p.window && j.router.setWindow(t.backend, t.model) == 0 {
		p.narrow(window)
		j.notice(fmt.Sprintf("By its refusals, %s takes about %d tokens, so requests are kept within that. `catena model set-context %s --context SIZE` sets its window.", t, window, t.model))
	}
}

// noteOverflow keeps what an overflow shows of the window, until a smaller request proves it.
func (j *job) noteOverflow(t target, p *prompt, cause *wire.Error) {
	t.lessons().overflowed(p.tokens(), cause.Window)
	if j.router.setWindow(t.backend, t.model) == 0 {
		p.narrow(cause.Window)
	}
}
