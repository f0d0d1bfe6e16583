package shellline

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// scriptsOf gives the texts that a statement has a shell read.
func scriptsOf(statement *syntax.Stmt) []string {
	scripts, readsInput := shellCodeIn(wordsOf(statement))
	if readsInput {
		return inputsOf(statement)
	}
	return scripts
}

func wordsOf(statement *syntax.Stmt) (words []string) {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		for _, arg := range call.Args {
			words = append(words, literalText(arg.Parts, ""))
		}
	}
	return words
}

// isWrapper reports whether a program runs the command that follows its own arguments.
func isWrapper(word string) bool {
	return slices.Contains([]string{"sudo", "doas", "env", "exec", "command", "builtin", "nohup", "nice", "timeout", "xargs", "setsid", "stdbuf"}, path.Base(word))
}

func isShell(word string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, path.Base(word))
}

// commandName gives the word that names the program of a call, behind any wrapper with no options, or nil.
func commandName(call *syntax.CallExpr) *syntax.Word {
	for i, arg := range call.Args {
		text := arg.Lit()
		isSetting := i > 0 && (strings.Contains(text, "=") || strings.IndexAny(text, digits) == 0)
		if !isWrapper(text) && !isSetting {
			return arg
		}
	}
	return nil
}

// shellCodeIn gives the arguments of a command that are shell code, or says that its input is.
func shellCodeIn(words []string) (scripts []string, readsInput bool) {
	for i, word := range words {
		isProgram, args := i == 0 || isWrapper(words[0]), words[i+1:]
		// Any program may be one that starts a shell, as find and docker do.
		if isShell(word) {
			options, operands := splitOptions(args, "oO")
			if strings.Contains(options, "c") {
				return operands[:min(len(operands), 1)], false
			}
			return nil, isProgram && (len(operands) == 0 || strings.Contains(options, "s"))
		}
		if !isProgram {
			continue
		}
		switch path.Base(word) {
		case "eval":
			return []string{strings.Join(args, " ")}, false
		case "trap":
			_, operands := splitOptions(args, "")
			return operands[:min(len(operands), 1)], false
		case "watch":
			if options, operands := splitOptions(args, "nq"); !strings.Contains(options, "x") {
				return []string{strings.Join(operands, " ")}, false
			}
		case "ssh":
			return remoteCodeIn(args)
		case "flock", "su", "runuser", "sg", "script":
			if script, found := commandOption(args); found {
				return []string{script}, false
			}
		}
	}
	return nil, false
}

func remoteCodeIn(args []string) (scripts []string, readsInput bool) {
	const valued = "BbcDEeFIiJLlmOoPpQRSWw"
	_, operands := splitOptions(args, valued)
	_, command := splitOptions(operands[min(len(operands), 1):], valued) // options may follow the host
	_, readsInput = shellCodeIn(command)
	return []string{strings.Join(command, " ")}, readsInput || len(command) == 0
}

// commandOption gives the value of the -c that has a program such as su start a shell.
func commandOption(args []string) (script string, found bool) {
	for i, arg := range args {
		if script, found := strings.CutPrefix(arg, "--command="); found {
			return script, true
		}
		isShort := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.HasSuffix(arg, "c")
		if (isShort || arg == "--command") && i+1 < len(args) {
			return args[i+1], true
		}
		// flock also runs a program that follows its file, and a later -c is that program's.
		if i > 0 && isShell(arg) && args[i-1] != "-s" {
			break
		}
	}
	return "", false
}

// splitOptions gives the letters of a command's short options, and the words
// after all its options. valued are the letters that take a value.
func splitOptions(words []string, valued string) (letters string, operands []string) {
	for len(words) > 0 && strings.IndexAny(words[0], "-+") == 0 {
		option := words[0]
		words = words[1:]
		if strings.HasPrefix(option, "--") {
			continue
		}
		letters += option[1:]
		if strings.IndexAny(option, valued) == len(option)-1 && len(words) > 0 {
			words = words[1:] // as in -o pipefail
		}
	}
	return letters, words
}

// printedScriptsOf gives the texts that are printed for a shell to run, through a pipe, $(…), <(…) or a variable.
func (f *placeFinder) printedScriptsOf(statement *syntax.Stmt) (texts []string) {
	if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
		if _, readsInput := shellCodeIn(wordsOf(pipe.Y)); readsInput {
			return f.printedBy(pipe.X)
		}
	}
	words := wordsOf(statement)
	if len(words) < 2 || !isShell(words[0]) && !slices.Contains([]string{"eval", "source", "."}, words[0]) {
		return nil
	}
	_, operands := splitOptions(words[1:], "oO")
	if len(operands) == 0 || operands[0] != expanded {
		return nil
	}
	return f.printedBy(statement.Cmd.(*syntax.CallExpr).Args[len(words)-len(operands)])
}

// printedBy gives what the commands within a node print of their own text, but for a value alone.
func (f *placeFinder) printedBy(node syntax.Node) (texts []string) {
	for part := range syntax.Preorder(node) {
		if variable, ok := part.(*syntax.ParamExp); ok && variable.Param != nil {
			texts = append(texts, f.assigned[variable.Param.Value]...)
			delete(f.assigned, variable.Param.Value) // once is enough
		}
		statement, ok := part.(*syntax.Stmt)
		if !ok {
			continue
		}
		texts = append(texts, inputsOf(statement)...)
		if words := wordsOf(statement); len(words) > 1 && (words[0] == "echo" || words[0] == "printf") {
			texts = append(texts, strings.TrimPrefix(strings.TrimPrefix(strings.Join(words[1:], " "), "%s"), `\n`))
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return isMarker(strings.TrimSpace(text)) })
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

// expanded stands for an expansion in a literal text.
const expanded = "_"

// literalText gives the parts of a word without their quotes, and with [expanded] for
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
			b.WriteString(expanded)
		}
	}
	return b.String()
}
