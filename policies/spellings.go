package policies

import (
	"slices"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
)

// A restriction on "git reset --hard" is about what the command does, so it
// also holds for "git reset HEAD~1 -q --har". Both the pattern and the command
// are sorted into options and operands, without knowing the program:
//
//   - Each of the pattern's options must be among the command's, anywhere.
//   - The pattern's operands before its first option name a subcommand. They
//     must be the command's first operands, save for words that follow an
//     option, since those may be its value.
//   - A word that follows an option in the pattern may be its value, and moves
//     with it, so it may be anywhere.
//   - The pattern's other operands must follow in order, with any between them.
//
// Allows are never read this way: an option that the author did not see may
// change what a command does.

// An argument is one option or operand. "-rf" is two, and so is "--file=x".
type argument struct {
	shell.Word
	isOption bool
	// optional marks an operand that may be no more than an option's value.
	optional bool
}

// A loosePattern is a command pattern, sorted.
type loosePattern struct {
	options, values, subcommand, operands []glob
	open                                  bool
}

func newLoosePattern(p commandPattern) *loosePattern {
	loose := &loosePattern{open: p.open}
	program := shell.Base(p.words[0].text)
	afterOption := false
	for _, word := range p.words[1:] {
		mayBeValue := afterOption
		afterOption = isOption(strings.TrimPrefix(word.text, "{"))
		switch {
		case word.text == "--":
		case afterOption && word.isPattern:
			loose.options = append(loose.options, word)
		case afterOption:
			names, value := splitOption(program, word.text)
			for _, name := range names {
				loose.options = append(loose.options, newGlob(name, false))
			}
			if value != "" {
				loose.values, afterOption = append(loose.values, newGlob(value, false)), false
			}
		case mayBeValue:
			loose.values = append(loose.values, word)
		case len(loose.options) == 0:
			loose.subcommand = append(loose.subcommand, word)
		default:
			loose.operands = append(loose.operands, word)
		}
	}
	return loose
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// splitOption gives the options that one word holds, and the value that is attached to them.
func splitOption(program, word string) (names []string, value string) {
	if strings.HasPrefix(word, "--") || hasOneDashNames(program) {
		name, value, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		return []string{"--" + name}, value
	}
	for i := 1; i < len(word); i++ {
		if letter := word[i] | 0x20; letter < 'a' || letter > 'z' {
			if i == 1 { // as in kill -9
				return []string{word}, ""
			}
			return names, strings.TrimPrefix(word[i:], "=")
		}
		names = append(names, "-"+word[i:i+1])
	}
	return names, ""
}

// hasOneDashNames knows the programs to which "-race" is one option and not four.
func hasOneDashNames(program string) bool {
	switch program {
	case "find", "go", "gofmt", "terraform", "tofu", "packer", "vault", "consul", "nomad", "java", "javac", "openssl", "ffmpeg", "gcc", "cc", "clang", "xcodebuild":
		return true
	}
	return false
}

func sortArguments(program string, words []shell.Word) (args []argument) {
	afterOption, ended := false, false
	for _, word := range words {
		switch {
		case word.Text == "--" && !ended:
			ended = !afterOption // or it may be that option's value
			afterOption = false
		case ended || !isOption(word.Text):
			args = append(args, argument{Word: word, optional: afterOption})
			afterOption = false
		default:
			names, value := splitOption(program, word.Text)
			for _, name := range append(names, word.Text) {
				args = append(args, argument{Word: shell.Word{Text: name}, isOption: true})
			}
			afterOption = value == ""
			if value == "" && word.Text[1] != '-' {
				value = word.Text[2:] // as in -nprod
			}
			if value != "" {
				word.Text = value
				args = append(args, argument{Word: word, optional: true})
			}
		}
	}
	return args
}

// matches takes a command whose program the pattern names.
func (p *loosePattern) matches(s *subject) answer {
	args := s.line.arguments(s.step)
	operands := slices.DeleteFunc(slices.Clone(args), func(arg argument) bool { return arg.isOption })
	held := p.matchesOperands(operands)
	for i := range p.values {
		held = min(held, hasValue(operands, &p.values[i]))
	}
	if !p.open && len(p.options) == 0 && len(operands) < len(args) {
		return no // "python" alone does not mean "python --version"
	}
	command := s.line.base(s.step)
	if len(p.subcommand) > 0 && command == "git" {
		command += " " + p.subcommand[0].text
	}
	for i := range p.options {
		switch {
		case hasOption(command, args, &p.options[i]):
		case mayHideOption(command, s.step.Words[1:]):
			held = min(held, maybe)
		default:
			return no
		}
	}
	return min(held, respelled)
}

func (p *loosePattern) matchesOperands(operands []argument) answer {
	wanted := slices.Concat(p.subcommand, p.operands)
	// reached[i] says whether the operands so far can account for the first i of those wanted.
	reached := make([]answer, len(wanted)+1)
	reached[0] = yes
	for _, operand := range operands {
		next := make([]answer, len(reached))
		isValue := slices.ContainsFunc(p.values, func(value glob) bool { return value.matchesAcrossSlashes(operand.Text) })
		for i, held := range reached {
			if operand.optional || i >= len(p.subcommand) && isValue || p.open && i >= len(p.subcommand) {
				next[i] = max(next[i], held)
			}
			if operand.Form == shell.Computed && !operand.Single { // it may be no words, or all the rest
				next[i] = max(next[i], min(held, maybe))
				next[len(wanted)] = max(next[len(wanted)], min(held, maybe))
			}
			switch {
			case i == len(wanted):
			case wanted[i].matchesAcrossSlashes(operand.Text):
				next[i+1] = max(next[i+1], held)
			case operand.Form == shell.Computed && !operand.optional:
				next[i+1] = max(next[i+1], min(held, maybe))
			}
		}
		reached = next
	}
	return reached[len(wanted)]
}

func hasValue(operands []argument, value *glob) answer {
	held := no
	for _, operand := range operands {
		if value.matchesAcrossSlashes(operand.Text) {
			return yes
		}
		if operand.Form == shell.Computed {
			held = maybe
		}
	}
	return held
}

func hasOption(command string, args []argument, option *glob) bool {
	names := append(otherNames(command, option.text), option.text)
	return slices.ContainsFunc(args, func(arg argument) bool {
		if !arg.isOption {
			return command == "git push" && isRefspecFor(arg.Text, names)
		}
		return option.matchesAcrossSlashes(arg.Text) || slices.ContainsFunc(names, func(name string) bool { return abbreviates(arg.Text, name) })
	})
}

// abbreviates holds for "--har" and "--hard". "--force" is an option of its own beside "--force-with-lease".
func abbreviates(written, name string) bool {
	rest, ok := strings.CutPrefix(name, written)
	return ok && (rest == "" || len(written) > len("--") && strings.HasPrefix(name, "--") && rest[0] != '-')
}

func isRefspecFor(refspec string, options []string) bool {
	return strings.HasPrefix(refspec, "+") && slices.Contains(options, "--force") ||
		strings.HasPrefix(refspec, ":") && slices.Contains(options, "--delete")
}

// otherNames knows the options that rules most often name. -f is not --force to every program.
func otherNames(command, option string) []string {
	var groups []string
	switch command {
	case "rm", "cp":
		groups = []string{"-r -R --recursive", "-f --force"}
	case "mv", "ln", "git clean", "git rm", "git checkout", "git switch", "git add", "git tag", "git worktree", "git submodule", "npm":
		groups = []string{"-f --force"}
	case "chmod", "chown", "chgrp":
		groups = []string{"-R --recursive"}
	case "sed":
		groups = []string{"-i --in-place"}
	case "git push", "git branch":
		groups = []string{"-f --force", "-d --delete"}
	case "git commit":
		groups = []string{"-n --no-verify", "-a --all"}
	case "kubectl", "helm":
		groups = []string{"-n --namespace", "-A --all-namespaces"}
	case "curl":
		groups = []string{"-X --request", "-d --data", "-T --upload-file", "-k --insecure"}
	}
	for _, group := range groups {
		if names := strings.Fields(group); slices.Contains(names, option) {
			return names
		}
	}
	return nil
}

// mayHideOption reports whether a word that the shell computes could turn out to be an option.
func mayHideOption(command string, words []shell.Word) bool {
	for i, word := range words {
		switch {
		case word.Text == "--":
			return false
		case word.Form != shell.Computed:
		case !word.Single:
			return true
		case command == "git commit" && i > 0 && takesMessage(words[i-1].Text):
		case strings.IndexAny(strings.TrimLeft(word.Text, "-"), "$`") == 0:
			return true
		}
	}
	return false
}

func takesMessage(option string) bool {
	return option == "--message" || isOption(option) && option[1] != '-' && strings.HasSuffix(option, "m")
}
