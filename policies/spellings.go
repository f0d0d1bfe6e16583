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
//   - A pattern with an option takes further operands even with no final "*", since
//     a word after the option cannot be told from the same word before it.
//
// Allows are never read this way: an option that the author did not see may
// change what a command does.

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
	loose.open = loose.open || len(loose.options) > 0
	return loose
}

// matches takes a command whose program the pattern names.
func (p *loosePattern) matches(s *subject) answer {
	args := s.line.arguments(s.step)
	operands := slices.DeleteFunc(slices.Clone(args), func(arg argument) bool { return arg.isOption })
	held := p.matchesOperands(operands)
	for i := range p.values {
		held = min(held, hasValue(operands, &p.values[i]))
	}
	if !p.open && len(operands) < len(args) {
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
