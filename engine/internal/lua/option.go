package lua

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/catena/catena/engine/internal/markdown"
)

// An Option is a choice that Lua code adds to a session.
type Option struct {
	ID, Name, Description, Initial string
	Values                         []Value
	// Persistent has a choice stored with the session.
	Persistent bool

	program  *Program
	validate *glua.LFunction
}

// A Value is one of an [Option]'s.
type Value struct{ Value, Name, Description string }

// Offers reports whether value is among the option's.
func (o *Option) Offers(value string) bool {
	return slices.ContainsFunc(o.Values, func(v Value) bool { return v.Value == value })
}

func (p *Program) registerOption(L *glua.LState) int {
	requireLoading(L, "register_session_option", len(p.Options))
	spec := fieldsOf(L, "register_session_option", L.Get(1), "id name description category values initial_value persistent validate")
	o := &Option{
		ID: spec.requiredText("id"), Description: spec.text("description"), Persistent: spec.flag("persistent", true),
		program: p, validate: spec.function("validate"),
	}
	o.Name = cmp.Or(spec.text("name"), o.ID)
	for _, item := range spec.list("values") {
		given := fieldsOf(L, "an option's value", item, "value name description")
		value := given.requiredText("value")
		if o.Offers(value) {
			spec.fail("values", fmt.Sprintf("has %q twice", value))
		}
		o.Values = append(o.Values, Value{value, cmp.Or(given.text("name"), o.Name+": "+value), given.text("description")})
	}
	if len(o.Values) == 0 {
		spec.fail("values", `is missing: write { { value = "on" }, { value = "off" } }`)
	}
	switch o.Initial = cmp.Or(spec.text("initial_value"), o.Values[0].Value); {
	case !strings.Contains(o.ID, ".") || !markdown.IsCommandName(o.ID):
		spec.fail("id", "must be words with a dot between them, such as review.depth; those without are Catena's own")
	case slices.ContainsFunc(p.Options, func(other *Option) bool { return other.ID == o.ID }):
		L.RaiseError("the option %s is registered twice", o.ID)
	case !o.Offers(o.Initial):
		spec.fail("initial_value", "is not among its values")
	}
	p.Options = append(p.Options, o)
	return give(L, o.handle(L))
}

func (o *Option) handle(L *glua.LState) *glua.LTable {
	return namespace(L, "an option's ", functions{
		"get": func(L *glua.LState) int {
			return give(L, glua.LString(handlerOf(L, "an option's get").host.Option(o)))
		},
		"set": func(L *glua.LState) int { return setOption(L, o.ID, L.CheckString(afterTables(L))) },
	})
}

func setOption(L *glua.LState, id, value string) int {
	g := handlerOf(L, "setting an option")
	g.used.calls++
	if err := g.ask(L, func() error { return g.host.SetOption(id, value) }); err != nil {
		return giveError(L, err)
	}
	return give(L, glua.LTrue)
}

// Validate asks the option's own check, if it has one, about a value.
func (o *Option) Validate(ctx context.Context, value string) (refusal error) {
	if o.validate == nil {
		return nil
	}
	err := newGuard(ctx, o.program, loadTime).enter(func(L *glua.LState) {
		give(L, o.validate, glua.LString(value))
		if L.Call(1, 2); !L.ToBool(1) {
			refusal = errors.New("its validate refuses that")
			if reason := L.Get(2); reason != glua.LNil {
				refusal = errorOf(reason)
			}
		}
	})
	if err = cmp.Or(err, refusal); err != nil {
		return fmt.Errorf("%s cannot be %q: %w", o.ID, value, err)
	}
	return nil
}
