package undo

import (
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// A Turn is a prompt of the conversation, with all that follows it up to the next. A Lua command
// is one turn, however many prompts it sends, once it sends one or may have changed something.
type Turn struct {
	// Runs are in order. Only a Lua command has more than one.
	Runs  []string
	Title string
	OfLua bool
	// Typed is the command or the choice that made the prompt, if one did.
	Typed string
	// Cleared says that the model's history has been emptied since the turn's last prompt.
	Cleared bool

	everCleared bool
	compacted   bool
	tasksBefore []engine.Todo
	// acts are the titles of its calls whose effects no copy of a file takes back.
	acts []string
}

// A Ledger is what a session's records say of its turns, and of what they changed.
type Ledger struct {
	// Turns are those that have not been taken back, oldest first.
	Turns []*Turn

	root    string
	secrets *redact.Redactor
	stack   stack
	// changes holds those of every run that wrote a file, taken back or not, oldest first.
	changes []*turnChanges
	tasks   []engine.Todo
	undos   []undoing

	// command is the Lua command that the latest run is of, or nil.
	command *luaCommand

	run, title string                    // of the latest run
	decided    map[engine.Address]string // its acts that have yet to start
	left       []string                  // the files that the next undoing or rewind did not restore
}

type luaCommand struct {
	id string
	// turn has no runs until it is among the ledger's.
	turn *Turn
}

// An undoing is an /undo that the model was told of. Turns are counted from 1.
type undoing struct {
	run         string
	of, after   int
	toldToModel *llm.Message
}

var ledgerTypes = []string{
	engine.RunStarted{}.Type(), engine.Rewound{}.Type(), engine.Cleared{}.Type(), engine.Compacted{}.Type(),
	engine.TasksUpdated{}.Type(), engine.CallDecided{}.Type(), engine.CallStarted{}.Type(), engine.MessageAdded{}.Type(),
	journal.FileChanging{}.Type(), journal.FilesLeft{}.Type(), journal.Undone{}.Type(),
}

// ReadLedger reads the ledger of a session whose project is in root. Secrets are hidden
// before a text is shortened or split into a diff's lines, since afterwards they might not be found.
func ReadLedger(store *journal.Journal, session, root string, secrets *redact.Redactor) (*Ledger, error) {
	l := &Ledger{root: root, secrets: secrets, decided: map[engine.Address]string{}}
	wanted := func(eventType string) bool { return slices.Contains(ledgerTypes, eventType) }
	return l, store.Read(journal.Selection{Session: session, Wanted: wanted}, l.apply)
}

func (l *Ledger) apply(r journal.Record) {
	switch e := r.Event.(type) {
	case engine.RunStarted:
		l.start(r.Run, e)
	case journal.FileChanging:
		l.noteWrite(r.Run, e)
	case journal.FilesLeft:
		l.left = e.Paths
	case journal.Undone:
		if top := l.stack.top(); top != nil {
			l.undos = append(l.undos, undoing{run: r.Run, of: top.turn, after: len(l.Turns)})
			l.takeBackTop()
		}
		l.left = nil
	case engine.MessageAdded:
		if last := len(l.undos) - 1; last >= 0 && l.undos[last].run == r.Run {
			l.undos[last].toldToModel = e.Message
		}
	case engine.Rewound:
		l.rewind(e)
	case engine.TasksUpdated:
		l.tasks = e.Tasks
	case engine.Cleared:
		l.tasks, l.latest().Cleared, l.latest().everCleared = nil, true, true
	case engine.Compacted:
		l.latest().compacted = l.latest().compacted || e.Keep
	case engine.CallDecided:
		if mayLeaveEffects(e.Verdict, l.root) {
			l.decided[e.At] = actTitle(e.Action, l.secrets)
		}
	case engine.CallStarted:
		if title, found := l.decided[e.At]; found {
			l.countCommand(r.Run)
			l.latest().acts = append(l.latest().acts, title)
			delete(l.decided, e.At)
		}
	}
}

// latest gives a turn that is in no list if there is none yet.
func (l *Ledger) latest() *Turn {
	if len(l.Turns) == 0 {
		return &Turn{}
	}
	return l.Turns[len(l.Turns)-1]
}

func (l *Ledger) start(run string, e engine.RunStarted) {
	clear(l.decided)
	l.run, l.title = run, conversation.Title(l.typedIn(e))
	if l.command != nil && l.command.id != e.Command {
		l.command = nil
	}
	if l.command == nil && e.Script {
		l.command = &luaCommand{e.Command, &Turn{Title: l.title, Typed: e.Typed, OfLua: true}}
	}
	switch {
	case e.Aside:
	case l.command != nil:
		l.countCommand(run)
		l.latest().Cleared = false
	case e.Prompt != nil:
		l.addTurn(run, &Turn{Title: l.title, Typed: e.Typed})
	default:
		l.stack.push(run, l.title, len(l.Turns))
	}
}

func (l *Ledger) addTurn(run string, turn *Turn) {
	turn.Runs, turn.tasksBefore = []string{run}, l.tasks
	l.Turns = append(l.Turns, turn)
	l.stack.push(run, turn.Title, len(l.Turns))
}

// countCommand makes a run part of its Lua command's turn, if it is of one.
func (l *Ledger) countCommand(run string) {
	if l.command == nil || run != l.run {
		return
	}
	if turn := l.command.turn; turn.Runs == nil {
		l.addTurn(run, turn)
	} else if !slices.Contains(turn.Runs, run) {
		turn.Runs = append(turn.Runs, run)
	}
}

// typedIn gives as much of a run's start as a title is made from.
func (l *Ledger) typedIn(e engine.RunStarted) engine.RunStarted {
	typed := engine.RunStarted{Chain: e.Chain, Typed: l.secrets.Text(e.Typed)}
	for _, part := range e.Prompt {
		typed.Prompt = append(typed.Prompt, engine.Part{Text: l.secrets.Text(part.Text)})
	}
	return typed
}

func (l *Ledger) noteWrite(run string, write journal.FileChanging) {
	l.countCommand(run)
	title := "a resumed turn"
	if turn := l.latest(); slices.Contains(turn.Runs, run) {
		run, title = turn.Runs[0], turn.Title
	} else if run == l.run {
		title = l.title
	}
	if top := l.stack.top(); top == nil || top.run != run {
		l.stack.push(run, title, len(l.Turns))
	}
	top := l.stack.top()
	if top.first == nil {
		l.changes = append(l.changes, top)
	}
	top.add(write)
}

func (l *Ledger) takeBackTop() {
	top := l.stack.top()
	top.takenBack, top.left = true, l.left
	l.stack.pop()
}

func (l *Ledger) rewind(e engine.Rewound) {
	kept := slices.IndexFunc(l.Turns, func(t *Turn) bool { return t.Runs[0] == e.Before })
	if kept < 0 {
		return
	}
	for range l.stack.after(kept) {
		l.takeBackTop()
	}
	l.undos = slices.DeleteFunc(l.undos, func(u undoing) bool { return u.of > kept })
	for i := range l.undos {
		l.undos[i].after = min(l.undos[i].after, kept)
	}
	l.Turns, l.tasks, l.left, l.command = l.Turns[:kept], l.Turns[kept].tasksBefore, nil, nil
	// As after any turn that changed nothing, the next /undo says so before it reaches further back.
	wrote := slices.ContainsFunc(l.changes, func(c *turnChanges) bool { return slices.Contains(l.latest().Runs, c.run) })
	if top := l.stack.top(); kept > 0 && !wrote && (top == nil || top.turn < kept) {
		l.stack.push(l.latest().Runs[0], l.latest().Title, kept)
	}
}
