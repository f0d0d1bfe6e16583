package chains

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// This file proves that a list follows a chain's input: that, given a list, its
// nth item is made from the input's nth. Lengths cannot tell, since a sorted list
// is as long. Whatever is not plainly so, as in a loop, counts as not following.

// ResultFollowsInput reports whether any list that the chain gives follows its input.
func (g *Graph) ResultFollowsInput() bool { return newOrderProof(g.Tasks).ends() }

// TaskFollowsInput reports whether the output of a top-level task follows the chain's input.
func (g *Graph) TaskFollowsInput(id string) bool { return newOrderProof(g.Tasks).named(id) }

// MapAfter gives the id of another map that may run after a top-level task, or "".
func (g *Graph) MapAfter(id string) string {
	reached := slices.DeleteFunc(slices.Clone(g.Tasks), func(t *Task) bool { return t.ID != id })
	for i := 0; i < len(reached); i++ {
		if task := reached[i]; task.Handler == Map && task.ID != id {
			return task.ID
		}
		for _, branch := range reached[i].Branches {
			if branch.Goto != nil && !slices.Contains(reached, branch.Goto) {
				reached = append(reached, branch.Goto)
			}
		}
	}
	return ""
}

type orderProof struct {
	body []*Task
	// proven is false for a task while its proof is under way.
	proven map[*Task]bool
}

func newOrderProof(body []*Task) *orderProof { return &orderProof{body, map[*Task]bool{}} }

func (p *orderProof) ends() bool {
	return !slices.ContainsFunc(p.body, func(t *Task) bool {
		return t.mayEndBody() && !t.Handler.alwaysFails() && t.outputForm() != TextForm && !p.output(t)
	})
}

func (p *orderProof) named(id string) bool {
	i := slices.IndexFunc(p.body, func(t *Task) bool { return t.ID == id })
	return i >= 0 && p.output(p.body[i])
}

func (p *orderProof) output(t *Task) bool {
	if follows, met := p.proven[t]; met {
		return follows
	}
	p.proven[t] = false
	switch gives := t.Handler.traits().gives; {
	case t.composes(), t.OutputTemplate != nil, t.givesChanges():
	case gives == givesItemOutputs:
		p.proven[t] = p.expr(t, t.Over)
	case gives == givesExprValue:
		p.proven[t] = p.expr(t, t.Expr)
	case gives == givesInput:
		p.proven[t] = p.input(t)
	case gives == givesBodyOutput:
		p.proven[t] = p.input(t) && t.Body.Chain != nil && t.Body.Chain.ResultFollowsInput()
	}
	return p.proven[t]
}

func (p *orderProof) input(t *Task) bool {
	switch {
	case t.Prompt != nil:
		return false
	case t.InputVar == "", t.InputVar == "previous_output":
		return p.previous(t)
	}
	return t.InputVar == "input" || p.named(t.InputVar)
}

func (p *orderProof) previous(t *Task) bool {
	return !slices.ContainsFunc(p.body, func(before *Task) bool {
		leadsHere := slices.ContainsFunc(before.Branches, func(b Branch) bool { return b.Goto == t })
		return before.OnFailure == t || leadsHere && !p.output(before)
	})
}

func (p *orderProof) expr(t *Task, e *Expr) bool { return p.node(t, e.tree(), map[string]bool{}) }

// node takes the names that "let" has declared, and whether each follows the input.
func (p *orderProof) node(t *Task, node ast.Node, declared map[string]bool) bool {
	if path, ok := pathOf(node); ok {
		switch {
		case len(path) == 2 && path[0] == "tasks":
			return p.named(path[1])
		case len(path) > 1:
			return false
		}
		return declared[path[0]] || path[0] == "input" || path[0] == "previous_output" && p.previous(t)
	}
	switch n := node.(type) {
	case *ast.VariableDeclaratorNode:
		inner := maps.Clone(declared)
		inner[n.Name] = p.node(t, n.Value, declared)
		return p.node(t, n.Expr, inner)
	case *ast.ConditionalNode:
		if tested, isList := typeTest(n.Cond); tested != nil && p.node(t, tested, declared) {
			if isList {
				return p.node(t, n.Exp1, declared)
			}
			return p.node(t, n.Exp2, declared)
		}
		return p.node(t, n.Exp1, declared) && p.node(t, n.Exp2, declared)
	}
	name, args := callOf(node)
	return name == "map" && p.node(t, args[0], declared)
}

// typeTest reads a condition such as type(x) == 'array'. It gives x, or nil, and what the condition is for a list.
func typeTest(condition ast.Node) (tested ast.Node, holdsForList bool) {
	test, ok := condition.(*ast.BinaryNode)
	if !ok || test.Operator != "==" && test.Operator != "!=" {
		return nil, false
	}
	name, args := callOf(test.Left)
	kind, literal := test.Right.(*ast.StringNode)
	if name != "type" || len(args) != 1 || !literal {
		return nil, false
	}
	return args[0], (kind.Value == "array") == (test.Operator == "==")
}
