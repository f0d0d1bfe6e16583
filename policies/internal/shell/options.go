package shell

import (
	"slices"
	"strings"
)

// options are those that a program is known to take. Any other is not understood.
type options struct {
	flags, valued string // letters
	long          string // names between blanks; one that ends in "=" needs a value
}

// take reads the option at the head of args, and returns its last letter or its name, and its value.
func (o options) take(args []Word) (name, value string, rest []Word, ok bool) {
	text, rest := args[0].Text, args[1:]
	if args[0].Form != Literal {
		return "", "", nil, false
	}
	needsValue := false
	if long, isLong := strings.CutPrefix(text, "--"); isLong {
		var attached bool
		name, value, attached = strings.Cut(long, "=")
		known := strings.Fields(o.long)
		needsValue = slices.Contains(known, name+"=")
		ok, needsValue = needsValue || slices.Contains(known, name), needsValue && !attached
	} else {
		letters := strings.TrimLeft(text[1:], o.flags)
		if letters == "" {
			return text[len(text)-1:], "", rest, true
		}
		name, value = letters[:1], letters[1:]
		ok, needsValue = strings.Contains(o.valued, name), value == ""
	}
	if !ok || !needsValue {
		return name, value, rest, ok
	}
	if len(rest) == 0 || !rest[0].Known() {
		return "", "", nil, false
	}
	return name, rest[0].Text, rest[1:], true
}

// A wrapper is a program whose job is to start another.
type wrapper struct {
	options
	operands int  // before the command
	acts     bool // it does more than start the command, so it needs a rule of its own
}

func wrapperNamed(program string) (wrapper, bool) {
	switch program {
	case "builtin", "exec", "nohup":
		return wrapper{}, true
	case "command", "time":
		return wrapper{options: options{flags: "p"}}, true
	case "env":
		return wrapper{options: options{flags: "i", valued: "u", long: "ignore-environment unset="}}, true
	case "nice":
		return wrapper{options: options{flags: digits, valued: "n", long: "adjustment="}}, true
	case "timeout":
		return wrapper{options: options{flags: "v", valued: "ks", long: "foreground preserve-status kill-after= signal="}, operands: 1}, true
	case "stdbuf":
		return wrapper{options: options{valued: "ioe"}}, true
	case "busybox", "setsid", "ionice", "caffeinate":
		return wrapper{acts: true}, true
	case "sudo", "doas":
		return wrapper{options: options{flags: "EHnk", valued: "ug", long: "user= group= preserve-env"}, acts: true}, true
	case "xargs":
		return wrapper{options: options{flags: "0rtx", valued: "nPILds", long: "null no-run-if-empty max-args= max-procs="}, acts: true}, true
	}
	return wrapper{}, false
}

func (w *walker) unwrap(wrap wrapper, kind Kind, text string, words []Word) {
	program, args := Base(words[0].Text), words[1:]
	if program == "command" && len(args) > 0 && strings.EqualFold(args[0].Text, "-v") {
		w.add(Run, text, words) // it only looks a name up
		return
	}
	altered := w.altered
	defer func() { w.altered = altered }()
	args, placeholder, ok := w.skipOptions(wrap, program, args)
	if wrap.acts || !ok || len(args) == 0 {
		kind = Run
	}
	w.add(kind, text, words)
	switch {
	case !ok:
		w.guess(text, words[1:])
	case len(args) == 0:
	case placeholder != "":
		w.started(filledIn(args, placeholder))
	case program == "xargs":
		w.started(append(slices.Clip(args), Word{Text: "…", Form: Computed}))
	default:
		w.started(args)
	}
}

// skipOptions returns the command that a wrapper starts, and what xargs replaces in it.
func (w *walker) skipOptions(wrap wrapper, program string, args []Word) (_ []Word, placeholder string, ok bool) {
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		if args[0].Text == "--" {
			args = args[1:]
			break
		}
		var name, value string
		if name, value, args, ok = wrap.take(args); !ok {
			return nil, "", false
		}
		if w.altered = w.altered || program == "env"; name == "I" {
			placeholder = value
		}
	}
	for range wrap.operands {
		if len(args) == 0 || !args[0].Known() {
			return nil, "", false
		}
		args = args[1:]
	}
	for (program == "env" || program == "sudo") && len(args) > 0 && args[0].Known() && strings.Contains(args[0].Text, "=") {
		name, value, _ := strings.Cut(args[0].Text, "=")
		w.commandVariable(name, Word{Text: value})
		w.set(name, false, true)
		args = args[1:]
	}
	return args, placeholder, true
}
