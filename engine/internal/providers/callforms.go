package providers

import (
	"encoding/json"
	"strings"

	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/internal/toolargs"
	"github.com/catena/catena/engine/llm"
)

const (
	fence        = "```"
	openCall     = "<tool_call>"
	closeCall    = "</tool_call>"
	openFunction = "<function="
	mistralCalls = "[TOOL_CALLS]"
	harmonyStart = "<|start|>assistant"
	deepSeekSep  = "<｜tool▁sep｜>"
)

// callOpeners and callClosers are what the families' chat templates put around calls.
var (
	callOpeners = []string{
		openCall, mistralCalls, "<|python_tag|>", "<minimax:tool_call>", "<seed:tool_call>", "<function_calls>", "<|tool_call|>", "<|tool_call_start|>",
		"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<｜DSML｜function_calls>", "<｜DSML｜tool_calls>", // DeepSeek
		"<|tool_calls_section_begin|>", "<|tool_call_begin|>", // Kimi
		"<|tool_call>", "<start_function_call>", // Gemma
	}
	callClosers = []string{
		closeCall, "</s>", "<|eom_id|>", "<|eot_id|>", "<|im_end|>", "</minimax:tool_call>", "</seed:tool_call>", "</function_calls>", "<|tool_call_end|>",
		"<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "</｜DSML｜function_calls>", "</｜DSML｜tool_calls>", "<｜end▁of▁sentence｜>",
		"<|tool_calls_section_end|>",
		"<tool_call|>", "<|tool_response>", "<end_function_call>",
		"<|call|>", // Harmony
	}
	// callHeads start a call that needs nothing around it.
	callHeads = []string{
		openFunction, `<invoke name="`, `<｜DSML｜invoke name="`,
		"<|channel|>commentary to=", "<|channel|>analysis to=", harmonyStart + "<|channel|>commentary to=", harmonyStart + " to=",
	}
)

// cutAny removes blanks, and the first of the marks that text then starts with.
func cutAny(text string, marks ...string) (rest string, found bool) {
	text = trimBlanks(text)
	for _, mark := range marks {
		if rest, found = strings.CutPrefix(text, mark); found {
			return rest, true
		}
	}
	return text, false
}

// cutAll removes blanks and marks for as long as text starts with them.
func cutAll(text string, marks ...string) string {
	for found := true; found; {
		text, found = cutAny(text, marks...)
	}
	return text
}

// cutName takes a tool's name from the start of text.
func cutName(text string) (name, rest string) {
	end := strings.IndexAny(text, " \t\r\n<>[]{}()\"")
	if end < 0 {
		end = len(text)
	}
	return text[:end], text[end:]
}

// namedCall reads a call that has its tool's name before its arguments, as all but plain JSON do.
// It gives the name even if the arguments cannot be read.
func namedCall(text string) (call llm.Function, rest string, ok bool) {
	text, _ = cutAny(text, callHeads...)
	text, _ = cutAny(text, "function"+deepSeekSep, "call:")
	call.Name, text = cutName(trimBlanks(text))
	call.Name = bareName(call.Name)
	switch next := trimBlanks(text); {
	case strings.HasPrefix(text, ">"):
		call.Arguments, rest, ok = functionBody(text[1:])
	case strings.HasPrefix(text, `">`):
		call.Arguments, rest = invokeTags.read(text[2:])
		if call.Arguments == "{}" {
			call.Arguments, rest = dsmlTags.read(rest)
		}
		rest, ok = cutAny(rest, "</invoke>", "</｜DSML｜invoke>")
	case strings.HasPrefix(text, "("):
		call.Arguments, rest, ok = toolargs.Keywords(text[1:])
	case strings.HasPrefix(next, glmTags.open), strings.HasPrefix(next, closeCall):
		call.Arguments, rest = glmTags.read(text)
		rest, ok = cutAny(rest, closeCall)
	default:
		call.Arguments, rest, ok = objectAfterTokens(text)
	}
	return call, rest, ok
}

