package chains

import (
	"iter"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// exprSecrets sorts an expression's reads of secrets, as if it gave the arguments of a call.
func exprSecrets(g *Graph, e *Expr, startsShell bool) secretReads {
	root, carried := e.tree(), map[ast.Node]bool{}
	var carry func(node ast.Node, how carriage)
	carry = func(node ast.Node, how carriage) {
		carried[node] = true
		switch n := node.(type) {
		case *ast.VariableDeclaratorNode:
			carry(n.Expr, how)
		case *ast.ConditionalNode:
			carry(n.Exp1, how)
			carry(n.Exp2, how)
		case *ast.BinaryNode:
			if n.Operator == "+" {
				carry(n.Left, how)
			}
			if n.Operator == "+" || n.Operator == "??" {
				carry(n.Right, how)
			}
		case *ast.ArrayNode:
			for _, item := range n.Nodes {
				carry(item, carriage{encoded: how.encoded})
			}
		case *ast.MapNode:
			for key, value := range membersOf(n) {
				carry(value, carriage{encoded: how.encoded, quotes: startsShell && key == "command"})
			}
		}
		switch name, args := callOf(node); {
		case len(args) != 1 || how.encoded:
		case name == "toBase64":
			carry(args[0], carriage{encoded: true})
		case name == "shellquote" && how.quotes:
			carry(args[0], how)
		}
	}
	carry(root, carriage{})
	return secretsUnder(g, root, func(read ast.Node) bool { return carried[read] })
}

// secretsHandedOn notes the secrets that "vars" gives to secret variables of named chains, and gives its other reads.
func (s *stepDraft) secretsHandedOn(e *Expr) secretReads {
	root, handed := e.tree(), map[ast.Node]bool{}
	if object, ok := root.(*ast.MapNode); ok && !s.given.open {
		var refused []string
		for key, value := range membersOf(object) {
			takesIt := !slices.ContainsFunc(s.Bodies(), func(b *Body) bool { return b.Chain == nil || !b.Chain.IsSecret(key) })
			if name, isVar := varRead(value); isVar && s.graph.IsSecret(name) && takesIt {
				handed[value], e.secrets = true, append(e.secrets, key)
			} else {
				refused = append(refused, key) // a key may be written twice
			}
		}
		e.secrets = slices.DeleteFunc(e.secrets, func(key string) bool { return slices.Contains(refused, key) })
	}
	reads := secretsUnder(s.graph, root, func(read ast.Node) bool { return handed[read] })
	reads.carried = nil
	return reads
}

func secretsUnder(g *Graph, root ast.Node, isCarried func(read ast.Node) bool) (reads secretReads) {
	unnamed := 0
	for _, node := range nodesOf(root) {
		if identifier, ok := node.(*ast.IdentifierNode); ok && identifier.Value == "vars" {
			unnamed++
		}
		if name, isVar := varRead(node); isVar {
			unnamed--
			if g.IsSecret(name) {
				reads.add(name, isCarried(node))
			}
		}
	}
	reads.whole = unnamed > 0
	return reads
}

// varRead recognises vars.NAME and vars["NAME"].
func varRead(node ast.Node) (name string, isVar bool) {
	if _, isMember := node.(*ast.MemberNode); !isMember {
		return "", false
	}
	if path, ok := pathOf(node); ok && len(path) == 2 && path[0] == "vars" {
		return path[1], true
	}
	return "", false
}

// membersOf yields an object's values by their keys. A computed key is "".
func membersOf(object *ast.MapNode) iter.Seq2[string, ast.Node] {
	return func(yield func(string, ast.Node) bool) {
		for _, member := range object.Pairs {
			pair, name := member.(*ast.PairNode), ""
			if key, literal := pair.Key.(*ast.StringNode); literal {
				name = key.Value
			}
			if !yield(name, pair.Value) {
				return
			}
		}
	}
}
