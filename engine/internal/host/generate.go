package host

import (
	"cmp"
	"errors"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
)

func (l *localLane) Generate(at engine.Address, req engine.Generation) (llm.Reply, error) {
	request := requestFingerprint(req)
	if replied, recorded, ok := recalled[engine.Replied](l.Past, at); ok && !replied.Interrupted {
		return replied.Reply, l.Past.check(replied, recorded, request)
	}
	if failed, recorded, ok := recalled[journal.GenerateFailed](l.Past, at); ok {
		return llm.Reply{Discarded: failed.Usage}, cmp.Or(l.Past.check(failed, recorded, request), generateError(failed))
	}
	end, err := l.admit(at, req)
	if err != nil {
		return llm.Reply{}, err
	}
	defer end()
	if err := l.Log.Flush(); err != nil {
		return llm.Reply{}, err
	}

	s := stream{log: l.Log, place: engine.Place{At: at}, show: req.Show}
	sent := journal.Sent{Place: s.place}
	req.Witness = func(try llm.Sent) { sent.Tries = append(sent.Tries, try) }
	started := time.Now()
	reply, err := l.payFor(at, req.Request, s.take)
	if errors.Is(err, llm.ErrUnpriced) { // not recorded, since a price may be set before the next pass
		return llm.Reply{}, &engine.Halt{Err: &engine.Failure{At: at, Err: err}}
	}
	took := time.Since(started)
	if len(sent.Tries) > 0 {
		if err := l.Log.Add(sent); err != nil {
			return llm.Reply{}, err
		}
	}
	if err == nil {
		return reply, l.Log.record(req.Replied(at, reply, took), request)
	}
	// What the person cut short stays in the conversation. What failed only stays on show.
	if err := s.keepPart(req.Keep && l.Run.ctx.Err() != nil); err != nil {
		return llm.Reply{}, err
	}
	if stopped := l.stopped(); stopped != nil {
		return llm.Reply{}, stopped
	}
	failed := journal.GenerateFailed{Place: s.place, Error: err.Error(), Took: took, Usage: reply.Discarded}
	failed.Overflow, failed.NoAccess = errors.Is(err, llm.ErrOverflow), errors.Is(err, llm.ErrNoAccess)
	failed.NoTools = errors.Is(err, llm.ErrNoTools)
	if err := l.Log.record(failed, request); err != nil {
		return llm.Reply{}, err
	}
	return llm.Reply{Discarded: failed.Usage}, generateError(failed)
}

// generateError gives a model's error, which is the same live and replayed.
func generateError(failed journal.GenerateFailed) error {
	return llm.StoredError{Text: failed.Error, Overflow: failed.Overflow, NoAccess: failed.NoAccess, NoTools: failed.NoTools}
}

func requestFingerprint(req engine.Generation) uint32 {
	parts := []string{req.System, string(req.OutputSchema), strconv.Itoa(len(req.Messages)), req.Messages[len(req.Messages)-1].Content}
	for _, example := range req.Examples {
		parts = append(parts, example.Content)
	}
	return fingerprint(parts...)
}

// fingerprint only has to notice a run that has left its record's track.
func fingerprint(parts ...string) (sum uint32) {
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(part))
	}
	return sum
}

// A stream shows a reply as it comes, and holds what it showed.
type stream struct {
	log           *Log
	place         engine.Place
	show          chains.Show
	text, thought strings.Builder
}

func (s *stream) take(d llm.Delta) {
	switch {
	case d.Notice != "":
		s.log.announce(engine.Noticed{Place: s.place, Text: d.Notice})
	case d.Retry != nil:
		s.log.announce(engine.Retrying{Place: s.place, Reason: d.Retry.Reason, Wait: d.Retry.Wait, Discarded: s.text.Len() > 0})
		s.text.Reset()
		s.thought.Reset()
	default:
		if e := Delta(s.place, s.show, d); e != nil {
			s.text.WriteString(d.Text)
			s.thought.WriteString(d.Thought)
			s.log.delta(e)
		}
	}
}

// Delta returns the event that shows a piece of text or thought, or nil if it is not to be shown.
func Delta(place engine.Place, show chains.Show, d llm.Delta) engine.Event {
	switch {
	case show != chains.ShowAnswer && show != chains.ShowThought, d.Text == "" && d.Thought == "":
		return nil
	case show == chains.ShowAnswer && d.Text != "":
		return engine.TextDelta{Place: place, Text: d.Text}
	}
	return engine.ThoughtDelta{Place: place, Text: d.Thought + d.Text}
}

func (s *stream) keepPart(inConversation bool) error {
	if s.text.Len() == 0 && s.thought.Len() == 0 {
		return nil
	}
	message := &llm.Message{Role: llm.Assistant, Content: s.text.String(), Thinking: s.thought.String()}
	return s.log.Add(engine.Replied{
		Place: s.place, Reply: llm.Reply{Message: message}, Show: s.show,
		Keep: inConversation && message.Content != "", Interrupted: true,
	})
}
