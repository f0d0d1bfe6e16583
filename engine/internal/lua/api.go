package lua

import (
	"context"
	"errors"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
)

// A Host is all that a handler can reach. An error that is an [engine.Halt] ends the handler, which gets any other as a value.
type Host interface {
	// Say shows a text to the person.
	Say(text string) error
	// Call takes a tool call through the gate.
	Call(call tools.Call) (engine.CallResult, error)
	// Prompt, Command and Chain wait for the end of what they start, and give its answer.
	Prompt(ctx context.Context, text string) (string, error)
	Command(ctx context.Context, line string) (string, error)
	Chain(ctx context.Context, name, input string, vars map[string]string) (string, error)
	// Option gives the value in force. Options gives that of every option of the session, by id.
	Option(o *Option) string
	Options() map[string]string
	SetOption(id, value string) error
}

// api gives the table behind one of the global names, so that an error uses the name that the code did.
func (p *Program) api(L *glua.LState, global string) *glua.LTable {
	root := namespace(L, global+".", functions{"notify": notify, "split": split})
	for name, members := range map[string]functions{
		"api":     {"register_command": p.registerCommand, "register_session_option": p.registerOption, "run_command": runCommand, "run_chain": runChain},
		"ui":      {"flash": printLine},
		"log":     {"debug": printLine, "info": printLine, "warn": printLine, "error": printLine},
		"session": {"prompt": sendPrompt},
		"fs":      {"read": readFile, "write": writeFile},
		"fn":      {"jobstart": startJob, "jobwait": waitForJob},
		"json":    {"encode": encodeJSON, "decode": decodeJSON},
	} {
		root.RawSetString(name, namespace(L, global+"."+name+".", members))
	}
	return root
}

// contextOf gives a handler's second argument.
func contextOf(L *glua.LState) *glua.LTable {
	agent := namespace(L, "agent:", functions{
		"send":   sendPrompt,
		"config": describeAgent,
		"set_option": func(L *glua.LState) int {
			first := afterTables(L)
			return setOption(L, L.CheckString(first), L.CheckString(first+1))
		},
	})
	return namespace(L, "ctx:", functions{"agent": func(L *glua.LState) int { return give(L, agent) }})
}

// afterTables gives the position of the first argument after self and ctx, which say nothing that is not known.
func afterTables(L *glua.LState) int {
	first := 1
	for first < 3 && first < L.GetTop() && L.Get(first).Type() == glua.LTTable {
		first++
	}
	return first
}

func handlerOf(L *glua.LState, what string) *guard {
	g := guardOf(L)
	if g.tick(L); g.host == nil {
		L.RaiseError("%s works only in a command's handler", what)
	}
	return g
}

// ask waits for the host. It returns only with an error that the handler may deal with.
func (g *guard) ask(L *glua.LState, work func() error) (err error) {
	if g.used.excess() == nil {
		g.wait(func() { err = work() })
	}
	g.haltOn(L, err)
	return err
}

func (g *guard) haltOn(L *glua.LState, err error) {
	switch _, isHalt := errors.AsType[*engine.Halt](err); {
	case isHalt:
		g.halt(L, err)
	case g.Context.Err() != nil:
		g.halt(L, g.Context.Err())
	case g.used.excess() != nil:
		g.halt(L, g.used.excess())
	}
}

func giveError(L *glua.LState, err error) int { return give(L, glua.LNil, glua.LString(err.Error())) }

func printLine(L *glua.LState) int {
	line := builder{L: L}
	for i := 1; i <= L.GetTop(); i++ {
		if i > 1 {
			line.add("\t")
		}
		line.add(L.ToStringMeta(L.Get(i)).String())
	}
	return say(L, string(line.value()))
}

func notify(L *glua.LState) int {
	text := L.CheckString(1)
	if title := L.OptTable(3, L.NewTable()).RawGetString("title"); title != glua.LNil {
		text = title.String() + ": " + text
	}
	return say(L, text)
}

func say(L *glua.LState, text string) int {
	const leastCost = 100 // each is a record of the journal
	g := guardOf(L)
	g.tick(L)
	g.used.said += max(len(text), leastCost)
	g.haltOn(L, nil)
	switch text = strings.ToValidUTF8(text, "\uFFFD"); {
	case strings.TrimSpace(text) == "":
	case g.loading:
		g.program.Said = append(g.program.Said, text)
	default:
		host := handlerOf(L, "saying something").host
		_ = g.ask(L, func() error { return host.Say(text) }) // only the journal can fail, which halts
	}
	return 0
}

// turn gives the answer of a prompt, a command or a chain.
func turn(L *glua.LState, what string, start func(context.Context, Host) (string, error)) int {
	g := handlerOf(L, what)
	g.used.turns++
	var answer string
	err := g.ask(L, func() (err error) {
		answer, err = start(g.Context, g.host)
		return err
	})
	if err != nil {
		return giveError(L, err)
	}
	return give(L, received(L, answer))
}

// received counts a text that the host has made for the handler.
func received(L *glua.LState, text string) glua.LString {
	guardOf(L).memory.allocated += int64(len(text))
	checkLength(L, float64(len(text)))
	return glua.LString(text)
}

func sendPrompt(L *glua.LState) int {
	first := afterTables(L)
	text := checkText(L, first)
	if strings.TrimSpace(text) == "" {
		L.ArgError(first, "the prompt is empty")
	}
	fieldsOf(L, "a prompt's options", L.OptTable(first+1, L.NewTable()), "when") // nothing else runs meanwhile, so each comes to the same
	return turn(L, "sending a prompt", func(ctx context.Context, host Host) (string, error) { return host.Prompt(ctx, text) })
}

func runCommand(L *glua.LState) int {
	line := "/" + strings.TrimLeft(strings.TrimSpace(checkText(L, afterTables(L))), "/")
	return turn(L, "run_command", func(ctx context.Context, host Host) (string, error) { return host.Command(ctx, line) })
}

func runChain(L *glua.LState) int {
	name, input, vars := L.CheckString(1), "", map[string]string{}
	if L.Get(2) != glua.LNil {
		input = checkText(L, 2)
	}
	L.OptTable(3, L.NewTable()).ForEach(func(key, value glua.LValue) {
		text := builder{L: L}
		if value.Type() == glua.LTString {
			text.add(value.String())
		} else if err := writeJSON(&text, value, maxDepth); err != nil {
			L.ArgError(3, err.Error())
		}
		vars[key.String()] = string(text.value())
	})
	return turn(L, "run_chain", func(ctx context.Context, host Host) (string, error) { return host.Chain(ctx, name, input, vars) })
}

func describeAgent(L *glua.LState) int {
	options := L.NewTable()
	for id, value := range handlerOf(L, "agent:config").host.Options() {
		options.RawSetString(id, glua.LString(value))
	}
	described := namespace(L, "agent:config().", nil)
	described.RawSetString("options", options)
	described.RawSetString("mode", options.RawGetString("mode"))
	return give(L, described)
}
