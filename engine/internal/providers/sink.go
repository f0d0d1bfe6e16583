package providers

import (
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A phase is how far a reply's text has come with its think tags.
type phase int

const (
	opening     phase = iota // nothing but blanks so far
	thinking                 // inside the tags
	unopened                 // no opening tag, but the chat template may have written it
	afterThinks              // in the blanks after the closing tag
	answering
)

// A replySink sorts a model's output into thought, answer and tool calls as it
// streams. It holds text back only while that may be the start of a tag or call.
type replySink struct {
	job    *job
	watch  *watchdog
	calls  callSpotter
	sent   []*llm.Message
	opened bool // the model's template is known to open the think tag
	// rewrite, if set, makes the answer from the whole text, which is held until then.
	rewrite func(string) string

	phase           phase
	closers         []string // the tags that end the thought
	pending         string   // may be part of a think tag
	thought, answer strings.Builder
}

func newReplySink(j *job, watch *watchdog, req *wire.Request) *replySink {
	s := &replySink{job: j, watch: watch, sent: req.Messages, opened: opensThought(req), closers: []string{closeThink}}
	s.calls = callSpotter{tools: req.Tools, show: s.show, shown: &s.answer}
	return s
}

func (s *replySink) Notice(text string) { s.job.notice(text) }

func (s *replySink) Alive() { s.watch.resume() }

func (s *replySink) Chunk(thought, text string) {
	s.watch.pause()
	s.think(thought)
	text, s.pending = s.pending+text, ""
	for text != "" {
		text = s.advance(text)
	}
	s.watch.resume()
}

func (s *replySink) think(text string) {
	if text != "" {
		s.thought.WriteString(text)
		s.job.stream(llm.Delta{Thought: text})
	}
}

func (s *replySink) show(text string) {
	s.answer.WriteString(text)
	if text != "" && s.rewrite == nil {
		s.job.stream(llm.Delta{Text: text})
	}
}

// advance takes as much text as belongs to the present phase, and returns the rest.
func (s *replySink) advance(text string) string {
	switch s.phase {
	case opening:
		return s.open(text)
	case thinking:
		thought, closer, rest := s.untilClose(text)
		s.think(thought)
		if closer != "" && opensSpan(s.thought.String()) {
			s.think(closer)
		} else if closer != "" {
			s.phase = afterThinks
		}
		return rest
	case unopened:
		return s.watchForClose(text)
	case afterThinks:
		return s.startAnswer(trimBlanks(text))
	}
	s.calls.write(text)
	return ""
}

func (s *replySink) open(text string) string {
	start := trimBlanks(text)
	switch tags, found := startsThought(start); {
	case found == yes && tags.isAskedFor(s.sent):
		s.phase = answering
	case found == yes:
		s.phase, s.closers = thinking, tags.closers()
		return start[len(tags.open):]
	case found == maybe, startsWithAny(start, answerHeads) == maybe:
		s.pending = text
		return ""
	case startsWithAny(start, answerHeads) == yes:
		s.phase = afterThinks
	case s.thought.Len() > 0: // the server splits thoughts off itself
		s.phase = answering
	default:
		s.phase = unopened
	}
	return text
}

// startAnswer passes over what stands between a thought and its answer.
func (s *replySink) startAnswer(text string) string {
	if startsWithAny(text, answerHeads) == maybe {
		s.pending = text
		return ""
	}
	s.phase = answering
	text, _ = cutAny(text, answerHeads...)
	return text
}

// untilClose cuts text at the first closing tag, keeping back what may be the start of one.
func (s *replySink) untilClose(text string) (before, closer, after string) {
	for i := range len(text) {
		for _, tag := range s.closers {
			if after, closed := strings.CutPrefix(text[i:], tag); closed {
				return text[:i], tag, after
			}
			if strings.HasPrefix(tag, text[i:]) {
				s.pending = text[i:]
				return text[:i], "", ""
			}
		}
	}
	return text, "", ""
}

// watchForClose streams text as the answer, and takes it back if a lone closing
// tag shows that it was thought.
func (s *replySink) watchForClose(text string) string {
	before, closer, after := s.untilClose(text)
	s.calls.write(before)
	if closer == "" {
		return ""
	}
	earlier := s.answer.String() + s.calls.held.String()
	found := endsThought(earlier, after, s.opened)
	switch {
	case found == no || s.calls.committed:
		s.phase = answering
		return closeThink + after
	case found == maybe:
		s.pending = closeThink + after
		return ""
	}
	s.retract(earlier)
	return after
}

// retract makes thought of all the text so far.
func (s *replySink) retract(earlier string) {
	if s.answer.Len() > 0 {
		s.job.stream(llm.Delta{Retry: &llm.Retry{Reason: "the text so far was the model's thinking"}})
	}
	s.answer.Reset()
	s.calls = callSpotter{tools: s.calls.tools, show: s.show, shown: &s.answer}
	s.think(earlier)
	s.phase = afterThinks
}

func trimBlanks(text string) string { return strings.TrimLeft(text, " \t\r\n") }

// finish returns the whole message, and whether the model set out to call a
// tool. A reply that stopped early keeps none of its calls.
func (s *replySink) finish(result wire.Result) (message *llm.Message, calling bool) {
	s.watch.pause()
	switch {
	case s.phase == thinking:
		s.think(s.pending)
	case s.phase == opening && strings.TrimSpace(s.pending) == openThink: // a thought with nothing in it
	case strings.HasPrefix(s.pending, closeThink) && len(result.Calls) > 0: // the calls are what follows the thought
		s.retract(s.answer.String() + s.calls.held.String())
	case s.phase != opening || trimBlanks(s.pending) != "":
		s.calls.write(s.pending)
	}
	message = &llm.Message{Role: llm.Assistant}
	held := s.calls.held.String()
	calling = len(result.Calls) > 0
	switch {
	case result.Stop != "":
		if s.calls.committed && !proseFollows(held, s.calls.tools) {
			held, calling = "", true
		}
	case calling:
		message.CallTools, message.Native = result.Calls, result.Native
	case s.calls.committed:
		if calls := parseTextCalls(held, s.calls.tools); len(calls) > 0 && !echoesResult(held, s.sent) {
			message.CallTools, held, calling = calls, "", true
		}
	case trimBlanks(s.answer.String()+held) == "":
		if calls, written := callsInThought(s.thought.String(), s.calls.tools); len(calls) > 0 && !echoesResult(written, s.sent) {
			message.CallTools, calling = calls, true
		}
	}
	if !calling { // a signed thought that is left out voids those after it
		message.Native = result.Native
	}
	s.show(held)
	message.Content, message.Thinking = s.answer.String(), s.thought.String()
	if s.rewrite != nil && message.Content != "" {
		message.Content = s.rewrite(message.Content)
		s.job.stream(llm.Delta{Text: message.Content})
	}
	return message, calling
}
