// Package shell reads a Bash line and lists what it would do, as far as
// reading can tell. It runs nothing and does not look at the disk.
package shell

import (
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// MaxBytes is the length of the longest line that is read.
const MaxBytes = 128 << 10

const maxNesting = 16

// A Kind sorts steps.
type Kind uint8

// The kinds.
const (
	Run     Kind = iota
	Passes       // only leads to another step, as "env" and "sh -c" do
	Move         // cd, to Words[1]
	Read         // a redirection from Words[0]
	Write        // a redirection into Words[0]
	Names        // words that a variable is given
	Unclear      // could run anything; Why says what hides it
)

// A Step is one thing that a line does.
type Step struct {
	Kind  Kind
	Text  string
	Words []Word
	Why   string
	// Dirs are the folders that it may run in. It is nil if they cannot be told.
	Dirs []string
	// Altered means that a name may not lead to the usual program, or that a
	// variable may change what the program does.
	Altered bool
	// Wrapped means that another command starts it.
	Wrapped bool
	// Carried means that a program such as ssh or "uv run" may run it, somewhere
	// else or by another PATH. Whoever allows that program allows the step, so
	// only restrictions have a say.
	Carried bool
}

// A Line is a shell line, understood.
type Line struct {
	Steps []Step
	// Substitutes means that it holds a command or process substitution, and
	// Pipes that a command is fed by a pipe or a here-document.
	Substitutes, Pipes bool
	// Rebinds names a variable that it sets and that decides what code a name runs, such as PATH.
	Rebinds string
	// GoesHome means that a cd in it leads to the user's home folder.
	GoesHome bool
}

// Parse reads a line that starts in dir, with stdin as its input.
func Parse(line, dir, stdin string) Line {
	start := []string{dir}
	w := &walker{here: start, seen: start, budget: 4 * MaxBytes}
	w.Steps = make([]Step, 0, 3)
	w.script(line)
	w.feeds = append(w.feeds, stdin)
	w.finish()
	return w.Line
}

type walker struct {
	Line
	source        string
	depth, budget int
	loops, moves  int
	here, seen    []string // where the current command, and any so far, may run
	altered       bool     // for the current command
	wrapped       bool

	altersLine, lost, defers bool

	feeds     []string // text that a shell could get as its input
	runsInput bool

	texts, numbers []string // variables that are given text, and those read as numbers
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.Variant(syntax.LangBash)) }}

func (w *walker) script(source string) {
	if w.budget -= len(source); len(source) > MaxBytes || w.budget < 0 || w.depth > maxNesting || nestsDeeply(source) {
		w.unclear(source, "it is too long or too deeply nested to be read")
		return
	}
	// The parser takes a carriage return for a blank. Bash takes it for a letter.
	if strings.ContainsAny(source, "\r\x00") {
		w.unclear(source, "it holds a carriage return or a NUL")
	}
	if hasOddContinuation(source) {
		w.unclear(source, "a backslash continues a comment or a word on the next line")
	}
	outer := w.source
	w.source = source
	w.depth++
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(strings.NewReader(source), "")
	parsers.Put(parser)
	if err != nil {
		w.unclear(source, "it does not parse as Bash ("+err.Error()+")")
	}
	if file != nil { // Bash runs the lines that come before an error
		for _, stmt := range file.Stmts {
			w.stmt(stmt, w.seen)
		}
	}
	w.depth--
	w.source = outer
}

// nestsDeeply spares the parser, whose stack grows with each open parenthesis.
func nestsDeeply(source string) bool {
	const mostOpen = 500
	open := 0
	for i := 0; i < len(source) && open <= mostOpen; i++ {
		switch source[i] {
		case '(':
			open++
		case ')':
			open = max(open-1, 0)
		}
	}
	return open > mostOpen
}

// hasOddContinuation finds the line continuations that the parser and Bash read differently.
func hasOddContinuation(source string) bool {
	for line := range strings.Lines(source) {
		if before, continues := strings.CutSuffix(line, "\\\n"); continues && (strings.Contains(before, "#") || strings.TrimRight(before, " \t") == before) {
			return true
		}
	}
	return false
}

// inner reads a script that a command is given.
func (w *walker) inner(source string) {
	wrapped, here := w.wrapped, w.here
	w.wrapped = true
	w.script(source)
	w.wrapped, w.here = wrapped, here
}

func (w *walker) finish() {
	for i := 0; w.runsInput && i < len(w.feeds); i++ {
		w.inner(w.feeds[i])
	}
	for _, name := range w.numbers {
		// Bash runs the substitutions that it finds in such a value.
		if slices.Contains(w.texts, name) || !isPrivate(name) {
			w.unclear("$"+name, "arithmetic on text can run commands")
			break
		}
	}
	lost := w.lost || w.moves > 0 && (w.defers || w.altersLine)
	for i := range w.Steps {
		step := &w.Steps[i]
		step.Altered = step.Altered || w.altersLine
		if lost {
			step.Dirs = nil
		}
	}
}

