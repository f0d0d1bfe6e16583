package chains

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/catena/catena/chains/internal/shellline"
)

// A renderer is one rendering of a template.
//
// Go parses a template, and the renderer walks the tree. Go's own executor
// will not do: it cannot be stopped or given a limit, it has one value for null
// and for a missing field, and it does not say which parts of its text were
// values, which a command line needs to know.
type renderer struct {
	source *Template
	scope  *Scope
	random *rand.Rand // made on first use
	out    textBuilder

	// variables is the data if that is the scope's, and not a tool's result.
	variables map[string]any
	// stack holds the $variables and, with no name, each other value in use, so
	// that [renderer.reserve] can tell what is still held.
	stack    []variable
	depth    int
	callees  map[string]callee
	patterns map[string]*pattern
	// quotedEarlier holds the texts of [Template.quotedReads].
	quotedEarlier map[string]bool
	calling       parse.Node // the function being called
	meter         meter
	memory
}

type variable struct {
	name  string
	value any
}

func newRenderer(t *Template, s *Scope) *renderer {
	r := &renderer{source: t, scope: s, meter: meter{stopped: s.Stopped}}
	r.out.renderer = r
	return r
}

func (r *renderer) finish() (string, error) {
	if r.out.err != nil || len(r.out.words) == 0 {
		return r.out.String(), r.out.err
	}
	return shellline.Quote(r.out.String(), r.out.words)
}

func (r *renderer) push(name string, value any) { r.stack = append(r.stack, variable{name, value}) }

func (r *renderer) popTo(size int) {
	clear(r.stack[size:])
	r.stack = r.stack[:size]
}

// dropOperands keeps the variables above a size, since one that an operand declares lasts to the end of its block.
func (r *renderer) dropOperands(size int) {
	declared := slices.DeleteFunc(r.stack[size:], func(v variable) bool { return v.name == "" })
	r.stack = r.stack[:size+len(declared)]
}

// variable finds the innermost one of a name. The parser has refused a read
// of one that is not declared, but not an assignment to it.
func (r *renderer) variable(name string) (*variable, error) {
	for i, v := range slices.Backward(r.stack) {
		if v.name == name {
			return &r.stack[i], nil
		}
		if v.name == "$" {
			break // those below are the calling template's
		}
	}
	return nil, fmt.Errorf("the variable %s is not declared: write := in place of =", name)
}

// errorAt gives an error a place, unless it has one.
func (r *renderer) errorAt(node parse.Node, err error) error {
	if err == nil {
		return nil
	}
	if _, placed := errors.AsType[*offsetError](err); placed {
		return err
	}
	t := r.source
	before := t.text[:max(0, min(t.actions.offsetOf(node), len(t.text)))]
	line, column := strings.Count(before, "\n")+1, len(before)-strings.LastIndexByte(before, '\n')
	return &offsetError{fmt.Sprintf("%s:%d:%d: %v", t.name, line, column, err), err, len(before)}
}

var (
	errBreak    = errors.New("break")
	errContinue = errors.New("continue")
)

// maxNesting bounds the renderer's recursion. It is more than [maxActions] can
// reach unless a template calls itself.
const maxNesting = 20_000

func (r *renderer) walk(dot any, list *parse.ListNode) error {
	if list == nil {
		return nil
	}
	if r.depth == maxNesting {
		return errors.New("templates and blocks are nested deeper than the limit of 20,000; does a template call itself with no end?")
	}
	r.depth++
	defer func() { r.depth-- }()
	for _, node := range list.Nodes {
		switch node.(type) {
		case *parse.BreakNode:
			return errBreak
		case *parse.ContinueNode:
			return errContinue
		}
		err := r.statement(dot, node)
		if errors.Is(err, errBreak) || errors.Is(err, errContinue) {
			return err
		}
		if err != nil {
			return r.errorAt(node, err)
		}
	}
	return nil
}

