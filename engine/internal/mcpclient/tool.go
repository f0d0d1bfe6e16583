package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
)

const (
	maxNameBytes   = 128
	maxSchemaBytes = 64 << 10
)

// A tool is one of a server's. It is never read-only, whatever the server hints.
type tool struct {
	server   *Server
	spec     tools.Spec
	injected arguments
	send     func(context.Context, *mcp.ClientSession, mcp.Meta, arguments) (*mcp.CallToolResult, error)
}

// arguments are a call's, by name.
type arguments map[string]json.RawMessage

// text gives an argument that the schema has made sure is a string, or "" if it is absent.
func (a arguments) text(name string) (text string) {
	_ = json.Unmarshal(a[name], &text)
	return text
}

// A listedTool is what Catena uses of a tool's entry in a list.
type listedTool struct {
	name, description string
	badDescription    bool
	schema            any
}

func unwrapTool(wrapped *mcp.Tool) (listedTool, error) {
	written, err := unwrap(wrapped.InputSchema)
	if err != nil {
		return listedTool{}, err
	}
	entry, _ := written.(map[string]any)
	name, _ := entry["name"].(string)
	if name == "" {
		return listedTool{}, errors.New("it has no name")
	}
	description, isText := entry["description"].(string)
	return listedTool{name: name, description: description, badDescription: !isText && entry["description"] != nil, schema: entry["inputSchema"]}, nil
}

func newTool(s *Server, given listedTool) (*tool, error) {
	schema, isObject := given.schema.(map[string]any)
	switch {
	case len(given.name) > maxNameBytes || strings.ContainsFunc(given.name, unicode.IsControl):
		return nil, errors.New("its name is too long or holds a control character")
	case given.schema == nil:
		schema = map[string]any{}
	case !isObject || schema["type"] != nil && schema["type"] != "object":
		return nil, errors.New("its input schema is not that of an object")
	}
	schema = maps.Clone(schema)
	schema["type"] = "object"
	t := &tool{server: s, injected: hideInjected(schema, s.settings.Inject)}
	t.send = func(ctx context.Context, session *mcp.ClientSession, meta mcp.Meta, args arguments) (*mcp.CallToolResult, error) {
		return session.CallTool(ctx, &mcp.CallToolParams{Meta: meta, Name: given.name, Arguments: args})
	}
	parameters, err := json.Marshal(redact.Value(s.secrets, schema))
	if err == nil && len(parameters) > maxSchemaBytes {
		err = fmt.Errorf("its input schema is larger than %d KiB", maxSchemaBytes>>10)
	}
	t.spec = tools.Spec{Toolset: s.Toolset, Name: given.name, Description: s.clean(given.description, maxDescriptionBytes), Parameters: parameters}
	return t, err
}

// hideInjected takes the injected arguments out of a schema, and returns those
// that the tool accepts, each in the type that it declares.
func hideInjected(schema map[string]any, inject map[string]string) map[string]json.RawMessage {
	properties, _ := schema["properties"].(map[string]any)
	visible, injected := map[string]any{}, map[string]json.RawMessage{}
	maps.Copy(visible, properties)
	for name, text := range inject {
		if _, declared := properties[name]; !declared && schema["additionalProperties"] == false {
			continue
		}
		delete(visible, name)
		property, _ := properties[name].(map[string]any)
		if kind, _ := property["type"].(string); kind != "" && kind != "string" && json.Valid([]byte(text)) {
			injected[name] = json.RawMessage(text)
		} else {
			injected[name], _ = json.Marshal(text) // any string can be encoded
		}
	}
	schema["properties"] = visible
	if required, ok := schema["required"].([]any); ok {
		schema["required"] = slices.DeleteFunc(slices.Clone(required), func(item any) bool {
			name, _ := item.(string)
			return injected[name] != nil
		})
	}
	return injected
}

func (t *tool) Spec() tools.Spec { return t.spec }

// Describe puts the arguments in the title, since some editors show no more of a call than that.
func (t *tool) Describe(_ *tools.Env, call tools.Call) (tools.Action, error) {
	action := tools.Action{Title: t.spec.Toolset + "." + t.spec.Name, Kind: tools.Other}
	args, err := t.ownArgs(call)
	if len(args) > 0 {
		shown, _ := encode(args) // they were just decoded
		action.Title += ": " + shown
	}
	return action, err
}

// ownArgs returns the caller's arguments without those that a server could take for injected ones.
func (t *tool) ownArgs(call tools.Call) (arguments, error) {
	args := arguments{}
	err := json.Unmarshal(call.Args, &args)
	for injected := range t.injected {
		maps.DeleteFunc(args, func(name string, _ json.RawMessage) bool { return strings.EqualFold(name, injected) })
	}
	return args, err
}

// Run adds the injected arguments last, so that neither the journal nor a card ever has them.
func (t *tool) Run(ctx context.Context, env *tools.Env, call tools.Call) (tools.Result, error) {
	args, err := t.ownArgs(call)
	if err != nil {
		return tools.Result{}, err
	}
	maps.Copy(args, t.injected)
	started := time.Now()
	c := &caller{show: env.Output, ask: env.Ask}
	answer, err := request(ctx, t.server, c, func(ctx context.Context, session *mcp.ClientSession, meta mcp.Meta) (_ *mcp.CallToolResult, err error) {
		defer survive(&err)
		return t.send(ctx, session, meta, args)
	})
	if err != nil || answer.IsError {
		// The server may be failing only because it is being stopped along with Catena.
		if killed := shell.ConfirmEnd(ctx, env, started, tools.Exit{Code: 1}); killed != nil {
			return tools.Result{}, killed
		}
	}
	if err != nil {
		return tools.Result{}, err
	}
	if note := c.note(); note != "" && (call.ID != "" || answer.IsError) {
		answer.Content = append(answer.Content, &mcp.TextContent{Text: note})
	}
	return t.server.resultOf(answer, call)
}
