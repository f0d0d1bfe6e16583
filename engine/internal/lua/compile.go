package lua

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"

	"github.com/catena/catena/engine/config"
)

// These are the globals that rewritten code calls. No identifier can spell them.
const concatGlobal, includeGlobal, operandGlobal = "(concat)", "(include)", "(operand)"

const maxNesting = 1000

// compile gives errors in the form of Lua's own: "FILE:LINE: message".
func (p *Program) compile(name string) (*glua.FunctionProto, error) {
	file, path := p.code.Files[name], p.path(name)
	if file.Err != nil {
		return nil, fmt.Errorf("%s: %w", path, file.Err)
	}
	lines := strings.Split(strings.TrimRight(file.Text, "\r\n"), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("%s:%d: the file is not UTF-8 text; save it as UTF-8", path, i+1)
		}
	}
	statements, err := parse.Parse(strings.NewReader(file.Text), path)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		if syntax.Pos.Line == parse.EOF {
			return nil, fmt.Errorf("%s:%d: %s at the end of the file: an `end`, a bracket or a quote is missing", path, len(lines), syntax.Message)
		}
		if !utf8.ValidString(syntax.Token) { // the lexer has read one byte of it
			return nil, fmt.Errorf("%s:%d: outside strings and comments Lua takes only ASCII; look for a curly quote or a no-break space", path, syntax.Pos.Line)
		}
		return nil, fmt.Errorf("%s:%d: %s near %.40q (the language is Lua 5.1)", path, syntax.Pos.Line, syntax.Message, syntax.Token)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if name == config.LuaInit {
		rewriteIncludes(statements)
	}
	for i, statement := range statements {
		if !rewrite(reflect.ValueOf(statements).Index(i), maxNesting) {
			return nil, fmt.Errorf("%s:%d: the code is nested more than %d deep", path, statement.Line(), maxNesting)
		}
	}
	compiled, err := glua.Compile(statements, path)
	if mistake, ok := errors.AsType[*glua.CompileError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", path, mistake.Line, mistake.Message)
	}
	return compiled, err
}

func rewriteIncludes(statements []ast.Stmt) {
	for _, statement := range statements {
		if line, ok := statement.(*ast.FuncCallStmt); ok {
			if call, ok := line.Expr.(*ast.FuncCallExpr); ok {
				if function, ok := call.Func.(*ast.IdentExpr); ok && function.Value == "require" {
					function.Value = includeGlobal
				}
			}
		}
	}
}

// rewrite replaces what the library must not compile as it stands. It is false if the tree is deeper than room.
func rewrite(node reflect.Value, room int) (fits bool) {
	switch node.Kind() { //nolint:exhaustive // no other kind holds an expression
	case reflect.Interface:
		switch written := node.Interface().(type) {
		case *ast.StringConcatOpExpr:
			node.Set(reflect.ValueOf(concatCall(written)))
		case *ast.ArithmeticOpExpr:
			written.Lhs, written.Rhs = operandCall(written.Lhs), operandCall(written.Rhs)
		case *ast.UnaryMinusOpExpr:
			written.Expr = operandCall(written.Expr)
		case *ast.AssignStmt:
			if isMiscompiled(written) {
				node.Set(reflect.ValueOf(assignInSteps(written)))
			}
		}
		return room > 0 && rewrite(node.Elem(), room-1)
	case reflect.Pointer:
		return rewrite(node.Elem(), room)
	case reflect.Slice:
		for i := range node.Len() {
			if !rewrite(node.Index(i), room) {
				return false
			}
		}
	case reflect.Struct:
		for i := range node.NumField() {
			if field := node.Field(i); field.CanInterface() && !rewrite(field, room) {
				return false
			}
		}
	}
	return true
}

// concatCall turns a .. b .. c into a call, since the VM's own instruction would build a string of any size in one step.
func concatCall(joined *ast.StringConcatOpExpr) ast.Expr {
	function := &ast.IdentExpr{Value: concatGlobal}
	call := &ast.FuncCallExpr{Func: function, AdjustRet: true}
	function.SetLine(joined.Line())
	call.SetLine(joined.Line())
	call.SetLastLine(joined.LastLine())
	var last ast.Expr
	for more := true; more; joined, more = last.(*ast.StringConcatOpExpr) {
		call.Args, last = append(call.Args, joined.Lhs), joined.Rhs
	}
	switch several := last.(type) { // as the last argument, these would give all their values
	case *ast.FuncCallExpr:
		several.AdjustRet = true
	case *ast.Comma3Expr:
		several.AdjustRet = true
	}
	call.Args = append(call.Args, last)
	return call
}

// concat joins from the right, as Lua does.
func concat(L *glua.LState) int {
	right := L.Get(L.GetTop())
	for end := L.GetTop() - 1; end > 0; {
		start := end
		for start > 0 && glua.LVCanConvToString(L.Get(start)) && glua.LVCanConvToString(right) {
			start--
		}
		if start == end {
			right, end = concatByMetamethod(L, L.Get(end), right), end-1
			continue
		}
		parts, length := make([]string, 0, end-start+1), len(right.String())
		for i := start + 1; i <= end; i++ {
			parts = append(parts, L.Get(i).String())
			length += len(parts[len(parts)-1])
		}
		checkLength(L, float64(length))
		right, end = glua.LString(strings.Join(append(parts, right.String()), "")), start
	}
	L.Push(right)
	return 1
}

func concatByMetamethod(L *glua.LState, left, right glua.LValue) glua.LValue {
	for _, operand := range []glua.LValue{left, right} {
		if method := L.GetMetaField(operand, "__concat"); method != glua.LNil {
			return callForOne(L, method, left, right)
		}
	}
	if glua.LVCanConvToString(left) {
		left = right
	}
	L.RaiseError("attempt to concatenate a %s value", left.Type())
	return nil
}
