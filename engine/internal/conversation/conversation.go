// Package conversation derives what a session's model knows from the session's
// events. Live and stored events go through the same code, so a reopened
// session sends the same history as one that never closed.
package conversation

import (
	"slices"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
)

// A State is a session's history and the file versions it has seen. It is safe for concurrent use.
type State struct {
	mu       sync.Mutex
	messages []*llm.Message
	// results answer the calls of the last message, in their order. They join
	// the messages only when another follows, since a resumed run may still fill them in.
	results []engine.CallResult
	usage   llm.Usage // of the last reply
	// overhead is what a request takes beside its messages: instructions and tools. It is
	// measured on a history's first reply, when the least of the request is an estimate.
	overhead int
	window   int
	seen     map[string]string
	turn     turn
	runs     int
	paid     llm.Usage       // by all the runs, which /clear does not undo
	secrets  []redact.Secret // they outlast /clear, as the transcript does
	marks    []string        // that results were given, whatever is secret today
	notes    []string        // that came with prompts
	rewinds  rewinds
}

// A turn is what must be known of the latest run to resume it, or to take part of it back.
type turn struct {
	run       string
	aside     bool
	input     *engine.History
	prompt    *llm.Message
	steering  []*llm.Message // what the person added during the turn
	files     []string       // those that came whole with the prompt, or that its calls read or wrote
	unfilled  engine.Prompt  // joins the history once its shell lines have run
	lastReply *engine.Replied
	overflow  bool
	refused   bool
	waiting   bool
}

// Reads reports whether [State.Apply] has a use for events of a type.
func Reads(eventType string) bool {
	switch eventType {
	case engine.StepStarted{}.Type(), engine.StepEnded{}.Type(), journal.Began{}.Type(), journal.Withheld{}.Type(), journal.Sent{}.Type(),
		engine.LaneStarted{}.Type(), engine.LaneEnded{}.Type(),
		engine.CallDecided{}.Type(), engine.CallStarted{}.Type():
		return false
	}
	return true
}

// Apply takes the session's next record into account.
func (s *State) Apply(r journal.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paid = s.paid.Plus(engine.PaidIn(r.Event))
	if ended, ok := r.Event.(engine.CallEnded); ok {
		s.marks = append(s.marks, ended.Marks...)
	}
	if found, ok := r.Event.(engine.SecretsFound); ok {
		s.secrets = append(s.secrets, found.Secrets...)
	}
	if _, starts := r.Event.(engine.RunStarted); starts {
		s.runs++
	}
	if s.rewinds.takesBack(r) { // what it cost, and its secrets, count all the same
		return
	}
	switch e := r.Event.(type) {
	case engine.RunStarted:
		s.start(r.Run, e)
	case engine.Rewound: // the turn that is now the last was over when the next began
		s.turn.run, s.turn.waiting = "", false
	case engine.Cleared:
		s.messages, s.results, s.usage, s.seen, s.turn = nil, nil, llm.Usage{}, nil, turn{}
	case engine.Compacted:
		if e.Keep {
			all := s.answered()
			s.messages = slices.Concat([]*llm.Message{e.Summary()}, all[min(e.Dropped, len(all)):])
			s.results, s.usage, s.turn.lastReply = nil, llm.Usage{}, nil
		}
	default:
		if !s.turn.aside || r.Run != s.turn.run {
			s.applyToTurn(e)
		}
	}
}

func (s *State) start(run string, e engine.RunStarted) {
	for s.turn.overflow && s.endsWithPrompt() { // too large to answer, so it would fail every later turn too
		s.dropLast()
		s.forgetFiles()
	}
	if s.turn.refused { // only now, since a run that failed by it may be resumed
		s.dropTurn()
	}
	for _, part := range e.Prompt {
		if part.Note != "" {
			s.notes = append(s.notes, part.Note)
		}
	}
	s.turn = turn{run: run, aside: e.Aside}
	switch {
	case e.Prompt == nil:
		s.turn.input = s.history()
	case e.Aside:
		s.turn.input = s.history(e.Prompt.Message())
	case e.Pieces != nil:
		s.turn.input, s.turn.unfilled = s.history(e.Prompt.Message()), e.Prompt
	case e.Arguments: // the chain gets the words after its name, and later turns the whole command
		s.turn.input = s.history(e.Prompt.Message())
		s.addPrompt(withFirst(e.Typed, e.Prompt))
	default:
		s.addPrompt(e.Prompt)
		s.turn.input = s.history()
	}
}

func (s *State) addPrompt(prompt engine.Prompt) {
	s.turn.prompt = prompt.Message()
	s.seeAttached(prompt)
	s.add(s.turn.prompt)
}

// withFirst puts a text in the place of a prompt's first part.
func withFirst(text string, prompt engine.Prompt) engine.Prompt {
	return slices.Concat(engine.Prompt{{Text: text}}, prompt[min(1, len(prompt)):])
}

