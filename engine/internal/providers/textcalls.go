package providers

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// parseTextCalls reads text that is calls and nothing else. A model that makes a
// call stops for its result, so one with prose after it is a quotation.
func parseTextCalls(text string, offered []llm.Tool) []llm.ToolCall {
	calls, rest := leadingCalls(text, offered)
	if broken, ok := brokenCall(rest, offered); ok {
		return append(calls, llm.ToolCall{Function: broken})
	}
	if rest != "" {
		return nil
	}
	return calls
}

// proseFollows reports whether text that was cut short had gone on from its calls to prose.
func proseFollows(text string, offered []llm.Tool) bool {
	calls, rest := leadingCalls(text, offered)
	return len(calls) > 0 && rest != "" && !strings.ContainsAny(rest[:1], "<{[`")
}

func leadingCalls(text string, offered []llm.Tool) (calls []llm.ToolCall, rest string) {
	for rest = trimBlanks(text); ; {
		found, after := nextCalls(rest)
		if len(found) == 0 || slices.ContainsFunc(found, func(f llm.Function) bool { return !isOffered(f.Name, offered) }) {
			return calls, rest
		}
		for _, function := range found {
			calls = append(calls, llm.ToolCall{Function: function})
		}
		rest = trimBlanks(after)
	}
}

// brokenCall recognises a tagged call that is not valid JSON. It is passed on
// with all of that as its arguments, so that the model gets an error to act on.
func brokenCall(text string, offered []llm.Tool) (llm.Function, bool) {
	body, tagged := strings.CutPrefix(text, openCall)
	body, after, _ := strings.Cut(body, closeCall)
	quoted := strings.SplitN(body, `"`, 5) // {"name": "NAME" ...
	if !tagged || trimBlanks(after) != "" || len(quoted) < 5 || quoted[1] != "name" || !isOffered(quoted[3], offered) || json.Valid([]byte(body)) {
		return llm.Function{}, false
	}
	return llm.Function{Name: quoted[3], Arguments: strings.TrimSpace(body)}, true
}

func isOffered(name string, offered []llm.Tool) bool {
	return slices.ContainsFunc(offered, func(t llm.Tool) bool { return name == t.Name || name == wire.ToolName(t.Name) })
}

// nextCalls reads one block: a call or a list of them, in tags, a fence or bare.
func nextCalls(text string) (found []llm.Function, rest string) {
	closer := ""
	if inside, ok := strings.CutPrefix(text, openCall); ok {
		text, closer = inside, closeCall
	} else if inside, ok := strings.CutPrefix(text, fence); ok {
		text, closer = strings.TrimPrefix(inside, "json"), fence
	}
	if inside, ok := strings.CutPrefix(trimBlanks(text), openFunction); ok {
		found, rest = taggedCall(inside)
	} else {
		found, rest = jsonCalls(text)
	}
	return found, strings.TrimPrefix(trimBlanks(rest), closer)
}

func jsonCalls(text string) (found []llm.Function, rest string) {
	type written struct {
		Name                  string
		Arguments, Parameters json.RawMessage
		Description           string
	}
	list := make([]written, 1)
	var into any = &list[0]
	if strings.HasPrefix(trimBlanks(text), "[") {
		into = &list
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(into) != nil {
		return nil, text
	}
	for _, call := range list {
		if call.Arguments == nil {
			call.Arguments = call.Parameters
		}
		if call.Arguments == nil || call.Description != "" { // data, or the tool's definition
			return nil, text
		}
		var arguments string
		if json.Unmarshal(call.Arguments, &arguments) != nil {
			arguments = string(call.Arguments)
		}
		found = append(found, llm.Function{Name: call.Name, Arguments: arguments})
	}
	return found, text[decoder.InputOffset():]
}

// taggedCall reads what follows "<function=": a name, then JSON or
// <parameter=key> tags. Those values stay text, for the tool's schema to convert.
func taggedCall(text string) (found []llm.Function, rest string) {
	name, text, _ := strings.Cut(text, ">")
	body, rest, closed := strings.Cut(text, "</function>")
	if !closed {
		return nil, text
	}
	if body = strings.TrimSpace(body); strings.HasPrefix(body, "{") {
		return []llm.Function{{Name: name, Arguments: body}}, rest
	}
	values := map[string]string{}
	for body != "" {
		parameter, opened := strings.CutPrefix(body, "<parameter=")
		key, parameter, _ := strings.Cut(parameter, ">")
		value, after, closed := strings.Cut(parameter, "</parameter>")
		if !opened || !closed {
			return nil, text
		}
		values[key] = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		body = trimBlanks(after)
	}
	arguments, _ := plainjson.Marshal(values) // strings always encode
	return []llm.Function{{Name: name, Arguments: string(arguments)}}, rest
}
