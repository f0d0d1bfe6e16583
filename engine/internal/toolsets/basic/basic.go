// Package basic provides echo and print, which give back what they are given.
package basic

import (
	"context"
	"encoding/json"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// Tools returns echo.echo and print.print.
func Tools() []tools.Tool {
	return []tools.Tool{
		repeater{name: schemas.EchoToolset, argument: "input"},
		repeater{name: schemas.PrintToolset, argument: "message"},
	}
}

type repeater struct{ name, argument string }

func (r repeater) Spec() tools.Spec {
	return tools.Spec{
		Toolset: r.name, Name: r.name, ReadOnly: true,
		Description: "Return the " + r.argument + " unchanged.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"` + r.argument +
			`":{"type":["string","object","array"]}},"required":["` + r.argument + `"]}`),
	}
}

func (r repeater) Describe(_ *tools.Env, call tools.Call) (tools.Action, error) {
	_, err := r.text(call)
	return tools.Action{Title: r.name, Kind: tools.Other}, err
}

func (r repeater) Run(_ context.Context, _ *tools.Env, call tools.Call) (tools.Result, error) {
	text, err := r.text(call)
	return tools.Result{Text: tools.Truncate(text, toolkit.Room(call, toolkit.MaxResultBytes))}, err
}

func (r repeater) text(call tools.Call) (string, error) {
	args := toolkit.ReadArgs(call)
	raw := args.Raw(r.argument)
	text, ok := toolkit.Scalar(raw)
	if !ok {
		text = string(raw)
	}
	return text, args.Err()
}
