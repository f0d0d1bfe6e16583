package providers

import (
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

const openThink, closeThink = "<think>", "</think>"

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
	job   *job
	watch *watchdog
	calls callSpotter

	phase           phase
	pending         string // may be part of a think tag
	thought, answer strings.Builder
}

func newReplySink(j *job, watch *watchdog, tools []llm.Tool) *replySink {
	s := &replySink{job: j, watch: watch}
	s.calls = callSpotter{tools: tools, show: s.show}
	return s
}

func (s *replySink) Notice(text string) { s.job.notice(text) }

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
	if text != "" {
		s.answer.WriteString(text)
		s.job.stream(llm.Delta{Text: text})
	}
}

// advance takes as much text as belongs to the present phase, and returns the rest.
func (s *replySink) advance(text string) string {
	switch s.phase {
	case opening:
		return s.open(text)
	case thinking:
		thought, rest, closed := s.untilClose(text)
		if s.think(thought); closed {
			s.phase = afterThinks
		}
		return rest
	case unopened:
		return s.watchForClose(text)
	case afterThinks:
		if text = trimBlanks(text); text != "" {
			s.phase = answering
		}
		return text
	}
	s.calls.write(text)
	return ""
}

func (s *replySink) open(text string) string {
	start := trimBlanks(text)
	switch {
	case strings.HasPrefix(start, openThink):
		s.phase = thinking
		return start[len(openThink):]
	case strings.HasPrefix(openThink, start):
		s.pending = text
		return ""
	case s.thought.Len() > 0: // the server splits thoughts off itself
		s.phase = answering
	default:
		s.phase = unopened
	}
	return text
}

// untilClose cuts text at the closing tag, keeping back what may be its start.
func (s *replySink) untilClose(text string) (before, after string, closed bool) {
	if before, after, closed = strings.Cut(text, closeThink); closed {
		return before, after, true
	}
	if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(closeThink, text[i:]) {
		text, s.pending = text[:i], text[i:]
	}
	return text, "", false
}

// watchForClose streams text as the answer, and takes it back if a lone closing
// tag shows that it was thought.
func (s *replySink) watchForClose(text string) string {
	before, after, closed := s.untilClose(text)
	if !closed {
		s.calls.write(before)
		return ""
	}
	earlier := s.answer.String() + s.calls.held.String() + before
	if s.calls.committed || mentionsTag(earlier) {
		s.phase = answering
		return text
	}
	if s.answer.Len() > 0 {
		s.job.stream(llm.Delta{Retry: &llm.Retry{Reason: "the text so far was the model's thinking"}})
	}
	s.answer.Reset()
	s.calls = callSpotter{tools: s.calls.tools, show: s.show}
	s.think(earlier)
	s.phase = afterThinks
	return after
}

// mentionsTag reports whether a closing tag after this text is only being talked about.
func mentionsTag(before string) bool {
	return strings.Contains(before, openThink) || inCode(before) || strings.HasSuffix(before, `"`) && strings.Count(before, `"`)%2 == 1
}

// inCode reports whether Markdown text ends inside a code block or span.
func inCode(text string) bool {
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	return strings.Count(text, fence)%2 == 1 || strings.Count(lastLine, "`")%2 == 1
}

func trimBlanks(text string) string { return strings.TrimLeft(text, " \t\r\n") }

// finish returns the whole message, and whether the model set out to call a
// tool. A reply that stopped early keeps none of its calls.
func (s *replySink) finish(result wire.Result) (message *llm.Message, calling bool) {
	s.watch.pause()
	if s.phase == thinking {
		s.think(s.pending)
	} else if s.phase != opening || trimBlanks(s.pending) != "" {
		s.calls.write(s.pending)
	}
	message = &llm.Message{Role: llm.Assistant}
	calling = len(result.Calls) > 0 || s.calls.committed
	held := s.calls.held.String()
	switch {
	case result.Stop != "":
		if s.calls.committed {
			held = ""
		}
	case len(result.Calls) > 0:
		message.CallTools, message.Native = result.Calls, result.Native
	case s.calls.committed && !inCode(s.answer.String()):
		message.CallTools, held = parseTextCalls(held, s.calls.tools)
	}
	if !calling { // a signed thought that is left out voids those after it
		message.Native = result.Native
	}
	s.show(held)
	message.Content, message.Thinking = s.answer.String(), s.thought.String()
	return message, calling
}
