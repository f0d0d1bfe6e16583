package lua

import (
	"fmt"

	"github.com/yuin/gopher-lua/ast"
)

// isMiscompiled reports whether the library may get an assignment wrong, as it computes straight into the
// local that is assigned to. So a, b = b, a leaves b in both, and a = t.x and b leaves a as it was if t.x is false.
func isMiscompiled(assignment *ast.AssignStmt) bool {
	_, isLogical := assignment.Rhs[0].(*ast.LogicalOpExpr)
	return isLogical || len(assignment.Lhs) > 1 || len(assignment.Rhs) > 1
}

// assignInSteps gives a block that computes every table, key and value into new locals, and only then assigns.
func assignInSteps(assignment *ast.AssignStmt) ast.Stmt {
	line := assignment.Line()
	places, values := onLine(line, &ast.LocalAssignStmt{}), onLine(line, &ast.LocalAssignStmt{Exprs: assignment.Rhs})
	declare := func(in *ast.LocalAssignStmt) ast.Expr {
		name := fmt.Sprintf("(%d)", len(places.Names)+len(values.Names))
		in.Names = append(in.Names, name)
		return onLine(line, &ast.IdentExpr{Value: name})
	}
	steps := make([]ast.Stmt, len(assignment.Lhs))
	for i, target := range assignment.Lhs {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			places.Exprs = append(places.Exprs, field.Object, field.Key)
			target = onLine(line, &ast.AttrGetExpr{Object: declare(places), Key: declare(places)})
		}
		steps[len(steps)-1-i] = onLine(line, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{declare(values)}}) // from the right, as Lua does
	}
	block := onLine(line, &ast.DoBlockStmt{})
	if len(places.Names) > 0 {
		block.Stmts = append(block.Stmts, places)
	}
	block.Stmts = append(append(block.Stmts, values), steps...)
	return block
}

func onLine[Node ast.PositionHolder](line int, node Node) Node {
	node.SetLine(line)
	node.SetLastLine(line)
	return node
}