func (r *renderer) statement(dot any, node parse.Node) error {
	if err := r.spend(1); err != nil {
		return err
	}
	switch n := node.(type) {
	case *parse.TextNode:
		r.out.write(string(n.Text))
	case *parse.ActionNode:
		return r.action(dot, n)
	case *parse.IfNode:
		return r.branch(dot, &n.BranchNode)
	case *parse.WithNode:
		return r.branch(dot, &n.BranchNode)
	case *parse.RangeNode:
		return r.loop(dot, n)
	case *parse.TemplateNode:
		return r.include(dot, n)
	}
	return r.out.err
}

func (r *renderer) action(dot any, n *parse.ActionNode) error {
	value, err := r.pipeline(dot, n.Pipe)
	if err != nil || len(n.Pipe.Decl) > 0 {
		return err
	}
	if absent, ok := value.(*missing); ok {
		return r.missingError(absent)
	}
	line, hasWords := value.(shellText)
	kind := r.source.lines[n]
	if kind == lineJoined && !hasWords || kind == lineAsGiven && hasWords && lineFormat(n) == nil && quotesOwnCode(n, line) {
		return errJoinedLine
	}
	r.out.writeValue(value)
	if kind == lineAsGiven && !hasWords {
		r.out.words = nil
	}
	return r.out.err
}

// branch runs an {{if}} or a {{with}}.
func (r *renderer) branch(dot any, n *parse.BranchNode) error {
	defer r.popTo(len(r.stack))
	value, err := r.pipeline(dot, n.Pipe)
	switch {
	case err != nil:
		return err
	case !isTrue(value):
		return r.walk(dot, n.ElseList)
	case n.NodeType == parse.NodeWith:
		r.push("", value)
		return r.walk(value, n.List)
	}
	return r.walk(dot, n.List)
}

func (r *renderer) loop(dot any, n *parse.RangeNode) error {
	defer r.popTo(len(r.stack))
	value, err := r.pipeline(dot, n.Pipe)
	if err != nil {
		return err
	}
	items, err := r.itemsOf(value)
	if err != nil {
		return err
	}
	r.push("", value)
	empty := true
	for key, item := range items {
		empty = false
		switch err := r.round(n, key, plainValue(item)); {
		case errors.Is(err, errBreak):
			return nil
		case err != nil && !errors.Is(err, errContinue):
			return err
		}
	}
	if !empty {
		return nil
	}
	if err := r.walk(dot, n.ElseList); !errors.Is(err, errBreak) {
		return err
	}
	return nil
}

func (r *renderer) round(n *parse.RangeNode, key, item any) error {
	defer r.popTo(len(r.stack))
	values := []any{key, item}[2-len(n.Pipe.Decl):]
	for i, declared := range n.Pipe.Decl {
		v, err := r.variable(declared.Ident[0])
		if err != nil {
			return err
		}
		v.value = values[i]
	}
	if err := r.spend(1); err != nil {
		return err
	}
	return r.walk(item, n.List)
}

// itemsOf gives what {{range}} goes over.
func (r *renderer) itemsOf(value any) (iter.Seq2[any, any], error) {
	if object, ok := objectOf(value); ok {
		keys := sortedKeys(object)
		return numbered(len(keys), func(i int) (any, any) { return keys[i], object[keys[i]] }), r.spend(len(keys))
	}
	switch v := value.(type) {
	case *missing:
		return nil, r.missingError(v)
	case nil, unset:
		return numbered(0, nil), nil
	case []any:
		return numbered(len(v), func(i int) (any, any) { return i, v[i] }), nil
	}
	count, ok := smallWhole(value)
	if !ok {
		return nil, fmt.Errorf("range takes a list, an object or a count, not %s", describeValue(value))
	}
	return numbered(count, func(i int) (any, any) { return i, i }), nil
}

func numbered(count int, at func(int) (key, item any)) iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for i := range count {
			if !yield(at(i)) {
				return
			}
		}
	}
}

// include runs a {{template}}.
func (r *renderer) include(dot any, n *parse.TemplateNode) (err error) {
	var data any
	if n.Pipe != nil {
		if data, err = r.pipeline(dot, n.Pipe); err != nil {
			return err
		}
	}
	defer r.popTo(len(r.stack))
	r.push("$", data)
	return r.walk(data, r.source.trees[n.Name].Root)
}
