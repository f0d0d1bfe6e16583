// Package chat presents sessions on a terminal or through pipes: a script's
// run, one turn of a conversation, or a prompt loop. Results go to stdout and
// all else to stderr. Nothing from a model or a tool can act on the terminal.
package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// ErrInterrupted ends a run that was stopped by Ctrl-C or another signal.
var ErrInterrupted = errors.New("interrupted")

// A Mode says what a [Console] is for.
type Mode int

// The modes.
const (
	// Script keeps a stdout that is not a terminal for printed text and the
	// result, byte for byte, and shows progress only on a terminal.
	Script Mode = iota
	// OneTurn streams the answer and shows tool calls.
	OneTurn
	// Prompts is OneTurn for [Console.Loop], which has stdin to itself.
	Prompts
)

// Options say how a [Console] shows a run.
type Options struct {
	Mode Mode
	// Result is what the run will give. JSON has a piped stdout to itself, so what the chain
	// prints then goes to stderr. While the form is unknown, printed text waits for the run's end.
	Result chains.Form
	// JSON puts every event on stdout, one a line, in place of the result.
	JSON bool
	// Steps lists each step and tool call, and Thinking shows thinking, also
	// when stderr is not a terminal.
	Steps, Thinking bool
	// Cluster says that the run is catena-cluster's, whose commands are then the ones to print.
	Cluster bool
	// HomeFlags ends each command that is printed for the user to run, so that it finds the same home.
	HomeFlags string
	// OutputFlag says that the result goes to a file, and not to stdout. It is added to each command that continues the run.
	OutputFlag string
	// Home is the folder that holds the history of prompts, and the plans.
	Home string
	// Resumed says that the person named the conversation, and so is shown more of it.
	Resumed bool
	// NewSession starts the conversation that /new goes on in.
	NewSession func(context.Context) (*session.Session, error)
}

// command gives a line for the user to run.
func (o Options) command(words string) string {
	if strings.HasPrefix(words, "resume ") || strings.HasPrefix(words, "approvals respond ") {
		words += o.OutputFlag
	}
	if o.Cluster {
		return "catena-cluster " + words + o.HomeFlags
	}
	return "catena " + words + o.HomeFlags
}

// A Console shows the runs of one session on the process's standard streams.
type Console struct {
	opts     Options
	out, log *pane
	// lines is stdin when it is a pipe of prompts and answers.
	lines *lineReader
	// live is the live terminal, if that is what takes the prompts.
	live *liveLink
	// person is nil when there is nobody to ask.
	person person

	// dir is the folder that the person works in, if that is known.
	dir string

	// What a turn leaves to be done after it: a message to send, a session to go on in, or to leave.
	followUp string
	next     *session.Session
	leaving  bool

	mu   sync.Mutex
	view *view
	// While a question is open, other lanes' events wait in held.
	asking bool
	held   []session.Record
}

// New returns a console and sets it as the one that shows and asks for a session.
func New(opts Options, target *session.Options) *Console {
	c := &Console{opts: opts, out: newPane(os.Stdout), log: newPane(os.Stderr)}
	c.log.join(c.out)
	c.view = newView(c.out, c.log, opts)
	switch {
	case opts.Mode == Prompts && !isTerminal(os.Stdin):
		c.lines = newLineReader(os.Stdin)
		c.person = pipedPerson{c.lines, printer{c.log}}
	case opts.Mode == Prompts && c.out.live:
		c.live = newLiveLink(c.out)
		c.person, target.Changed = c.live, c.live.noteChange
	default:
		c.person = findPerson(c.log)
	}
	target.Show = c.show
	if c.person != nil {
		target.Ask = c.ask
	}
	if opts.Mode != Script {
		target.Questions = c.person != nil
		target.Commands = append(target.Commands, c.commands()...)
	}
	return c
}

// Run shows a run that is not a turn of a conversation.
func (c *Console) Run(ctx context.Context, s *session.Session, input any) error {
	c.dir = s.WorkDir()
	return c.Drive(ctx, func(ctx context.Context) (session.Result, error) { return s.Run(ctx, input) })
}

// Resume shows the rest of a run that had stopped.
func (c *Console) Resume(ctx context.Context, s *session.Session) error {
	c.dir = s.WorkDir()
	return c.Drive(ctx, s.Resume)
}

// errRefused fails a turn whose notice has given the reason.
var errRefused = errors.New("the message got no answer: reword it, or use another model")

// Drive shows any run that reports to the options given to [New].
func (c *Console) Drive(ctx context.Context, run func(context.Context) (session.Result, error)) error {
	ctx, stopSignals := signal.NotifyContext(ctx, os.Interrupt)
	defer stopSignals()
	context.AfterFunc(ctx, stopSignals) // outside the loop, a second Ctrl-C kills

	c.draw(func() { c.view = newView(c.out, c.log, c.opts) })
	stopStatus := c.showStatus()
	result, err := run(ctx)
	stopStatus()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.view.finish(result, ctx.Err() != nil)
	if c.opts.Mode == Script {
		c.view.showReuse(result)
	}

	switch {
	case err == nil:
		if c.opts.Mode != Script && c.log.terminal && result.Run != "" {
			c.view.showUsage(result.Usage)
		}
		if c.out.err == nil && result.Failures != nil && c.opts.Mode != Prompts {
			return c.withWayOn(incompleteError(result.Failures), result.Run)
		}
		if c.out.err == nil && result.Stop == llm.StopRefusal && c.opts.Mode != Script {
			return errRefused
		}
		return cmp.Or(c.out.err, c.view.checkMarks(result))
	case ctx.Err() != nil:
		err = ErrInterrupted
	case errors.Is(err, engine.ErrSuspended):
		return waitingError{result.Run, result.Waiting, c.opts}
	case ranOutOfTime(err):
		err = fmt.Errorf("%w: give a longer --timeout, or none", err)
	}
	return c.withWayOn(err, result.Run)
}

// ranOutOfTime tells the whole run's limit from a step's, which has an address.
func ranOutOfTime(err error) bool {
	failure, ok := errors.AsType[*engine.Failure](err)
	_, timedOut := errors.AsType[engine.TimeoutError](err)
	return ok && failure.At == "" && timedOut
}

func (c *Console) show(record session.Record) {
	c.draw(func() {
		if c.asking {
			c.held = append(c.held, record)
		} else {
			c.view.show(record)
		}
	})
}

// draw has the view and the panes to itself.
func (c *Console) draw(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	if c.live != nil {
		c.live.wake()
	}
}

// showStatus keeps the rows under way moving, unless the live terminal does. They
// first show after one tick, so a quick run draws nothing.
func (c *Console) showStatus() (stop func()) {
	screen := c.log
	if !screen.live && c.out.color && !c.opts.JSON {
		screen = c.out // for the unfinished part of the answer
	}
	if !screen.live || c.live != nil {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for ticks := time.Tick(spinnerStep); ; {
			select {
			case <-done:
				return
			case <-ticks:
			}
			c.draw(func() {
				if c.asking {
					return
				}
				rows := c.view.unfinishedRows()
				if screen == c.log {
					rows = slices.Concat(rows, c.view.activityRows(paidStatus(c.view.paid)), c.view.taskRows())
				}
				screen.setStatus(rows)
			})
		}
	})
	return func() { close(done); drawing.Wait() }
}
