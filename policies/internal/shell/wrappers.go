package shell

import (
	"slices"
	"strings"
)

// command reads a simple command, and whatever it would start.
func (w *walker) command(text string, words []Word) (movedTo []string) {
	if !words[0].Known() || w.depth > maxNesting {
		w.unclear(text, "the program's name is computed")
		w.add(Names, text, words[1:])
		return nil
	}
	w.depth++
	defer func() { w.depth-- }()
	program, args := Base(words[0].Text), words[1:]
	passes := Run // "./env" is not the env that we know
	if System(words[0].Text) == program {
		passes = Passes
	}
	switch program {
	case "cd", "pushd", "popd":
		if words[0].Text == program {
			return w.move(text, words)
		}
	case "eval":
		w.add(passes, text, words)
		w.scriptOf(text, afterDashes(args))
		return nil
	case "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh":
		w.shell(passes, text, words)
		return nil
	}
	if wrapper, ok := wrapperNamed(program); ok {
		w.unwrap(wrapper, passes, text, words)
		return nil
	}
	w.add(Run, text, words)
	w.sideEffects(program, text, words)
	return nil
}

// sideEffects reads the commands that do work of their own, and can also run or change something else.
func (w *walker) sideEffects(program, text string, words []Word) {
	switch args := words[1:]; program {
	case "find":
		w.find(text, args)
	case "git":
		w.git(text, words)
	case "echo":
		w.feed(slices.DeleteFunc(slices.Clone(args), func(arg Word) bool { return strings.HasPrefix(arg.Text, "-") && onlyOf(arg.Text, "-neE") }))
	case "printf":
		for i := range args {
			w.feed(args[i : i+1])
		}
		if len(args) > 0 && (!args[0].Known() || strings.HasPrefix(args[0].Text, "-v")) {
			w.unclear(text, "it may set any variable")
		}
	case "test", "[":
		if slices.ContainsFunc(args, func(arg Word) bool { return arg.Text == "-v" || strings.Contains(arg.Text, "[") }) {
			w.unclear(text, "testing a variable's name can run commands")
		}
	case "read", "unset", "getopts", "wait":
		w.setsVariables(text, program, args)
	case "trap", "alias":
		w.later(program, text, args)
	case "source", ".":
		w.altersLine, w.lost = true, true
		if args = afterDashes(args); len(args) == 0 || isInput(args[0]) || strings.HasPrefix(args[0].Text, "-") {
			w.readsScript(text)
		}
	case "set", "shopt":
		w.altersLine = w.altersLine || program == "shopt" || slices.ContainsFunc(args, func(arg Word) bool {
			return !onlyOf(arg.Text, "-+euxo") && arg.Text != "pipefail"
		})
	case "hash", "enable", "mapfile", "readarray", "compgen", "complete", "fc", "bind", "let", "export", "declare", "typeset", "local", "readonly":
		w.unclear(text, program+" can run commands or change what a name runs")
	case "jobs":
		if slices.ContainsFunc(args, func(arg Word) bool { return !onlyOf(arg.Text, "-lprs") }) {
			w.guess(text, args)
		}
	case "--", "su", "runuser", "script", "watch", "parallel", "flock", "chroot", "unshare", "nsenter", "strace", "ltrace", "taskset", "chrt", "setpriv", "bwrap":
		w.guess(text, args)
	default:
		w.carried(program, text, args)
	}
}

func afterDashes(args []Word) []Word {
	if len(args) > 0 && args[0].Text == "--" {
		return args[1:]
	}
	return args
}

func (w *walker) feed(words []Word) {
	w.feeds = append(w.feeds, strings.ReplaceAll(spaced(words), `\n`, "\n"))
}

func spaced(words []Word) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return strings.Join(texts, " ")
}

func (w *walker) setsVariables(text, program string, args []Word) {
	for _, arg := range args {
		switch {
		case program == "wait" && !strings.HasPrefix(arg.Text, "-"), arg.Text == "-r", onlyOf(arg.Text, digits):
		case arg.Form != Literal:
			w.unclear(text, "it may set any variable")
		default:
			w.set(arg.Text, false, false)
		}
	}
}

