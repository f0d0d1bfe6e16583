package chains

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scriptsOf gives the texts that a statement has a shell read: the arguments of
// eval, that of sh -c, or a document that is a shell's input.
func scriptsOf(statement *syntax.Stmt) []string {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = literalText(arg.Parts, "")
	}
	if words[0] == "eval" {
		return []string{strings.Join(words[1:], " ")}
	}
	// The shell may follow a wrapper such as env, timeout or xargs.
	shell := slices.IndexFunc(words, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, path.Base(word))
	})
	if shell < 0 {
		return nil
	}
	options, operands := shellOptions(words[shell+1:])
	switch {
	case strings.Contains(options, "c"):
		return operands[:min(len(operands), 1)]
	case shell == 0 && (len(operands) == 0 || strings.Contains(options, "s")):
		return inputsOf(statement)
	}
	return nil
}

// shellOptions gives the letters of a shell's short options, and the words after all its options.
func shellOptions(words []string) (letters string, operands []string) {
	for len(words) > 0 && strings.IndexAny(words[0], "-+") == 0 {
		option := words[0]
		words = words[1:]
		if strings.HasPrefix(option, "--") {
			continue
		}
		letters += option[1:]
		if strings.ContainsAny(option, "oO") && len(words) > 0 {
			words = words[1:] // as in -o pipefail
		}
	}
	return letters, words
}

func inputsOf(statement *syntax.Stmt) (texts []string) {
	for _, n := range statement.Redirs {
		switch {
		case n.Op == syntax.WordHdoc:
			texts = append(texts, literalText(n.Word.Parts, ""))
		case n.Hdoc != nil && hasQuotedDelimiter(n):
			texts = append(texts, n.Hdoc.Lit())
		case n.Hdoc != nil:
			texts = append(texts, literalText(n.Hdoc.Parts, escapedInDocument))
		}
	}
	return texts
}

// literalText gives the parts of a word without their quotes, and with "_" for
// each expansion. escapable is what a backslash escapes there; "" is anything.
func literalText(parts []syntax.WordPart, escapable string) string {
	var b strings.Builder
	for _, part := range parts {
		switch n := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(n.Value); i++ {
				escapes := n.Value[i] == '\\' && i+1 < len(n.Value)
				if escapes && (escapable == "" || strings.IndexByte(escapable, n.Value[i+1]) >= 0) {
					i++
				}
				b.WriteByte(n.Value[i])
			}
		case *syntax.SglQuoted:
			b.WriteString(n.Value)
		case *syntax.DblQuoted:
			b.WriteString(literalText(n.Parts, escapedInDoubleQuotes))
		default:
			b.WriteByte('_')
		}
	}
	return b.String()
}
