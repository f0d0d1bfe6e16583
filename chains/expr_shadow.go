package chains

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// shadowable are the functions whose names a "let" may take, which the library refuses.
// Each function added since the first release belongs here: a stored chain may have such a variable.
var shadowable = []string{"chunks", "parseDiff", "fromCSV", "toCSV"}

// A letRenamer gives such a variable a name that no expression can spell. A call still means the function.
type letRenamer struct{}

func (letRenamer) Visit(node *ast.Node) {
	if let, ok := (*node).(*ast.VariableDeclaratorNode); ok && slices.Contains(shadowable, let.Name) {
		rename := renaming{from: let.Name, to: "let " + let.Name}
		let.Name = rename.to
		ast.Walk(&let.Expr, rename)
	}
}

type renaming struct{ from, to string }

// Visit comes to a call after its callee, and so undoes what it did there.
func (r renaming) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value == r.from {
			n.Value = r.to
		}
	case *ast.CallNode:
		if callee, named := n.Callee.(*ast.IdentifierNode); named && callee.Value == r.to {
			callee.Value = r.from
		}
	}
}
