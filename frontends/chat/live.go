package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/catena/catena/engine/session"
)

// A live is the live terminal: an input area that stays at the foot of a transcript in the terminal's own scrollback.
//
// It draws no event itself. A turn runs in a goroutine of its own and writes through the same
// view as any other run, but to a [transcript]. The live terminal prints that, and shows the
// view's unfinished rows below it. It never calls the session while it holds the console's lock,
// since the session may be waiting for that lock to show an event.
type live struct {
	console    *Console
	screen     *pane
	transcript *transcript
	ctx        context.Context
	session    *session.Session

	draft *draft
	// gathered are characters on their way to the draft.
	gathered  []byte
	history   history
	completer completer
	menu      menu
	queue     queue
	status    status
	question  *openQuestion
	pager     *pager

	// interrupt is set while a turn is going on.
	interrupt func()
	stopping  bool
	turns     sync.WaitGroup
	// progress is what the turn had under way when the view was last read.
	progress turnProgress

	width, height int
	// frame is what was last drawn.
	frame tea.View
	// notice is shown until the next key. leaveBy is when a second Ctrl-C comes too late to leave.
	notice  string
	leaveBy time.Time
	// printing and ticking say that such a message is on its way.
	printing, ticking bool
	left              bool
	err               error
}

type turnProgress struct{ unfinished, activity, tasks []string }

type (
	wokenMsg    struct{}
	tickMsg     struct{}
	gatheredMsg struct{}
	printMsg    struct{}
	leaveMsg    struct{}
	filesMsg    []string
	// A turnEndedMsg has the turn's error, which has been shown.
	turnEndedMsg struct{ err error }
)

func (c *Console) runLive(ctx context.Context, s *session.Session) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	turns, stopTurns := context.WithCancel(ctx)
	m := &live{console: c, screen: c.out, transcript: &transcript{last: rowBlock}, ctx: turns, draft: newDraft()}
	m.resize(c.out.width(), c.out.height())
	if c.out.to = m.transcript; c.log.terminal {
		c.log.to = m.transcript
	}
	c.view = newView(c.out, c.log, c.opts)
	c.greet(s)
	m.err = c.recap(s)
	m.use(s)
	m.sayUnsaved(m.history.load(s))

	// The panes have decided on colour already.
	program := tea.NewProgram(m, tea.WithInput(keyboard{os.Stdin, hangUp}), tea.WithOutput(c.out.file), tea.WithFilter(m.printAbove),
		tea.WithoutSignalHandler(), tea.WithColorProfile(colorprofile.TrueColor))
	c.live.program = program
	defer context.AfterFunc(ctx, func() { program.Send(leaveMsg{}) })()
	var err error
	if m.err == nil {
		_, err = program.Run()
	}
	stopTurns()
	m.turns.Wait()
	m.close()
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return errors.Join(err, m.err)
}

// A keyboard tells when its terminal has closed. Bubble Tea would go on without
// input, and no signal comes under nohup, or if the shell above ignores it.
type keyboard struct {
	*os.File
	closed func()
}

func (k keyboard) Read(p []byte) (int, error) {
	n, err := k.File.Read(p)
	if err != nil {
		k.closed()
	}
	return n, err
}

// close gives the panes back, and keeps what was typed and not sent. It runs however the program has ended.
func (m *live) close() {
	c := m.console
	m.left = true
	m.typeGathered()
	m.readView()
	m.queue.settle(m.session)
	unsent := m.queue.texts
	if text := m.draft.text(); strings.TrimSpace(text) != "" {
		unsent = append(unsent, text)
		m.sayUnsaved(m.history.save(m.session, text))
	}
	for _, text := range unsent {
		c.view.note(yellow, "Not sent: "+text)
	}
	c.view.begin(rowBlock)
	c.sayHowToReturn(m.session)
	c.out.to, c.log.to = c.out.file, c.log.file
	for _, line := range m.transcript.take(math.MaxInt, m.width) {
		_, _ = io.WriteString(c.out.file, line+"\n") // the terminal may be gone
	}
}

func (m *live) use(s *session.Session) {
	m.session, m.completer = s, completer{session: s}
	m.status.read(s)
}

func (m *live) sayUnsaved(err error) {
	if err != nil {
		m.say(func(v *view) { v.note(yellow, "Your messages are not kept for next time: "+err.Error()) })
	}
}

func (m *live) say(write func(*view)) { m.console.draw(func() { write(m.console.view) }) }

// Init implements [tea.Model].
func (m *live) Init() tea.Cmd { return m.awaitWaking }

// awaitWaking lets a frame's worth of events gather, so that drawing does not follow the rate of a stream.
func (m *live) awaitWaking() tea.Msg {
	select {
	case <-m.console.live.woken:
		time.Sleep(time.Second / 60)
		return wokenMsg{}
	case <-m.ctx.Done():
		return nil
	}
}