func (w *walker) add(kind Kind, text string, words []Word) {
	w.Steps = append(w.Steps, Step{Kind: kind, Text: text, Words: words, Dirs: w.here, Altered: w.altered, Wrapped: w.wrapped})
}

func (w *walker) unclear(text, why string) {
	w.Steps = append(w.Steps, Step{Kind: Unclear, Text: text, Why: why, Words: []Word{{Form: Computed}}})
}

func (w *walker) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(w.source))
	return w.source[min(int(node.Pos().Offset()), end):end]
}

// stmt reads a statement, and returns where the shell may be if it succeeds.
func (w *walker) stmt(s *syntax.Stmt, here []string) []string {
	outer, moves := w.here, w.moves
	w.here = here
	var after []string
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		if after = w.call(cmd); after == nil && moves == w.moves {
			after = here
		}
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt {
			after = w.stmt(cmd.Y, w.stmt(cmd.X, here))
			break
		}
		w.Pipes = w.Pipes || cmd.Op != syntax.OrStmt
		w.stmt(cmd.X, here)
		w.stmt(cmd.Y, w.seen)
	default:
		syntax.Walk(cmd, w.node)
	}
	w.here = here
	for _, r := range s.Redirs {
		w.redirect(r)
	}
	w.here = outer
	if after == nil || s.Negated || s.Background {
		return w.seen
	}
	return after
}

func (w *walker) call(cmd *syntax.CallExpr) (movedTo []string) {
	altered := w.altered
	for _, assign := range cmd.Assigns {
		w.assignment(assign, len(cmd.Args) > 0)
	}
	words := make([]Word, len(cmd.Args))
	for i, arg := range cmd.Args {
		words[i] = w.word(arg)
	}
	if len(words) > 0 {
		movedTo = w.command(w.text(cmd), words)
	}
	w.altered = altered
	for i, arg := range cmd.Args {
		if words[i].Form == Computed {
			syntax.Walk(arg, w.node)
		}
	}
	return movedTo
}

func (w *walker) redirect(r *syntax.Redirect) {
	if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
		w.unclear(w.text(r), "the redirection sets a variable")
	}
	target := w.word(r.Word)
	if target.Form == Computed {
		syntax.Walk(r.Word, w.node)
	}
	kind := Write
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		w.Pipes = true
		if r.Hdoc != nil {
			w.feeds = append(w.feeds, w.document(r.Hdoc))
			syntax.Walk(r.Hdoc, w.node)
		}
		return
	case syntax.WordHdoc:
		w.Pipes, w.feeds = true, append(w.feeds, target.Text)
		return
	case syntax.DplIn, syntax.DplOut:
		if target.Form == Literal && target.Text != "" && onlyOf(strings.TrimSuffix(target.Text, "-"), digits) {
			return
		}
		if strings.ContainsAny(target.Text, "$`<>~*?[{\\'\"") {
			w.unclear(w.text(r), "Bash expands this name twice")
		}
	case syntax.RdrIn:
		kind = Read
	}
	if _, isProcess := r.Word.Parts[0].(*syntax.ProcSubst); isProcess && len(r.Word.Parts) == 1 || target.Form == Literal && isStream(target.Text) {
		return
	}
	if r.Op == syntax.RdrInOut {
		w.add(Read, w.text(r), []Word{target})
	}
	w.add(kind, w.text(r), []Word{target})
}

func isStream(name string) bool {
	return name == "/dev/null" || name == "/dev/stdout" || name == "/dev/stderr"
}

// move follows a change of folder, and returns where it leads.
func (w *walker) move(text string, words []Word) []string {
	w.moves++
	const mostFolders = 32
	if len(words) != 2 || words[1].Form != Literal || strings.IndexAny(words[1].Text, "-+") == 0 || w.loops > 0 || w.altered || len(w.seen) > mostFolders {
		w.lost = true
		w.GoesHome = w.GoesHome || len(words) == 1 || slices.Contains([]string{"~", "$HOME", "${HOME}"}, strings.TrimSuffix(words[1].Text, "/"))
		w.add(Run, text, words)
		return nil
	}
	w.add(Move, text, words)
	var moved []string
	for _, dir := range w.here {
		if dir = path.Join(dir, words[1].Text); path.IsAbs(words[1].Text) {
			dir = path.Clean(words[1].Text)
		}
		if moved = append(moved, dir); !slices.Contains(w.seen, dir) {
			w.seen = append(slices.Clip(w.seen), dir)
		}
	}
	return moved
}
