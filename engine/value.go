package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/tools"
)

// commandOutput is a command's result. Its methods give templates written for
// Contenox the Go spellings of the keys.
type commandOutput map[string]any

func (c commandOutput) Stdout() any          { return c["stdout"] }
func (c commandOutput) Stderr() any          { return c["stderr"] }
func (c commandOutput) ExitCode() any        { return c["exit_code"] }
func (c commandOutput) Success() any         { return c["success"] }
func (c commandOutput) Command() any         { return c["command"] }
func (c commandOutput) DurationSeconds() any { return c["duration_seconds"] }
func (c commandOutput) Error() any           { return chains.Text(c["error"]) }

func (c commandOutput) failed() bool { return c["success"] != true && c["running"] != true }

// ending says how a command that has failed ended.
func (c commandOutput) ending() string {
	if problem := chains.Text(c["error"]); problem != "" {
		return problem
	}
	if signal := chains.Text(c["signal"]); signal != "" {
		return "signal: " + signal
	}
	return "exit status " + chains.Text(c["exit_code"])
}

// failure tells of a command that has failed, with the end of what it wrote.
func (c commandOutput) failure() error {
	const enough = 2 << 10
	text := fmt.Sprintf(`the command %.200q failed (%s); to go on after that, read its exit_code or give the task "allow_failure": true`,
		chains.Text(c["command"]), c.ending())
	for _, stream := range []string{"stdout", "stderr"} {
		if written := strings.TrimSpace(chains.Text(c[stream])); written != "" {
			text += "\n" + tools.Truncate(written, enough)
		}
	}
	return errors.New(text)
}

// valueOf reads a tool's result as a chain value.
func (s *step) valueOf(call tools.Call, result tools.Result) (any, error) {
	if result.Format == tools.Text {
		return result.Text, nil
	}
	value, err := s.scope.DecodeJSON([]byte(result.Text))
	if err != nil {
		return nil, fmt.Errorf("the result of %s: %w", call.Name(), err)
	}
	fields, isObject := value.(map[string]any)
	if result.Format != tools.CommandJSON || !isObject {
		return value, nil
	}
	if call.Toolset == "acp_terminal" {
		fields["output"] = chains.Text(fields["stdout"]) + chains.Text(fields["stderr"])
	}
	return commandOutput(fields), nil
}

// Plain returns a chain's value as plain JSON data, with each history in it as the text of its last message.
func Plain(value any) any {
	if object, ok := asObject(value); ok {
		plain := make(map[string]any, len(object))
		for key, item := range object {
			plain[key] = Plain(item)
		}
		return plain
	}
	switch v := value.(type) {
	case *History:
		return v.String()
	case []any:
		plain := make([]any, len(v))
		for i, item := range v {
			plain[i] = Plain(item)
		}
		return plain
	}
	return value
}

// listText is the text of a plain list that has items. It measures them first,
// since encoding a batch's output whole would take three times its size.
func listText(items []any) string {
	size := len("[")
	for _, item := range items {
		data, err := plainjson.Marshal(Plain(item))
		if err != nil {
			return chains.Text(Plain(items))
		}
		size += len(data) + len(",")
	}
	var text strings.Builder
	text.Grow(size)
	before := "["
	for _, item := range items {
		data, _ := plainjson.Marshal(Plain(item)) // as it did above
		text.WriteString(before)
		text.Write(data)
		before = ","
	}
	text.WriteString("]")
	return text.String()
}

func asObject(value any) (map[string]any, bool) {
	if command, ok := value.(commandOutput); ok {
		return command, true
	}
	object, ok := value.(map[string]any)
	return object, ok
}

// inputText is the text of an input, for the handlers that take nothing else.
func inputText(input any) (string, error) {
	const fix = `give the task a prompt_template, such as "{{toJson .previous_output}}"`
	switch v := input.(type) {
	case string, int, float64, json.Number, commandOutput:
		return chains.Text(v), nil
	case *History:
		if len(v.Messages) == 0 {
			return "", errors.New("the input is an empty history")
		}
		return v.String(), nil
	case nil:
		return "", errors.New("there is no input: " + fix)
	}
	return "", errors.New("the input is JSON, and this handler takes text: " + fix)
}

// head keeps the first maxBytes of text, and says so if there was more.
func head(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	for maxBytes > 0 && !utf8.RuneStart(text[maxBytes]) {
		maxBytes--
	}
	return fmt.Sprintf("%s\n[truncated: %d of %d bytes omitted]", text[:maxBytes], len(text)-maxBytes, len(text))
}
