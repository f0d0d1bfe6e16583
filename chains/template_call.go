package chains

import (
	"errors"
	"fmt"
	"reflect"
	"text/template/parse"
)

// A callee is a function or a method.
type callee struct {
	name     string // its [plainName]
	function reflect.Value
	chooses  bool // it takes missing values as they are
	metered  bool // it builds nothing, or makes room as it goes
}

func (r *renderer) callee(written string) callee {
	c, known := r.callees[written]
	if known {
		return c
	}
	name := plainName(written)
	c = callee{name, reflect.ValueOf(r.function(name)), r.choiceFunction(name) != nil, r.metersItself(name)}
	if r.callees == nil {
		r.callees = map[string]callee{}
	}
	r.callees[written] = c
	return c
}

func (r *renderer) call(node *parse.IdentifierNode, args []any) (any, error) {
	c := r.callee(node.Ident)
	name := c.name
	switch name {
	case "index", "get", "first", "last":
		return r.pick(name, args, node)
	case "call":
		return nil, errors.New("call: no value of a chain is a function")
	}
	if !c.chooses {
		absent := prepare(name, args)
		// A text made from a missing value is missing too, so that a later default can stand in.
		// An answer of yes or no is not: it would pass for no.
		if absent != nil && (storesArguments(name) || c.function.Type().Out(0).Kind() == reflect.Bool) {
			return nil, r.missingError(absent)
		}
		if absent != nil {
			return absent, nil
		}
	}
	r.calling = node
	value, err := r.invoke(c, args)
	if absent, ok := value.(*missing); ok && absent.node == nil {
		absent.node = node
	}
	if err != nil && name != macroText && name != macroOperand {
		err = fmt.Errorf("%s: %w", node.Ident, err)
	}
	return value, err
}

func (r *renderer) callMethod(name string, method reflect.Value, args []any) (any, error) {
	if absent := prepare(name, args); absent != nil {
		return nil, r.missingError(absent)
	}
	value, err := r.invoke(callee{name: name, function: method}, args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

// pick runs the functions that read a field or an item.
func (r *renderer) pick(name string, args []any, node parse.Node) (any, error) {
	if name == "first" || name == "last" {
		return endOfList(name, args)
	}
	if len(args) == 0 || name == "get" && len(args) != 2 {
		return nil, fmt.Errorf("%s takes an object and a key", name)
	}
	value := args[0]
	for _, key := range args[1:] {
		value = r.member(value, key, node)
	}
	return value, nil
}

func endOfList(name string, args []any) (any, error) {
	if len(args) != 1 {
		return nil, fmt.Errorf("%s takes 1 argument, not %d", name, len(args))
	}
	list, isList := args[0].([]any)
	switch {
	case args[0] == nil || isAbsent(args[0]):
		return args[0], nil
	case !isList:
		return nil, fmt.Errorf("%s takes a list, not %s", name, describeValue(args[0]))
	case len(list) == 0:
		return nil, nil
	case name == "first":
		return plainValue(list[0]), nil
	}
	return plainValue(list[len(list)-1]), nil
}

// prepare replaces the renderer's own kinds of value with those that a
// function takes. It gives the first missing one that the function cannot take.
func prepare(name string, args []any) *missing {
	for i, arg := range args {
		switch v := arg.(type) {
		case *missing:
			if !testsArguments(name) {
				return v
			}
			args[i] = nil
		case unset:
			args[i] = nil
			if isArithmetic(name) {
				args[i] = 0 // a count of rounds, before the first
			}
		case shellText:
			if !keepsQuoting(name) {
				args[i] = v.text
			}
		}
		if args[i] == nil && (i == 0 && startsWithList(name) || name == "concat" || name == "chunk") {
			args[i] = []any{}
		}
	}
	return nil
}

// testsArguments reports whether a function is a way to ask if a value is there.
func testsArguments(name string) bool {
	switch name {
	case "eq", "ne", "deepEqual", "has", "hasKey", "dig", "kindIs", "kindOf", "typeIs", "typeIsLike", "typeOf":
		return true
	}
	return false
}

// storesArguments reports whether a function builds something, or acts, in a
// way that would be lost unseen if its result were missing and never printed.
func storesArguments(name string) bool {
	switch name {
	case "list", "dict", "append", "prepend", "concat", "set", "unset", "merge", "mergeOverwrite", "fail":
		return true
	}
	return false
}

func startsWithList(name string) bool {
	switch name {
	case "append", "prepend", "rest", "initial", "reverse", "compact", "slice":
		return true
	}
	return false
}

// invoke calls a Go function, once there is room for its result.
func (r *renderer) invoke(c callee, args []any) (value any, err error) {
	if err := toGoTypes(c.name, args); err != nil {
		return nil, err
	}
	in, err := convertArguments(c.function.Type(), args)
	if err != nil {
		return nil, err
	}
	if err := r.charge(c, args); err != nil {
		return nil, err
	}
	defer func() {
		// Many of Sprig's functions report a bad argument this way.
		if reason := recover(); reason != nil {
			err = fmt.Errorf("%v", reason)
		}
	}()
	out := c.function.Call(in)
	if err, failed := out[len(out)-1].Interface().(error); failed {
		return nil, err
	}
	if !c.metered && c.name != macroText && c.name != macroOperand && spoilsText(out[0].Interface(), args) {
		return nil, errNotText
	}
	return plainValue(out[0].Interface()), nil
}

// convertArguments converts args, in place too, to what a function takes.
func convertArguments(function reflect.Type, args []any) ([]reflect.Value, error) {
	fixed := function.NumIn()
	if function.IsVariadic() {
		if fixed--; len(args) < fixed {
			return nil, fmt.Errorf("it takes at least %d arguments, not %d", fixed, len(args))
		}
	} else if len(args) != fixed {
		return nil, fmt.Errorf("it takes %d arguments, not %d", fixed, len(args))
	}
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		wanted := function.In(min(i, function.NumIn()-1))
		if i >= fixed {
			wanted = wanted.Elem()
		}
		converted, ok := convertArgument(arg, wanted)
		if !ok {
			return nil, fmt.Errorf("argument %d must be %s, not %s", i+1, describeType(wanted), describeValue(arg))
		}
		in[i], args[i] = converted, converted.Interface()
	}
	return in, nil
}

func convertArgument(arg any, wanted reflect.Type) (reflect.Value, bool) {
	if arg == nil {
		return reflect.Zero(wanted), wanted.Kind() != reflect.Int
	}
	if v := reflect.ValueOf(arg); v.Type().AssignableTo(wanted) {
		return v, true
	}
	_, hasText := arg.(fmt.Stringer)
	switch zero := reflect.Zero(wanted); {
	case wanted.Kind() == reflect.String && (isNumber(arg) || hasText):
		return reflect.ValueOf(Text(arg)).Convert(wanted), true
	case zero.CanInt() || zero.CanUint():
		whole, ok := smallWhole(arg)
		return reflect.ValueOf(whole).Convert(wanted), ok
	}
	return reflect.Value{}, false
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Int:
		return "a whole number"
	case reflect.Map:
		return "an object"
	case reflect.Slice:
		return "a list"
	}
	return "a " + t.String()
}
