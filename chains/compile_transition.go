package chains

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/schemas"
)

func (s *stepDraft) compileTransition() {
	transition := &s.file.Transition
	if transition.OnFailure == endOfChain {
		s.errorf(s.pointer+"/transition/on_failure", `to end quietly, go to a task with the handler "noop"`, `"on_failure" cannot be "end"`)
	}

	var fallback []exit
	for i := range transition.Branches {
		out := s.branch(item("/transition/branches", i), &transition.Branches[i])
		if out.branch.Operator != Default {
			s.exits = append(s.exits, out)
		} else if fallback == nil {
			fallback = []exit{out}
		} else if out.to != fallback[0].to {
			s.warnf(s.pointer+out.field, "remove it, or give it a condition", "this branch is never taken, since an earlier one is the default")
		}
	}
	if s.file.Next != "" {
		if len(transition.Branches) > 0 {
			s.errorf(s.pointer+"/next", `replace "next" with a branch whose operator is "default"`, `a task cannot have both "next" and branches`)
		}
		fallback = []exit{{"/next", &Branch{Pos: s.doc.Pos(s.pointer + "/next"), Operator: Default}, s.target("/next", s.file.Next), nil}}
	}
	s.exits = append(s.exits, fallback...)
	if to := s.target("/transition/on_failure", transition.OnFailure); to != nil {
		s.exits, s.OnFailure = append(s.exits, exit{"/transition/on_failure", nil, to, nil}), to.Task
	}
	for _, out := range s.exits {
		if out.to != nil {
			s.moves[Edge{s.ID, out.to.ID}] = true
		}
		if out.branch != nil {
			if out.to != nil {
				out.branch.Goto = out.to.Task
			}
			s.Branches = append(s.Branches, *out.branch)
		}
	}
}

// target finds the task that a field names. Nil is the end of the chain. For
// a misspelt id it gives the task meant, so that one slip makes one finding.
func (s *stepDraft) target(field, id string) *stepDraft {
	switch next := s.byID[id]; {
	case next != nil:
		return next
	case id == "" || id == endOfChain:
		return nil
	case s.outer != nil && s.outer.stores(id):
		s.errorf(s.pointer+field, fmt.Sprintf(`go to "end", and branch on the output of %q`, s.outer.ID), "the task %q is outside this body", id)
		return nil
	}
	var meant string
	if s.suggestions < maxSuggestions {
		meant, _ = schemas.Nearest(id, append(slices.Clip(s.ids), endOfChain))
	}
	s.errorf(s.pointer+field, s.suggest(id, []string{meant}, s.listIDs()), "unknown task %q", id)
	return s.byID[meant]
}

func (s *stepDraft) branch(field string, f *branchFile) exit {
	pointer := s.pointer + field
	b := Branch{Description: f.Description, Pos: s.doc.Pos(pointer), Operator: f.Operator, When: Text(f.When)}
	var condition *site
	switch {
	case f.If != "":
		if f.Operator != "" || b.When != "" {
			s.errorf(pointer+"/if", `keep "if", or keep "operator" and "when"`, `"if" takes the place of "operator" and "when"`)
		}
		condition = s.site(field + "/if")
		b.Operator, b.If = If, condition.compileExpr(f.If, conditionExpr)
	case f.Operator == "":
		s.errorf(pointer+"/operator", `for a branch that is always taken, write "operator": "default"`, `the branch needs an "operator" or an "if"`)
	case f.Operator == ">":
		b.Operator = GreaterThan
	case f.Operator == "<":
		b.Operator = LessThan
	}
	s.compileOperands(pointer, &b, f)
	if f.Compose != nil && *f.Compose != (composeFile{}) {
		b.Compose = &Compose{WithVar: f.Compose.WithVar, Strategy: f.Compose.Strategy, StoreAs: composedName(s.ID, b.When)}
		s.composed[b.Compose.StoreAs] = s
	}
	return exit{field, &b, s.target(field+"/goto", f.Goto), condition}
}

func (s *stepDraft) compileOperands(pointer string, b *Branch, f *branchFile) {
	switch b.Operator {
	case GreaterThan, LessThan:
		const hint = `write a number, as in "when": "5"`
		if bound, ok := readBound(b.When); !ok {
			s.errorf(pointer+"/when", hint, "%q compares numbers, and %q is none", f.Operator, b.When)
		} else if _, err := ReadNumber(b.When); err != nil {
			s.warnf(pointer+"/when", hint, "%q is not plainly one number, and is read as %s", b.When, Text(bound))
		}
	case InRange:
		if low, high, ok := parseRange(b.When); !ok {
			s.errorf(pointer+"/when", `write "low-high", as in "1-5" or "-10--2"`, "%q is not a range", b.When)
		} else if low > high {
			s.errorf(pointer+"/when", "put the lower number first", "the range %q holds no number", b.When)
		}
	case EdgeTaken:
		b.Edge, _ = parseEdge(f.Edge)
		if message, hint := s.edgeProblem(f.Edge); message != "" {
			s.errorf(pointer+"/edge", hint, "%s", message)
		}
		var err error
		if b.Times, err = strconv.Atoi(strings.TrimSpace(b.When)); err != nil {
			s.errorf(pointer+"/when", `write how often the edge is taken, as in "when": "10"`, "%q is not a whole number", b.When)
		}
	default:
	}
}

func composedName(id, when string) string {
	return id + "_" + strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(when)) + "_composed"
}
