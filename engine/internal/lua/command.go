package lua

import (
	"cmp"
	"context"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/catena/catena/engine/internal/markdown"
)

// maxRegistered bounds a folder's commands, its options, and the lists in each.
const maxRegistered = 500

// A Command is a slash command with a handler in Lua.
type Command struct {
	Name, Description, Hint string
	// TerminalOnly keeps it from editors.
	TerminalOnly bool

	program   *Program
	arguments arguments
	handler   *glua.LFunction
}

func (p *Program) registerCommand(L *glua.LState) int {
	requireLoading(L, "register_command", len(p.Commands))
	spec := fieldsOf(L, "register_command", L.Get(1), "name description argument_hint tui_only arguments handler")
	c := &Command{
		Name: strings.TrimPrefix(spec.requiredText("name"), "/"), TerminalOnly: spec.flag("tui_only", false),
		program: p, arguments: argumentsOf(spec), handler: spec.function("handler"),
	}
	c.Description = cmp.Or(spec.text("description"), "A Lua command")
	c.Hint = cmp.Or(spec.text("argument_hint"), c.arguments.hint())
	switch {
	case !markdown.IsCommandName(c.Name):
		spec.fail("name", "may hold only letters, digits and - _ . :")
	case slices.ContainsFunc(p.Commands, func(other *Command) bool { return other.Name == c.Name }):
		L.RaiseError("/%s is registered twice", c.Name)
	case c.handler == nil:
		spec.fail("handler", "is missing")
	}
	p.Commands = append(p.Commands, c)
	return give(L, glua.LTrue)
}

func requireLoading(L *glua.LState, function string, registered int) {
	if !guardOf(L).loading {
		L.RaiseError("%s works only while init.lua loads, not in a handler", function)
	}
	if registered == maxRegistered {
		L.RaiseError("%s has reached its limit of %d", function, maxRegistered)
	}
}

// A Call is a command with arguments that fit it.
type Call struct {
	command *Command
	args    string
	words   []string
}

// Read checks what was typed after the command's name.
func (c *Command) Read(args string) (Call, error) {
	words, err := c.arguments.read(args)
	return Call{c, args, words}, err
}

type usageKey struct{}

// Run runs the handler. If the host halts it, the error is the host's.
func (c Call) Run(ctx context.Context, host Host) error {
	used, nested := ctx.Value(usageKey{}).(*usage)
	if !nested {
		used = &usage{}
	}
	g := newGuard(context.WithValue(ctx, usageKey{}, used), c.command.program, handlerTime)
	g.host, g.used = host, used
	return g.enter(func(L *glua.LState) {
		opts := L.NewTable()
		opts.RawSetString("args", glua.LString(c.args))
		if !c.command.arguments.raw {
			opts.RawSetString("fargs", listOf(L, c.words))
			opts.RawSetString("values", c.command.arguments.values(L, c.words))
		}
		callForOne(L, c.command.handler, opts, contextOf(L))
	})
}
