package chains

import (
	"sync"
	"time"

	"github.com/expr-lang/expr/vm"
)

// An Expr is a compiled expression. Any number of goroutines may evaluate one at once.
type Expr struct {
	text    string
	field   writtenField
	program *vm.Program
	// format1 compiles the program that a step of format 1 is replayed with.
	format1 func() (*vm.Program, error)
	// selects is set when the expression only picks a value out of the scope.
	selects bool
	uses    scopeUse
	// secrets are the secret variables that it puts in a call, or those of a named body that it sets.
	secrets []string
}

// String gives the expression as written.
func (e *Expr) String() string {
	if e == nil {
		return ""
	}
	return e.text
}

// exprEnv holds the names that an expression can read.
type exprEnv struct {
	Input     any                               `expr:"input"`
	Index     int                               `expr:"index"`
	Tasks     map[string]any                    `expr:"tasks"`
	Vars      map[string]any                    `expr:"vars"`
	Previous  any                               `expr:"previous_output"`
	LastError string                            `expr:"last_error"`
	Output    any                               `expr:"output"`
	Now       func(...*time.Location) time.Time `expr:"now"`

	evaluation evaluation
}

// An evaluator is reused, so that an evaluation allocates only for its values.
type evaluator struct {
	vm  vm.VM
	env exprEnv
	now time.Time
}

var evaluators = sync.Pool{New: func() any {
	e := &evaluator{vm: vm.VM{MemoryBudget: MaxValueItems}}
	e.env.Now = func(zone ...*time.Location) time.Time {
		if len(zone) > 0 {
			return e.now.In(zone[0])
		}
		return e.now
	}
	return e
}}

// Eval gives the expression's value in a scope: a JSON value as [DecodeJSON]
// gives them, in which the scope's histories and command results may appear.
func (e *Expr) Eval(s *Scope) (any, error) {
	value, err := e.eval(s)
	return value, e.field.blame(err)
}

func (e *Expr) eval(s *Scope) (any, error) {
	value, err := e.run(s)
	if err != nil {
		return nil, evalError(e.text, err)
	}
	if e.selects {
		switch value.(type) {
		case []any, map[string]any, string:
			return value, nil // already plain, and perhaps large
		}
	}
	if err := s.CheckValue(value); err != nil {
		return nil, err
	}
	return plain(value)
}

func (e *Expr) run(s *Scope) (_ any, err error) {
	program := e.program
	if s.Format1 {
		if program, err = e.format1(); err != nil {
			return nil, err
		}
	}
	ev := evaluators.Get().(*evaluator)
	ev.now = s.Now
	ev.env = exprEnv{s.Input, s.Index, s.Tasks, s.Vars, s.Previous, s.LastError, s.Output, ev.env.Now, evaluation{meter: meter{stopped: s.Stopped}, tell: s.Tell, spells: s.spells}}
	value, err := ev.vm.Run(program, &ev.env)
	// The machine never gives back the room that many loops took.
	if ev.env.evaluation.loops < 1000 {
		ev.env = exprEnv{Now: ev.env.Now}
		evaluators.Put(ev)
	}
	return value, err
}