func (s *State) applyToTurn(event engine.Event) {
	switch e := event.(type) {
	case engine.RunResumed:
		s.turn.overflow, s.turn.refused, s.turn.waiting = false, false, false
		if last := s.turn.lastReply; last != nil && (last.Interrupted || last.At == e.Retry) {
			s.dropLast()
		}
	case engine.Retrying:
		if last := s.turn.lastReply; last != nil && last.Stop != "" && e.Discarded {
			s.dropLast()
		}
	case engine.PromptRefused:
		s.forgetFiles()
		if i := slices.Index(s.messages, s.turn.prompt); i >= 0 {
			s.messages = slices.Clip(s.messages[:i])
		}
	case engine.PromptFilled:
		if s.turn.unfilled != nil {
			s.addPrompt(withFirst(e.Text, s.turn.unfilled))
			s.turn.input, s.turn.unfilled = s.history(), nil
		}
	case engine.Steered:
		if !e.Refused {
			message := e.Prompt.Message()
			s.turn.steering = append(s.turn.steering, message)
			s.seeAttached(e.Prompt)
			s.add(message)
		}
	case engine.MessageAdded:
		s.add(e.Message)
	case engine.Replied:
		s.applyReply(e)
	case journal.GenerateFailed:
		s.turn.overflow = e.Overflow
	case engine.CallEnded:
		s.see(e.Saw)
		if result := s.resultOf(e.CallID); result != nil && e.Keep {
			*result = e.CallResult
		}
	case engine.CallRemarked:
		if result := s.resultOf(e.CallID); result != nil && e.Keep {
			result.Remark = e.Text
		}
	case engine.RunEnded:
		s.turn.waiting, s.turn.refused = e.Outcome == engine.Waiting, e.Refused
		if e.Keep && len(e.Text)+len(e.JSON) > 0 { // a batch's output is not kept, and too large to copy in vain
			s.add(&llm.Message{Role: llm.Assistant, Content: e.Text + string(e.JSON)})
		}
	}
}

func (s *State) applyReply(e engine.Replied) {
	if !e.Keep {
		return
	}
	if s.usage.Input == 0 && e.Usage.Input > 0 {
		s.overhead = max(e.Usage.Input-(&engine.History{Messages: s.answered()}).Tokens(), 0)
	}
	s.add(e.Message)
	if s.turn.lastReply = &e; !e.Interrupted {
		s.usage, s.window = e.Usage, e.Window
	}
}

func (s *State) seeAttached(prompt engine.Prompt) {
	for _, part := range prompt {
		if part.File != nil && part.File.Saw != nil {
			s.see(part.File.Saw)
		}
	}
}

// beforeTurn returns the messages that are not the latest turn's.
func (s *State) beforeTurn() []*llm.Message {
	start := slices.Index(s.messages, s.turn.prompt)
	if start < 0 { // the prompt is in the summary, which is all that is left of earlier turns too
		start = min(len(s.messages), 1)
	}
	return slices.Clip(s.messages[:start])
}

func (s *State) dropTurn() {
	s.messages, s.results, s.usage = s.beforeTurn(), nil, llm.Usage{}
	s.forgetFiles()
}

// forgetFiles is for a turn that is taken back, whose files the model has not seen after all.
func (s *State) forgetFiles() {
	for _, path := range s.turn.files {
		delete(s.seen, path)
	}
}

func (s *State) see(file *tools.FileVersion) {
	if file == nil {
		return
	}
	if s.seen == nil {
		s.seen = map[string]string{}
	}
	s.seen[file.Path] = file.Digest
	s.turn.files = append(s.turn.files, file.Path)
}

func (s *State) endsWithPrompt() bool {
	if len(s.messages) == 0 {
		return false
	}
	last := s.messages[len(s.messages)-1]
	return last == s.turn.prompt || slices.Contains(s.turn.steering, last)
}

func (s *State) add(message *llm.Message) {
	s.messages = append(s.answered(), message)
	s.results = make([]engine.CallResult, len(message.CallTools))
	s.turn.lastReply = nil
}

func (s *State) dropLast() {
	s.messages = slices.Clip(s.messages[:len(s.messages)-1])
	s.results, s.turn.lastReply = nil, nil
}

// answered returns the messages with a result, real or not, for each call of the last.
func (s *State) answered() []*llm.Message {
	if len(s.results) == 0 {
		return s.messages
	}
	calls := s.messages[len(s.messages)-1].CallTools
	return append(slices.Clip(s.messages), engine.ResultMessages(calls, s.results)...) // these results may yet be replaced
}

func (s *State) resultOf(callID string) *engine.CallResult {
	for i := range s.results {
		if s.messages[len(s.messages)-1].CallTools[i].ID == callID {
			return &s.results[i]
		}
	}
	return nil
}

func (s *State) history(more ...*llm.Message) *engine.History {
	if s.turn.refused {
		return &engine.History{Messages: append(s.beforeTurn(), more...), Window: s.window}
	}
	return &engine.History{
		Messages:    append(slices.Clip(s.answered()), more...),
		InputTokens: s.usage.Input, OutputTokens: s.usage.Output, Window: s.window,
	}
}

// Paid is what all the session's runs have paid for.
func (s *State) Paid() llm.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.paid
}
