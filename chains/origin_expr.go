package chains

import (
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// tree gives the expression as it is written, or nil if it did not compile.
func (e *Expr) tree() ast.Node {
	if e == nil || e.program == nil {
		return nil
	}
	tree, err := parser.Parse(maskLongNumbers(e.text))
	if err != nil {
		return nil
	}
	return tree.Node
}

// exprNode gives the part of an expression that computes an origin's value, or nil.
func (o origin) exprNode() ast.Node {
	tree := o.expr().tree()
	if tree == nil {
		return nil
	}
	result := tree
	for declaration, ok := result.(*ast.VariableDeclaratorNode); ok; declaration, ok = result.(*ast.VariableDeclaratorNode) {
		result = declaration.Expr
	}
	object, isObject := result.(*ast.MapNode)
	if o.field == "" || !isObject {
		if _, isPath := pathOf(tree); isPath && o.field != "" {
			return &ast.MemberNode{Node: tree, Property: &ast.StringNode{Value: o.field}}
		}
		return tree
	}
	for _, member := range object.Pairs {
		pair := member.(*ast.PairNode)
		if key, ok := pair.Key.(*ast.StringNode); ok && key.Value == o.field {
			return withResult(tree, pair.Value)
		}
	}
	return nil
}

// withResult puts a result under those of an expression's "let" declarations that it needs.
func withResult(node, result ast.Node) ast.Node {
	declaration, ok := node.(*ast.VariableDeclaratorNode)
	if !ok {
		return result
	}
	declaration.Expr = withResult(declaration.Expr, result)
	if !mentions(declaration.Expr, declaration.Name) {
		return declaration.Expr
	}
	return declaration
}

// pathOf gives the names of a read such as tasks.a.b. A key that is no literal text is "".
func pathOf(node ast.Node) (path []string, ok bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return []string{n.Value}, true
	case *ast.ChainNode:
		return pathOf(n.Node)
	case *ast.MemberNode:
		path, ok = pathOf(n.Node)
		if key, literal := n.Property.(*ast.StringNode); literal {
			return append(path, key.Value), ok
		}
		return append(path, "", ""), ok
	}
	return nil, false
}

func (s *stepDraft) exprFeeds(node ast.Node, how passage) []feed {
	if path, ok := pathOf(node); ok {
		return s.variableFeeds(path, how)
	}
	switch n := node.(type) {
	case nil:
		return nil
	case *ast.ConditionalNode:
		return append(s.exprFeeds(n.Exp1, how), s.exprFeeds(n.Exp2, how)...)
	case *ast.BinaryNode:
		if n.Operator == "??" {
			return append(s.exprFeeds(n.Left, how), s.exprFeeds(n.Right, how)...)
		}
	}
	switch name, args := callOf(node); {
	case len(args) != 1:
	case name == "shellquote":
		return nil
	case name == "trim", name == "string", name == "text":
		return s.exprFeeds(args[0], how)
	}
	return s.readsWithin(node)
}

// readsWithin gives all that a node reads, but for what it quotes.
func (s *stepDraft) readsWithin(node ast.Node) (feeds []feed) {
	covered := map[ast.Node]bool{}
	for _, n := range slices.Backward(nodesOf(node)) { // each before its parts
		path, isPath := pathOf(n)
		name, _ := callOf(n)
		if covered[n] || !isPath && name != "shellquote" {
			continue
		}
		for _, part := range nodesOf(n) {
			covered[part] = true
		}
		if isPath {
			feeds = append(feeds, s.variableFeeds(path, changed)...)
		}
	}
	return feeds
}

func nodesOf(node ast.Node) (nodes []ast.Node) {
	if node != nil {
		ast.Find(node, func(n ast.Node) bool {
			nodes = append(nodes, n)
			return false
		})
	}
	return nodes
}

func callOf(node ast.Node) (function string, args []ast.Node) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		return n.Name, n.Arguments
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return callee.Value, n.Arguments
		}
	}
	return "", nil
}

func mentions(node ast.Node, name string) bool {
	return slices.ContainsFunc(nodesOf(node), func(n ast.Node) bool {
		identifier, ok := n.(*ast.IdentifierNode)
		return ok && identifier.Value == name
	})
}

// joinsUnquoted reports whether an expression adds a value to text with no shellquote around it.
// A value at the start is the command itself.
func joinsUnquoted(node ast.Node) bool {
	return slices.ContainsFunc(nodesOf(node), func(n ast.Node) bool {
		sum, ok := n.(*ast.BinaryNode)
		return ok && sum.Operator == "+" && isUnquotedValue(sum.Right)
	})
}

func isUnquotedValue(node ast.Node) bool {
	switch name, args := callOf(node); name {
	case "len", "int", "float", "count":
		return false
	case "string", "text":
		return slices.ContainsFunc(args, isUnquotedValue)
	}
	if choice, ok := node.(*ast.ConditionalNode); ok {
		return isUnquotedValue(choice.Exp1) || isUnquotedValue(choice.Exp2)
	}
	readsText := slices.ContainsFunc([]string{"input", "tasks", "vars", "previous_output", "last_error"}, func(name string) bool { return mentions(node, name) })
	return readsText && !mentions(node, "shellquote")
}
