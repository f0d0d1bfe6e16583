package chains

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/template/parse"
)

func (r *renderer) pipeline(dot any, pipe *parse.PipeNode) (any, error) {
	var piped []any // the last command's value, which is the next one's last argument
	for _, command := range pipe.Cmds {
		value, err := r.command(dot, command.Args[0], command.Args[1:], piped)
		if err != nil {
			return nil, r.errorAt(command.Args[0], err)
		}
		piped = []any{value}
	}
	for _, declared := range pipe.Decl {
		if !pipe.IsAssign {
			r.push(declared.Ident[0], nil)
		}
		v, err := r.variable(declared.Ident[0])
		if err != nil {
			return nil, err
		}
		v.value = piped[0]
	}
	return piped[0], nil
}

func (r *renderer) command(dot any, head parse.Node, operands []parse.Node, piped []any) (any, error) {
	function, isFunction := head.(*parse.IdentifierNode)
	if isFunction && (function.Ident == "and" || function.Ident == "or") {
		return r.shortCircuit(dot, function.Ident == "or", operands, piped)
	}
	if !isFunction && len(operands)+len(piped) == 0 {
		return r.operandValue(dot, head, nil)
	}
	defer r.dropOperands(len(r.stack))
	for _, value := range piped {
		r.push("", value)
	}
	args := make([]any, 0, len(operands)+len(piped))
	for _, operand := range operands {
		value, err := r.command(dot, operand, nil, nil)
		if err != nil {
			return nil, r.errorAt(operand, err)
		}
		r.push("", value)
		args = append(args, value)
	}
	args = append(args, piped...)
	if isFunction {
		return r.call(function, args)
	}
	return r.operandValue(dot, head, args)
}

// shortCircuit gives the first operand whose truth is as wanted, or else the last.
func (r *renderer) shortCircuit(dot any, wanted bool, operands []parse.Node, piped []any) (value any, err error) {
	if len(operands)+len(piped) == 0 {
		return nil, errors.New("and and or take at least 1 argument")
	}
	for _, operand := range operands {
		if value, err = r.command(dot, operand, nil, nil); err != nil || isTrue(value) == wanted {
			return value, r.errorAt(operand, err)
		}
	}
	if len(piped) > 0 {
		return piped[0], nil
	}
	return value, nil
}

// operandValue evaluates anything but a function. Only a method takes args.
func (r *renderer) operandValue(dot any, node parse.Node, args []any) (any, error) {
	switch n := node.(type) {
	case *parse.FieldNode:
		return r.follow(dot, n.Ident, args, n)
	case *parse.VariableNode:
		v, err := r.variable(n.Ident[0])
		if err != nil {
			return nil, err
		}
		return r.follow(v.value, n.Ident[1:], args, n)
	case *parse.ChainNode:
		owner, err := r.command(dot, n.Node, nil, nil)
		if err != nil {
			return nil, err
		}
		return r.follow(owner, n.Field, args, n)
	}
	if len(args) > 0 {
		return nil, notAFunction(node)
	}
	switch n := node.(type) {
	case *parse.PipeNode:
		return r.pipeline(dot, n)
	case *parse.DotNode:
		return dot, nil
	case *parse.StringNode:
		return n.Text, nil
	case *parse.BoolNode:
		return n.True, nil
	case *parse.NumberNode:
		return numberLiteral(n)
	}
	return nil, nil // the literal nil
}

func notAFunction(node parse.Node) error {
	return fmt.Errorf("%s is not a function, so it takes no arguments", node)
}

func numberLiteral(n *parse.NumberNode) (any, error) {
	switch {
	case n.IsInt && !strings.ContainsAny(n.Text, ".eE"):
		return int(n.Int64), nil
	case json.Valid([]byte(n.Text)):
		return narrow(json.Number(n.Text)), nil
	case n.IsInt: // such as 0xFE and 'e'
		return int(n.Int64), nil
	case n.IsFloat:
		return n.Float64, nil
	}
	return nil, fmt.Errorf("%s is not a real number", n.Text)
}
