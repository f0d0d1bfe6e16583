package chat

import (
	"fmt"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/internal/markdown"
	"github.com/catena/catena/frontends/internal/progress"
)

// A view turns the events of one run into text.
type view struct {
	out, log *pane
	opts     Options
	// streams puts the answer on stdout as it comes; otherwise the result goes there at the end.
	streams bool
	// progress shows tool calls and the failures that a chain handles.
	progress bool

	since time.Time
	paid  llm.Usage // over all the run's passes
	work  progress.Fold[callState]
	// current is the innermost open step outside the lanes.
	current engine.Address
	// listed says that some step has left a line on the screen.
	listed bool
	// laneNotes counts the remarks that lanes have made.
	laneNotes int
	// asked is where the latest question is from.
	asked engine.Address
	// withdrawn marks that a question was taken off the screen with no answer.
	withdrawn bool
	// flow is the kind of delta that was last written, while more of it may follow.
	flow flow
	// answer styles the answer that is streaming, on a terminal with colour.
	answer *markdown.Stream
	// tasks is the task list, on a terminal that updates it in place.
	tasks      []engine.Todo
	compacting bool
	// printed is the last text that the chain put on stdout.
	printed string
	// unplaced is printed text that waits to learn whether the result is JSON.
	unplaced []string
	marked   []string // printed texts that hold a mark
	ended    engine.RunEnded

	// transcript is set in the live terminal, which spaces its blocks and can open what was cut.
	transcript *transcript
	// thought is the thinking under way, which the live terminal folds when it ends.
	thought strings.Builder
	// ownOutput is the end of what a command of the person's own has written so far.
	ownOutput string
	// steered counts the queued messages that the run has taken.
	steered int
	// size is the conversation's at the latest reply.
	size session.Usage
}

type flow int

const (
	noFlow flow = iota
	answerFlow
	thoughtFlow
)

func newView(out, log *pane, opts Options) *view {
	talking := opts.Mode != Script
	live, _ := log.to.(*transcript)
	return &view{
		out: out, log: log, opts: opts, transcript: live,
		since:    time.Now(),
		streams:  !opts.JSON && (talking || out.terminal),
		progress: talking || log.terminal || opts.Steps,
	}
}

func (v *view) show(record session.Record) {
	if v.opts.JSON {
		v.showJSON(record)
	}
	v.paid = v.paid.Plus(engine.PaidIn(record.Event))
	v.work.Take(record.Event, record.Time, func(w *work) { v.showEvent(record, w) })
}

// showEvent is given the work at the event's address, or nil.
func (v *view) showEvent(record session.Record, w *work) {
	switch e := record.Event.(type) {
	case engine.RunStarted, engine.Commanded:
		v.showEarlierOutput()
	case engine.TextDelta:
		if v.streams && !e.At.InLane() {
			v.stream(answerFlow, v.out, plain, e.Text)
		}
	case engine.ThoughtDelta:
		if !e.At.InLane() {
			v.think(e.Text)
		}
	case engine.Replied:
		v.endReply(e)
	case engine.Steered:
		v.steered++
		v.showMessage(words(e.Prompt))
	case engine.Printed:
		v.showPrinted(e)
	case engine.Noticed:
		v.noteAt(e.At, yellow, e.Text)
	case engine.Retrying:
		v.showRetry(e)
	case engine.StepStarted:
		if !e.At.InLane() {
			v.current = e.At
		}
	case engine.StepEnded:
		v.endStep(w, e, record.Time)
	case engine.LaneEnded:
		v.endLane(w, e)
	case engine.OutputDelta:
		if text := strings.TrimSpace(e.Text); w != nil && text != "" {
			w.View.output = text[strings.LastIndexByte(text, '\n')+1:]
		} else if e.At == "" {
			v.ownOutput = lastBytes(v.ownOutput+e.Text, enoughBytes)
		}
	case engine.CallEnded:
		v.endCall(w, e)
	case engine.Asked:
		v.asked = e.At
		if w != nil {
			w.View.asked = true
		}
	case engine.Answered:
		v.noteAnswer(e.Answer)
		if w != nil {
			w.View.answer = e.Answer
		}
	case engine.TasksUpdated:
		v.showTasks(e.Tasks)
	case engine.CompactionStarted:
		v.compacting = true
	case engine.Compacted:
		v.endCompaction(e)
	case engine.CallRemarked:
		if v.progress {
			v.noteAt(e.At, dim, "  "+excerpt(e.Text, resultLines*v.log.width()))
		}
	case engine.RunResumed:
		v.paid = e.Paid
	case engine.RunEnded:
		v.ended = e
	}
}

func (v *view) showJSON(record session.Record) {
	line, err := record.MarshalJSON()
	if err != nil {
		v.out.err = fmt.Errorf("write a %s event: %w", record.Event.Type(), err)
		return
	}
	v.out.line(plain, PrintableJSON(string(line)))
}

func (v *view) stream(kind flow, to *pane, s style, text string) {
	if v.flow != kind {
		// Models open an answer, and often a reply with nothing but calls, with blank lines.
		if text = strings.TrimLeft(text, "\r\n"); text == "" {
			return
		}
		v.endFlow()
		v.begin(textBlock)
		if v.flow = kind; kind == answerFlow && to.color {
			v.answer = markdown.NewStream(to.width())
		}
	}
	switch {
	case v.answer != nil:
		to.rows(v.answer.Write(text))
	case kind == thoughtFlow && v.transcript != nil && !v.opts.Thinking:
		v.thought.WriteString(text)
	default:
		to.write(s, prose(text))
	}
}

// endReply shows a lane's answer only now, since the deltas of several would mingle.
func (v *view) endReply(e engine.Replied) {
	if v.streams && e.At.InLane() && e.Show == chains.ShowAnswer && !e.Interrupted {
		v.say(e.Message.Content)
	}
	if e.Keep && !e.Interrupted {
		v.size = session.Usage{Used: e.Usage.Tokens(), Window: e.Window}
	}
	v.endFlow()
}

func (v *view) endFlow() {
	if v.answer != nil {
		v.out.rows(v.answer.Flush())
	}
	v.foldThought()
	v.flow, v.answer = noFlow, nil
	v.out.endLine()
	v.log.endLine()
}

func (v *view) think(text string) {
	if !v.opts.JSON && v.log.terminal || v.opts.Thinking {
		if v.flow != thoughtFlow && !v.log.color && strings.TrimSpace(text) != "" {
			text = "(thinking) " + strings.TrimLeft(text, "\r\n") // nothing else sets it apart
		}
		v.stream(thoughtFlow, v.log, dim, text)
	}
}

func (v *view) note(s style, text string) {
	v.endFlow()
	v.begin(rowBlock)
	v.log.line(s, prose(text))
}

func (v *view) noteAnswer(answer engine.Answer) {
	if v.withdrawn && answer.By == engine.ByPerson {
		v.note(yellow, "Answered elsewhere.")
	}
	if answer.By == engine.ByNobody {
		v.note(yellow, "Not answered.")
	}
	v.withdrawn = false
}

func (v *view) showRetry(e engine.Retrying) {
	text := "Trying again"
	if e.Wait > 0 {
		text += " in " + e.Wait.Round(time.Millisecond).String()
	}
	if e.Discarded && v.streams && !e.At.InLane() {
		text += ", so the text above is void"
	}
	v.noteAt(e.At, yellow, text+": "+e.Reason)
}