// Update implements [tea.Model].
func (m *live) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if m.left {
		return m, nil
	}
	if cmd, gathered := m.gather(msg); gathered {
		return m, cmd
	}
	cmds := []tea.Cmd{m.typeGathered(), m.take(msg)}
	if m.console.live.changed.Swap(false) {
		m.status.readModes(m.session)
	}
	if unprinted := m.readView(); unprinted && !m.printing && m.pager == nil {
		m.printing, cmds = true, append(cmds, func() tea.Msg { return printMsg{} })
	}
	if m.interrupt != nil && !m.ticking {
		m.ticking, cmds = true, append(cmds, after(spinnerStep, tickMsg{}))
	}
	return m, tea.Batch(cmds...)
}

func after(wait time.Duration, msg tea.Msg) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return msg })
}

func (m *live) take(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		return m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.resize(msg.Width, msg.Height)
	case wokenMsg:
		return m.awaitWaking
	case tickMsg:
		m.ticking = false
	case filesMsg:
		if m.completer.files = msg; !m.menu.moved && m.history.back == 0 {
			return m.offer()
		}
	case turnEndedMsg:
		return m.endTurn(msg.err)
	case leaveMsg:
		return m.leave()
	default:
		return m.takeQuestion(msg)
	}
	return nil
}

// printAbove turns a [printMsg] into as much of the transcript as there is room for. As a
// filter it runs in the program's own loop, so no frame is drawn between measuring and printing.
func (m *live) printAbove(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, asked := msg.(printMsg); !asked {
		return msg
	}
	if m.printing = false; m.pager != nil || m.left {
		return msg
	}
	m.console.mu.Lock()
	defer m.console.mu.Unlock()
	lines := m.transcript.take(m.height-1-strings.Count(m.frame.Content, "\n"), m.width)
	if lines == nil {
		return msg
	}
	const notEmpty = "\x1b[K" // Bubble Tea would skip a lone blank line
	return tea.Println(notEmpty + strings.Join(lines, "\n"))()
}

// readView takes what is under way from the view, and reports whether there is something to print.
func (m *live) readView() (unprinted bool) {
	m.console.mu.Lock()
	defer m.console.mu.Unlock()
	v := m.console.view
	m.queue.delivered(v.steered)
	v.steered, m.progress = 0, turnProgress{}
	if m.interrupt != nil && !m.left {
		m.status.follow(v)
		m.progress.unfinished = append(m.transcript.unfinished(m.height, m.width), v.unfinishedRows()...)
		m.progress.activity, m.progress.tasks = v.activityRows(" · Esc interrupts"), v.taskRows()
	}
	return m.transcript.hasLines()
}

func (m *live) resize(width, height int) {
	m.width, m.height = max(width, 8), height
	m.draft.resize(m.width-inputMargin-1, max(min(height/3, 10), 1))
	if m.pager != nil {
		m.pager.resize(m.width, height)
	}
}

// send starts a turn with a message, or queues it behind those that wait.
func (m *live) send(text string) tea.Cmd {
	if text != "" {
		m.queue.texts = append(m.queue.texts, text)
	}
	var start tea.Cmd
	if m.interrupt == nil && len(m.queue.texts) > 0 {
		first := m.queue.texts[0]
		m.queue.texts = m.queue.texts[1:]
		start = m.startTurn(first)
	}
	m.queue.hand(m.session)
	return start
}

func (m *live) startTurn(text string) tea.Cmd {
	c, s := m.console, m.session
	c.draw(func() {
		c.view = newView(c.out, c.log, c.opts)
		c.view.showMessage(text)
	})
	ctx, cancel := context.WithCancel(m.ctx)
	m.stopping = false
	m.interrupt = func() {
		m.stopping = true
		cancel()
	}
	ended := make(chan turnEndedMsg, 1)
	m.turns.Go(func() {
		defer cancel()
		err := guarded(func() error {
			if isOwnCommand(text) {
				return c.Drive(ctx, func(ctx context.Context) (session.Result, error) { return s.RunOwn(ctx, text[1:]) })
			}
			return c.Turn(ctx, s, text, "")
		})
		if err != nil {
			c.draw(func() { c.sayFailure(err) })
		}
		ended <- turnEndedMsg{err}
	})
	return func() tea.Msg { return <-ended }
}

// guarded keeps a bug in a turn from ending the process with the terminal in raw mode.
func guarded(turn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
	}()
	return turn()
}

// endTurn goes on with what is queued, unless the turn went wrong: that was written for a turn that would succeed.
func (m *live) endTurn(failure error) tea.Cmd {
	m.readView()
	m.interrupt = nil
	m.queue.settle(m.session)
	s, err := m.console.moveOn(m.session)
	m.use(s)
	switch {
	case err != nil || m.console.leaving:
		m.err = err
		return m.leave()
	case failure != nil, m.stopping: // an own command that is interrupted does not fail
		return nil
	}
	return m.send("")
}

func (m *live) leave() tea.Cmd {
	m.left, m.pager = true, nil
	return tea.Quit
}
