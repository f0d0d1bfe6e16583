package shell

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

// strictPipe is LEFT | RIGHT with the status of the last side that failed, in
// any POSIX shell: dash has no pipefail option. The left side's status comes
// back on descriptor 9, while 8 holds the real standard output. A trap reports
// it, since "LEFT || …" would switch off a "set -e" inside LEFT.
const strictPipe = `(
	exec 8>&1
	catena_left=$({ (trap 'echo $? >&9' EXIT; (LEFT) 8>&- 9>&-) | (RIGHT) >&8 8>&- 9>&-; } 9>&1)
	catena_right=$?
	[ "$catena_right" = 0 ] || exit "$catena_right"
	exit "${catena_left:-1}"
)`

var (
	shellName  = regexp.MustCompile(`^(ba|da|z)?sh$`)
	scriptFlag = regexp.MustCompile(`^-[a-z]*c$`)
)

// addPipefail is closed to models, whose lines run exactly as they were judged.
func (c *command) addPipefail(args *toolkit.Args, fromTask, below bool) {
	if !fromTask || c.words != nil {
		args.Failf(`argument "pipefail" is only for a chain's task that gives a line, with no "args"`)
	}
	rewrite := withPipefail
	if below {
		rewrite = withPipefailBelow
	}
	var err error
	if c.script, err = rewrite(c.line); err != nil {
		args.Failf(`argument "pipefail": %w`, err)
	}
}

// withPipefail rewrites a line so that a pipeline fails if any part of it does,
// also in a script that the line spells out for sh -c. It starts no other program than the line does.
func withPipefail(line string) (string, error) {
	if !strings.Contains(line, "|") {
		return line, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return "", fmt.Errorf("the line's pipes cannot be found: %w", err)
	}
	var statements []*syntax.Stmt
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok {
			statements = append(statements, statement)
		}
		return true
	})
	for _, statement := range statements {
		switch cmd := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
				statement.Cmd, err = newStrictPipe(cmd)
			}
		case *syntax.CallExpr:
			err = rewriteScript(cmd.Args)
		}
		if err != nil {
			return "", err
		}
	}
	var rewritten strings.Builder
	err = syntax.NewPrinter().Print(&rewritten, file)
	return rewritten.String(), err
}

func newStrictPipe(pipe *syntax.BinaryCmd) (syntax.Command, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(strictPipe), "")
	if err != nil {
		return nil, err
	}
	sides := map[string]*syntax.Stmt{"LEFT": pipe.X, "RIGHT": pipe.Y}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe {
				n.Op = pipe.Op
			}
		case *syntax.Subshell:
			if call, ok := n.Stmts[0].Cmd.(*syntax.CallExpr); ok && sides[call.Args[0].Lit()] != nil {
				n.Stmts[0] = sides[call.Args[0].Lit()]
				return false
			}
		}
		return true
	})
	return file.Stmts[0].Cmd, nil
}

// rewriteScript rewrites the quoted script among a command's words, if a shell is given one.
func rewriteScript(words []*syntax.Word) error {
	shell := slices.IndexFunc(words, func(word *syntax.Word) bool { return shellName.MatchString(path.Base(word.Lit())) })
	flag := slices.IndexFunc(words, func(word *syntax.Word) bool { return scriptFlag.MatchString(word.Lit()) })
	if shell < 0 || flag < shell || flag+1 == len(words) {
		return nil
	}
	script := words[flag+1]
	text, ok := quotedText(script)
	if !ok {
		return nil
	}
	text, err := withPipefail(text)
	script.Parts = []syntax.WordPart{&syntax.Lit{Value: quoteWords([]string{text})}}
	return err
}

// quotedText gives the text of a word that is one quotation in which nothing expands.
func quotedText(word *syntax.Word) (text string, ok bool) {
	if len(word.Parts) != 1 {
		return "", false
	}
	switch part := word.Parts[0].(type) {
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		text = (&syntax.Word{Parts: part.Parts}).Lit()
	}
	return text, text != "" && !strings.Contains(text, `\`)
}
