package chains

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/catena/catena/schemas"
)

// A read that finds nothing gives one of two values. Both are false in a test,
// and each is its own field, so that a path of any length can be tested.
type (
	// unset is what may rightly be absent, such as a task that has not run. It prints nothing.
	unset struct{}

	// missing is all else. To print it, or a text made from it, is an error.
	missing struct {
		node       parse.Node
		owner, key any
		reason     error // in place of those two
	}
)

func isAbsent(value any) bool {
	switch value.(type) {
	case unset, *missing:
		return true
	}
	return false
}

func isTrue(value any) bool {
	switch v := value.(type) {
	case unset, *missing:
		return false
	case json.Number:
		order, _ := compareNumbers(v, 0)
		return order != 0
	case shellText:
		return v.text != ""
	}
	truth, _ := template.IsTrue(value)
	return truth
}

// taskNames are the names under which the tasks of a body, and of those around it, store values.
type taskNames struct {
	stored map[string]bool
	outer  *taskNames
}

func (b *body) taskNames() *taskNames {
	if b.names != nil {
		return b.names
	}
	b.names = &taskNames{stored: make(map[string]bool, len(b.byID)+len(b.composed))}
	for _, steps := range []map[string]*stepDraft{b.byID, b.composed} {
		for name := range steps {
			b.names.stored[name] = true
		}
	}
	if b.outer != nil {
		b.names.outer = b.outer.taskNames()
	}
	return b.names
}

func (n *taskNames) has(name string) bool {
	return n != nil && (n.stored[name] || n.stored[strings.TrimSuffix(name, "_error")] || n.outer.has(name))
}

func (n *taskNames) all() []string {
	if n == nil {
		return nil
	}
	return append(slices.Sorted(maps.Keys(n.stored)), n.outer.all()...)
}

func (r *renderer) mayBeUnset(owner any, name string) bool {
	switch {
	case r.isVariables(owner):
		return name == "previous_output" || name == "last_error" || r.source.tasks.has(name)
	case r.isTasks(owner):
		return r.source.tasks.has(name)
	}
	return isOmittedFromCommand(owner, name)
}

func (r *renderer) isVariables(value any) bool { return sameObject(value, r.variables) }
func (r *renderer) isTasks(value any) bool     { return sameObject(value, r.variables["tasks"]) }

func sameObject(a, b any) bool {
	x, _ := a.(map[string]any)
	y, _ := b.(map[string]any)
	return x != nil && reflect.ValueOf(x).UnsafePointer() == reflect.ValueOf(y).UnsafePointer()
}

// isOmittedFromCommand knows a command's result by its fields, which it keeps
// through an expression, a map and a cluster.
func isOmittedFromCommand(owner any, name string) bool {
	object, _ := objectOf(owner)
	for _, always := range []string{"exit_code", "stdout", "stderr", "success"} {
		if _, found := object[always]; !found {
			return false
		}
	}
	return slices.Contains([]string{"error", "signal", "job", "running", "truncated"}, name)
}

// A MissingError says that a template printed a value which its data does not have.
type MissingError struct{ cause error }

func (e *MissingError) Error() string { return e.cause.Error() }
func (e *MissingError) Unwrap() error { return e.cause }

func (r *renderer) missingError(m *missing) error {
	return r.errorAt(m.node, &MissingError{r.explainMissing(m)})
}

func (r *renderer) explainMissing(m *missing) error {
	if m.reason != nil {
		return m.reason
	}
	problem, known := r.whyMissing(m)
	if hint := schemas.Suggest(Text(m.key), known); hint != "" {
		return fmt.Errorf("%s; %s", problem, hint)
	}
	const listed = 20
	if len(known) > listed {
		problem += fmt.Sprintf(" (there are %s and %d more)", quoted(known[:listed]), len(known)-listed)
	} else if len(known) > 0 {
		problem += fmt.Sprintf(" (there is only %s)", quoted(known))
	}
	return fmt.Errorf("%s; if it may be absent, test it with if, with or default", problem)
}

// whyMissing also gives the names that a read could have found.
func (r *renderer) whyMissing(m *missing) (problem string, known []string) {
	name, isName := m.key.(string)
	object, isObject := objectOf(m.owner)
	switch {
	case !isName:
		return fmt.Sprintf("%s: %s has no item at %s", m.node, describeValue(m.owner), describeValue(m.key)), nil
	case r.isVariables(m.owner):
		return fmt.Sprintf("no task or variable is called %.80q", name), append(r.source.tasks.all(), scopeNames()...)
	case r.isTasks(m.owner):
		return fmt.Sprintf("no task is called %.80q", name), r.source.tasks.all()
	case isObject:
		return fmt.Sprintf("%s: the field %.80q is missing", m.node, name), sortedKeys(object)
	}
	return fmt.Sprintf("%s: %s has no field %.80q", m.node, describeValue(m.owner), name), nil
}

// choiceFunction gives a function that only tests its arguments or passes one on, or nil.
func (r *renderer) choiceFunction(name string) any {
	switch name {
	case "not", "empty":
		return func(value any) bool { return !isTrue(value) }
	case "all":
		return func(values ...any) bool { return !slices.ContainsFunc(values, func(v any) bool { return !isTrue(v) }) }
	case "any":
		return func(values ...any) bool { return slices.ContainsFunc(values, isTrue) }
	case "coalesce":
		return coalesce
	case "default":
		return func(fallback any, given ...any) any {
			if len(given) > 0 && isTrue(given[0]) {
				return given[0]
			}
			return fallback
		}
	case "ternary":
		return func(yes, no, condition any) any {
			if isTrue(condition) {
				return yes
			}
			return no
		}
	}
	return nil
}

// coalesce gives null if no value is true, unless all are missing.
func coalesce(values ...any) any {
	if i := slices.IndexFunc(values, isTrue); i >= 0 {
		return values[i]
	}
	for _, value := range values {
		if _, isMissing := value.(*missing); !isMissing {
			return nil
		}
	}
	if len(values) == 0 {
		return nil
	}
	return values[0]
}