// objectAfterTokens reads the arguments of Mistral, DeepSeek, Kimi, Gemma and Harmony.
func objectAfterTokens(text string) (arguments, rest string, ok bool) {
	if id, hasID := cutAny(text, "[CALL_ID]"); hasID {
		_, text = cutName(id)
	}
	text = cutAll(text, "[ARGS]", deepSeekSep, "<|tool_call_argument_begin|>", "<|channel|>commentary", "<|constrain|>", "json", "<|message|>")
	text, fenced := cutAny(text, fence+"json")
	arguments, rest, ok = toolargs.Literal(text)
	if fenced {
		rest, _ = cutAny(rest, fence)
	}
	return arguments, rest, ok && arguments[0] == '{'
}

// functionBody reads what follows <function=NAME>: Llama's JSON, or Qwen's tags.
func functionBody(text string) (arguments, rest string, ok bool) {
	if arguments, rest, ok = objectAfterTokens(text); !ok {
		arguments, rest = qwenTags.read(text)
	}
	rest, ok = cutAny(rest, "</function>")
	return arguments, rest, ok
}

// argumentTags is a way to write each argument as: open KEY endKey [anything startValue] VALUE end.
type argumentTags struct {
	open, endKey, startValue, end string
	// ownLines says that the template puts a line break on each side of a value.
	ownLines bool
}

var (
	qwenTags   = argumentTags{open: "<parameter=", endKey: ">", end: "</parameter>", ownLines: true}
	glmTags    = argumentTags{open: "<arg_key>", endKey: "</arg_key>", startValue: "<arg_value>", end: "</arg_value>"}
	invokeTags = argumentTags{open: `<parameter name="`, endKey: `"`, startValue: ">", end: "</parameter>"}
	dsmlTags   = argumentTags{open: `<｜DSML｜parameter name="`, endKey: `"`, startValue: ">", end: "</｜DSML｜parameter>"}
)

// read takes whole arguments for as long as there are any. Their values stay text, for the tool's schema to convert.
func (tags argumentTags) read(text string) (object, rest string) {
	var members []string
	for {
		argument, opened := cutAny(text, tags.open)
		key, argument, _ := strings.Cut(argument, tags.endKey)
		between, argument, _ := strings.Cut(argument, tags.startValue)
		value, after, closed := strings.Cut(argument, tags.end)
		// Where a tag was left out, one argument would swallow the next.
		if !opened || !closed || strings.Contains(key+between, "<") || strings.Contains(value, tags.open) {
			return "{" + strings.Join(members, ",") + "}", text
		}
		if tags.ownLines {
			value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		}
		member, _ := plainjson.Marshal(map[string]string{key: value}) // strings always encode
		members, text = append(members, string(member[1:len(member)-1])), after
	}
}

// pythonCalls reads what follows the "[" of a list of Python calls.
func pythonCalls(text string) (found []llm.Function, rest string) {
	for {
		call, after, ok := namedCall(text)
		if !ok {
			return nil, text
		}
		found = append(found, call)
		text, _ = cutAny(after, ",")
		if rest, ended := cutAny(text, "]"); ended {
			return found, rest
		}
	}
}

// jsonCalls reads an object with a name and arguments, or a list of them.
func jsonCalls(text string) (found []llm.Function, rest string) {
	type written struct {
		Name                  string
		Arguments, Parameters json.RawMessage
		Description           string
	}
	value, rest, ok := toolargs.Literal(text)
	if !ok {
		return nil, text
	}
	if value[0] != '[' {
		value = "[" + value + "]"
	}
	var list []written
	if json.Unmarshal([]byte(value), &list) != nil {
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
	return found, rest
}

// bareName removes what Harmony and Kimi put around a tool's name, as in "functions.NAME:0" and "NAME<|channel|>commentary".
func bareName(name string) string {
	name, _, _ = strings.Cut(name, "<|")
	name = strings.TrimPrefix(strings.TrimSpace(name), "functions.")
	if numbered, ok := strings.CutSuffix(strings.TrimRight(name, "0123456789"), ":"); ok {
		return numbered
	}
	return name
}
