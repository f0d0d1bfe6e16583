package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// usualWindow stands in until a reply has said what the window is.
const usualWindow = 32 << 10

// Compact replaces a session's whole history with a summary, by a [Compacted] event.
func Compact(host Host, history *History) error {
	if len(history.Messages) == 0 {
		return &Failure{Err: errors.New("there is nothing to compact")}
	}
	f := newFrame(&chains.Graph{}, "", nil)
	f.features, f.top = &Features{}, true
	whole := *history
	f.epoch, whole.epoch = 1, 1
	at := f.at.Part(compactPart)
	_, err := f.compact(host, at, &whole, len(history.Messages))
	return failedAt(at, err)
}

const summaryPrefix = "This summary replaces the conversation so far. Go on from it.\n\n"

var errNoShorter = errors.New("the summary is no shorter than what it would replace")

// Summary returns the message that stands for what a compaction dropped.
func (e Compacted) Summary() *llm.Message {
	return &llm.Message{Role: llm.User, Content: summaryPrefix + e.Text}
}

// Tokens estimates what the history would take of the window in a next request.
func (h *History) Tokens() int {
	counted, sinceReply := 0, 0
	for _, m := range h.Messages {
		if counted, sinceReply = counted+m.Tokens(), sinceReply+m.Tokens(); m.Role == llm.Assistant {
			sinceReply = 0
		}
	}
	return max(counted, h.InputTokens+h.OutputTokens+sinceReply)
}

// mayCompact leaves alone a history that the chain's own token_limit governs.
func (s *step) mayCompact(h *History) bool {
	limit := s.graph.TokenLimit
	return s.features.Compaction && !s.serving && !s.compactionFailed && (h.epoch > 0 || h.offer != nil) &&
		(limit == 0 || h.Window > 0 && h.Window < limit && h.Tokens() < limit)
}

// generateCompacting makes a chat's request, and compacts its history first if
// that is nearly full, or afterwards if it did not fit.
func (s *step) generateCompacting(req *Generation, history *History) (_ *History, reply llm.Reply, err error) {
	nearlyFull := history.Window > 0 && history.Tokens() > history.Window*4/5
	if nearlyFull && s.mayCompact(history) {
		if history, _, err = s.tryCompacting(compactPart, history); err != nil {
			return history, reply, err
		}
	}
	req.Messages = history.Messages
	// Shifting would hide an overflow by dropping what a summary can keep, so it comes last.
	first := *req
	first.Shift = req.Shift && (nearlyFull || !s.mayCompact(history))
	first.ShiftIfRefused = req.Shift
	reply, err = s.generate(s.at, first)
	if !errors.Is(err, llm.ErrOverflow) || !s.mayCompact(history) {
		return history, reply, err
	}
	history, shrank, halt := s.tryCompacting(overflowPart, history)
	if halt != nil || !shrank && first.Shift == req.Shift {
		return history, reply, cmp.Or(halt, err)
	}
	req.Messages = history.Messages
	reply, err = s.generate(s.at.Part("again"), *req)
	return history, reply, err
}

// tryCompacting returns the history as it was if compaction fails, which is then not tried again.
func (s *step) tryCompacting(part string, history *History) (_ *History, shrank bool, halt error) {
	dropped := history.oldPart()
	if dropped == 0 {
		return history, false, nil
	}
	compacted, err := s.compact(s.host, s.at.Part(part), history, dropped)
	switch {
	case err == nil:
		return compacted, true, nil
	case isHalt(err):
		return history, false, err
	}
	s.compactionFailed = true
	return history, false, nil
}

// oldPart counts the messages to summarise: all but the newest that fit a
// sixth of the history, and never the last prompt or round of calls.
func (h *History) oldPart() (cut int) {
	room := min(h.Tokens(), cmp.Or(h.Window, usualWindow)) / 6
	for i, m := range slices.Backward(h.Messages) {
		if room -= m.Tokens(); room < 0 && cut > 0 {
			break
		}
		if m.Role != llm.ToolRole {
			cut = i
		}
	}
	return cut
}

func (f *frame) compact(host Host, at Address, history *History, dropped int) (*History, error) {
	if err := host.Emit(CompactionStarted{Place{at}}); err != nil {
		return nil, err
	}
	old := &History{Messages: history.Messages[:dropped]}
	done := Compacted{Place: Place{at}, Dropped: dropped, Keep: f.top && history.epoch > 0 && history.epoch == f.epoch}
	var err error
	done.Text, err = f.summarise(host, at, old, cmp.Or(history.Window, usualWindow))
	// A short history may be outgrown by any summary, and asking to compact it is no mistake.
	const small = 1000
	if size := done.Summary().Tokens(); err == nil && size >= old.Tokens() && (size > small || dropped < len(history.Messages)) {
		err = errNoShorter
	}
	if err != nil {
		done = Compacted{Place: done.Place, Error: err.Error()}
	}
	done.Outcome = OutcomeOf(err)
	if err = cmp.Or(host.Emit(done), err); err != nil {
		return nil, err
	}
	compacted := &History{Messages: slices.Concat([]*llm.Message{done.Summary()}, history.Messages[dropped:]), Window: history.Window, offer: history.offer}
	if done.Keep {
		f.epoch++
		compacted.epoch = f.epoch
	}
	return compacted, nil
}