// later reads the scripts that trap and alias keep.
func (w *walker) later(program, text string, args []Word) {
	w.altersLine, w.defers = true, true
	for _, arg := range afterDashes(args) {
		if program == "alias" {
			_, arg.Text, _ = strings.Cut(arg.Text, "=")
			w.unclear(text, "an alias changes what a name runs")
		}
		if w.scriptOf(text, []Word{arg}); program == "trap" {
			return
		}
	}
}

func (w *walker) scriptOf(text string, words []Word) {
	if slices.ContainsFunc(words, func(word Word) bool { return !word.Known() }) {
		w.readsScript(text)
	}
	w.inner(spaced(words))
}

func (w *walker) readsScript(text string) {
	w.runsInput = true
	w.unclear(text, "it runs a script that is computed or comes from its input")
}

func isInput(file Word) bool {
	return !file.Known() || file.Text == "-" || strings.Contains(file.Text, "dev/") || strings.Contains(file.Text, "proc/") || strings.Contains(file.Text, "stdin")
}

func (w *walker) shell(passes Kind, text string, words []Word) {
	args, inline := words[1:], false
	for len(args) > 0 && strings.IndexAny(args[0].Text, "-+") == 0 {
		option := args[0].Text
		if len(args) > 1 && strings.HasSuffix(option, "o") && args[1].Text == "pipefail" {
			option, args = strings.TrimSuffix(option, "o"), args[1:]
		}
		if !onlyOf(option, "-+ceuxlnv") && option != "--version" {
			w.add(Run, text, words)
			w.readsScript(text)
			w.guess(text, words[1:])
			return
		}
		if option == "--version" {
			w.add(Run, text, words)
			return
		}
		inline, args = inline || strings.Contains(option, "c"), args[1:]
	}
	if !inline || len(args) == 0 {
		if w.add(Run, text, words); len(args) == 0 || isInput(args[0]) {
			w.readsScript(text)
		}
		return
	}
	// Other shells read the same text in other ways, so they need a rule of their own.
	if name := Base(words[0].Text); name != "sh" && name != "bash" {
		passes = Run
	}
	w.add(passes, text, words)
	w.add(Names, text, args[1:])
	w.scriptOf(text, args[:1])
}

// guess looks for a command among words whose meaning is not known.
func (w *walker) guess(text string, args []Word) {
	w.unclear(text, "it starts another command in a way that cannot be followed")
	const mostGuesses = 12
	for i, arg := range args[:min(len(args), mostGuesses)] {
		switch {
		case strings.ContainsAny(arg.Text, " \t\n;"):
			w.inner(arg.Text)
		case arg.Known():
			w.add(Passes, text, args[i:])
		}
	}
}

func (w *walker) started(words []Word) {
	for _, word := range words {
		w.budget -= 1 + len(word.Text)/4
	}
	if w.budget < 0 {
		w.unclear(words[0].Text, "it is too long to be read")
		return
	}
	wrapped := w.wrapped
	w.wrapped = true
	w.command(Join(words), words)
	w.wrapped = wrapped
}

func (w *walker) find(text string, args []Word) {
	for i := 0; i < len(args); i++ {
		if args[i].Form == Computed {
			w.unclear(text, "a computed word could be -exec")
		}
		if !slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, args[i].Text) {
			continue
		}
		w.lost = w.lost || strings.HasSuffix(args[i].Text, "dir")
		var words []Word
		for i++; i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}"); i++ {
			words = append(words, args[i])
		}
		if len(words) > 0 {
			w.started(filledIn(words, "{}"))
		}
	}
}

// filledIn marks the words in which a placeholder is replaced.
func filledIn(words []Word, placeholder string) []Word {
	words = slices.Clone(words)
	for i := range words {
		if strings.Contains(words[i].Text, placeholder) {
			words[i].Form = Computed
		}
	}
	return words
}
