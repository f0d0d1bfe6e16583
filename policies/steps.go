package policies

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
	"github.com/catena/catena/schemas"
)

const longestPath = 4096

// A commandLine is the line that a call runs, and what is known about it.
type commandLine struct {
	shell.Line
	policy       *Policy
	text         string
	hasArguments bool // the call gave "args"

	// What every rule would work out again, kept for the step being judged.
	spelledStep, baseStep    *shell.Step
	known, spelled, baseName string
	sortedStep               *shell.Step
	sorted                   []argument
}

func (l *commandLine) arguments(step *shell.Step) []argument {
	if l.sortedStep != step {
		l.sortedStep, l.sorted = step, sortArguments(l.base(step), step.Words[1:])
	}
	return l.sorted
}

// spell gives a step's words as one text, and the start of it that is certain.
func (l *commandLine) spell(step *shell.Step) (known, spelled string) {
	if l.spelledStep != step {
		texts := make([]string, len(step.Words))
		certain := len(texts)
		for i, word := range step.Words {
			if texts[i] = word.Text; !word.Known() {
				certain = min(certain, i)
			}
		}
		l.spelledStep, l.spelled, l.known = step, strings.Join(texts, " "), strings.Join(texts[:certain], " ")
	}
	return l.known, l.spelled
}

func (l *commandLine) base(step *shell.Step) string {
	if l.baseStep != step {
		l.baseStep, l.baseName = step, shell.Base(step.Words[0].Text)
	}
	return l.baseName
}

// isPlain reports whether a command's name means what a rule's author would take it to mean.
func (s *subject) isPlain() bool {
	if s.step.Altered || len(s.step.Words) == 0 || !s.step.Words[0].Known() {
		return false
	}
	program := s.step.Words[0]
	if !hasFolder(program.Text) || filepath.IsAbs(program.Text) || program.Form == shell.Home {
		return true
	}
	return len(s.step.Dirs) == 1 && s.step.Dirs[0] == filepath.ToSlash(s.call.Root)
}

func (p *Policy) lineOf(whole *subject) *commandLine {
	call := whole.call
	line := &commandLine{policy: p, text: call.Command}
	if line.text == "" {
		line.text = strings.Join(append(whole.texts("command"), whole.texts("args")...), " ")
	}
	line.hasArguments = slices.ContainsFunc(whole.texts("args"), func(text string) bool { return text != "" })
	stdin, _ := call.Args["stdin"].(string)
	line.Line = shell.Parse(line.text, filepath.ToSlash(cmp.Or(call.Path, call.dir())), stdin)
	return line
}

// eachStep judges the parts of a shell line.
func (p *Policy) eachStep(whole *subject, found func(finding)) {
	line := p.lineOf(whole)
	whole.line = line

	judged := false
	for i := range line.Steps {
		s := *whole
		s.step = &line.Steps[i]
		switch s.step.Kind {
		case shell.Read:
			p.redirection(&s, "read_file", found)
		case shell.Write:
			p.redirection(&s, "write_file", found)
		case shell.Names:
			p.mentions(&s, found)
		default:
			s.passive = s.step.Carried || s.step.Kind == shell.Passes || s.step.Kind == shell.Move && s.staysInside()
			judged = judged || !s.passive
			p.command(&s, found)
		}
	}
	if !judged { // the line runs no program, but it is still a use of the shell
		whole.step = &shell.Step{Text: line.text}
		found(p.judge(whole))
	}
}

func (p *Policy) command(s *subject, found func(finding)) {
	f := p.judge(s)
	asks := strictness(f.Action) > strictness(Allow)
	if s.step.Kind == shell.Unclear && (asks || !s.step.Carried && !s.isConfined()) {
		f.Decision = unclear(f.Decision, s.step.Why)
	}
	if question, ok := p.untrusted(s); ok && !asks {
		f.Decision = question
	}
	if !s.passive || strictness(f.Action) > strictness(Allow) {
		found(f)
	}
	if s.step.Kind == shell.Run && f.Action != Deny {
		p.mentions(s, found)
		p.searches(s, found)
	}
}

// unclear makes a decision ask at least, and says why.
func unclear(d Decision, why string) Decision {
	why = "This is unclear: " + why + "."
	if d.Action == Allow {
		return floor(Approve, why)
	}
	d.Reason = strings.TrimSpace(why + " " + d.Reason)
	return d
}

func (p *Policy) redirection(s *subject, tool string, found func(finding)) {
	files, ok := s.files(s.step.Words[0], tool)
	for _, file := range files {
		file.passive = s.step.Carried
		f := p.judge(file)
		if s.isConfined() {
			f.Decision = confinedRedirection(file, f.Decision)
		}
		if !file.passive || strictness(f.Action) > strictness(Allow) {
			found(f)
		}
	}
	if !ok && !s.step.Carried {
		file := fileSubject(s.call, tool, "", "")
		file.line, file.step, file.anywhere = s.line, s.step, true
		f := p.judge(file)
		if f.Action != Allow || !s.isConfined() {
			f.Decision = unclear(f.Decision, "the file's name is computed")
		}
		found(f)
	}
}

// staysInside reports whether a cd leads to a folder of the project.
func (s *subject) staysInside() bool {
	// A shell takes ".." off the name as written; the system follows the link first.
	for _, name := range []string{s.step.Words[1].Text, cleanPath(s.step.Words[1].Text)} {
		folders, ok := s.files(shell.Word{Text: name}, "list_dir")
		if !ok || slices.ContainsFunc(folders, func(f *subject) bool { return f.real.rel == "" || f.written.rel == "" }) {
			return false
		}
	}
	return true
}

// readOnlyTest holds for a command that plainly only reads, and only what may be revealed.
type readOnlyTest struct{}

func (readOnlyTest) holds(s *subject, _ bool) answer {
	if !s.isCommand() || s.toolset != schemas.ShellToolset || !s.isPlain() {
		return no
	}
	reading, ok := shell.ReadOnly(s.step.Words)
	if !ok || !s.mayRead(shell.Word{Text: "."}, shell.Reading{}) {
		return no
	}
	for _, word := range reading.Paths {
		for i, name := range namesIn(word) {
			how := reading
			if how.Deep = how.Deep && i == 0; !s.mayRead(name, how) {
				return no
			}
		}
	}
	return yes
}

func (s *subject) mayRead(word shell.Word, how shell.Reading) bool {
	files, ok := s.files(word, "read_file")
	budget := mostEntries
	return ok && !slices.ContainsFunc(files, func(file *subject) bool {
		switch {
		case file.real.rel == "":
			return true
		case word.Text == "." && !how.Deep && file.real.rel == "." && s.line.policy.secret(file).Action == "":
			return false
		case word.Form == shell.Glob && strings.HasPrefix(filepath.Base(file.written.abs), "-"): // it would be an option
			return true
		}
		return !s.mayReveal(file.real.abs) || file.written != file.real && !s.mayReveal(file.written.abs) || how.Deep && !s.mayRevealAll(file.real.onDisk, &how, &budget)
	})
}

func (s *subject) mayReveal(path string) bool { return s.line.policy.MayReveal(s.call.Root, path) }
