package providers

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/internal/toolargs"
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

// proseFollows reports whether text that was cut short had gone on to prose, from its calls or from a tag that it speaks of.
func proseFollows(text string, offered []llm.Tool) bool {
	calls, rest := leadingCalls(text, offered)
	if len(calls) == 0 {
		rest = cutAll(rest, callOpeners...)
		word, after := cutName(rest)
		return word != "" && strings.HasPrefix(after, " ") && !isOffered(word, offered)
	}
	return rest != "" && !strings.ContainsAny(rest[:1], "<{[`")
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

// brokenCall recognises a tagged call whose arguments cannot be read. It is passed on with
// all its text as the arguments, which cannot run, so that the model gets an error to act on.
func brokenCall(text string, offered []llm.Tool) (llm.Function, bool) {
	body, tagged := strings.CutPrefix(text, openCall)
	body, after, closed := strings.Cut(body, closeCall)
	if !tagged || trimBlanks(after) != "" || json.Valid([]byte(toolargs.Tidy(body))) {
		return llm.Function{}, false
	}
	broken := llm.Function{Arguments: strings.TrimSpace(body)}
	if quoted := strings.SplitN(body, `"`, 5); len(quoted) == 5 && trimBlanks(quoted[0]) != "" && quoted[1] == "name" { // {"name": "NAME" ...
		broken.Name = quoted[3]
	}
	if named, _, _ := namedCall(body); closed && named.Name != "" {
		broken.Name = named.Name
	}
	return broken, isOffered(broken.Name, offered)
}

// callsInThought gives the calls that a model made without closing its thought. Thought is where a model
// tries things out, so they must be in its template's own tags, end the thought, and not be led up to with doubt.
func callsInThought(thought string, offered []llm.Tool) (calls []llm.ToolCall, written string) {
	var before strings.Builder
	spotter := callSpotter{tools: offered, shown: &before, show: func(text string) { before.WriteString(text) }}
	spotter.write(thought)
	held := spotter.held.String()
	_, tagged := cutAny(held, slices.Concat(callOpeners, callHeads)...)
	lead := " " + strings.ToLower(lastLine(strings.TrimSpace(before.String())))
	if !tagged || strings.HasSuffix(lead, "?") ||
		wire.ContainsAny(lead, "could", "would", "might", " may", "perhaps", "suppose", " if ", " not ", "n't", "n’t", "never", "example", "option") {
		return nil, ""
	}
	return parseTextCalls(held, offered), held
}

func isOffered(name string, offered []llm.Tool) bool {
	return slices.ContainsFunc(offered, func(t llm.Tool) bool { return name == t.Name || name == wire.ToolName(t.Name) })
}

// nextCalls reads one block: a call or a list of them, in tags, a fence or bare.
func nextCalls(text string) (found []llm.Function, rest string) {
	text, fenced := cutAny(text, fence+"json", fence+"tool_code", fence)
	text = cutAll(text, callOpeners...)
	if found, rest = jsonCalls(text); found == nil {
		if list, isList := strings.CutPrefix(text, "["); isList {
			found, rest = pythonCalls(list)
		} else if call, after, ok := namedCall(text); ok {
			found, rest = []llm.Function{call}, after
		}
	}
	if fenced {
		rest, _ = cutAny(rest, fence)
	}
	rest, _ = cutAny(rest, ";") // Llama's, between calls
	return found, cutAll(rest, callClosers...)
}
