package policies

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/catena/catena/policies/internal/shell"
	"github.com/catena/catena/schemas"
)

// An expression is a rule's "if".
type expression struct {
	source  string
	program *vm.Program
}

type environment struct {
	Args    map[string]any `expr:"args"`
	Tool    string         `expr:"tool"`
	Path    string         `expr:"path"`
	Command string         `expr:"command"`
	Line    string         `expr:"line"`
}

// wholeLine starts a condition that names one exact shell line.
const wholeLine = "line == "

func newExpression(source string) (*expression, error) {
	// A decision must not depend on when it is made.
	program, err := expr.Compile(source, expr.Env(environment{}), expr.DisableBuiltin("now"))
	if located, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(located.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("the condition is not valid: %w", err)
	}
	return &expression{source, program}, nil
}

func (e *expression) holds(s *subject, restricts bool) (answer, error) {
	env := environment{Tool: s.toolset + "." + s.tool, Path: cmp.Or(s.real.rel, s.real.abs)}
	env.Args, _ = withNumbers(s.args).(map[string]any)
	if s.toolset == schemas.FilesToolset && s.args == nil {
		env.Args["path"] = env.Path
	}
	if !s.isCommand() {
		if s.anywhere {
			return maybe, nil
		}
		return e.evaluate(s, env)
	}
	env.Line, env.Command = s.line.text, s.line.text
	if strings.HasPrefix(e.source, wholeLine) {
		return e.evaluate(s, env)
	}
	if restricts {
		if held, err := e.evaluate(s, env); held == yes || err != nil {
			return held, err
		}
	} else if !s.isPlain() {
		return no, nil
	}
	return e.holdsForStep(s, env, restricts)
}

// holdsForStep shows the condition one command of the line, so that a test of
// how a line starts does not vouch for the rest of it.
func (e *expression) holdsForStep(s *subject, env environment, restricts bool) (answer, error) {
	words := s.step.Words
	if len(words) == 0 {
		return no, nil
	}
	known, spelled := s.line.spell(s.step)
	program := words[0].Text
	if restricts {
		program = shell.Base(program)
	}
	env.Command = program + strings.TrimPrefix(spelled, words[0].Text)
	if env.Args["command"] = env.Command; s.line.hasArguments {
		rest := make([]any, len(words)-1)
		for i, word := range words[1:] {
			rest[i] = word.Text
		}
		env.Args["command"], env.Args["args"] = program, rest
	}
	held, err := e.evaluate(s, env)
	if known != spelled && (strings.Contains(e.source, "command") || strings.Contains(e.source, "args.args")) && (held == yes) != restricts || !words[0].Known() && held == no {
		held = maybe
	}
	return held, err
}

func (e *expression) evaluate(s *subject, env environment) (answer, error) {
	value, err := expr.Run(e.program, env)
	if err != nil {
		return no, err
	}
	held, ok := value.(bool)
	if !ok {
		return no, fmt.Errorf("it gave %.80v, not true or false", value)
	}
	if held {
		s.admits(e.source)
	}
	return answerOf(held), nil
}

// withNumbers copies decoded JSON, with numbers that arithmetic works on.
func withNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return int(whole)
		}
		number, _ := v.Float64() // out of range, it is infinite
		return number
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = withNumbers(item)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[key] = withNumbers(item)
		}
		return object
	}
	return value
}
