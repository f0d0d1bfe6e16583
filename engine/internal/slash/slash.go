// Package slash reads what is typed as a slash command.
package slash

import (
	"slices"
	"strings"
	"unicode"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/markdown"
)

// A Line is a prompt that starts with a command's name.
type Line struct {
	Name, Args string
	Attached   engine.Prompt // the prompt's other parts
	// Alone makes it a run of its own, and no turn of a conversation.
	Alone bool
}

// String gives the command as it was typed.
func (c Line) String() string { return strings.TrimSpace("/" + c.Name + " " + c.Args) }

// Prompt puts text in the command's place.
func (c Line) Prompt(text string) engine.Prompt {
	return slices.Concat(engine.Prompt{{Text: text}}, c.Attached)
}

// Read finds a command at the start of a prompt. If there is none it
// returns the prompt to send, in which "//" has become "/".
func Read(prompt engine.Prompt) (c Line, text engine.Prompt) {
	first := slices.IndexFunc(prompt, func(p engine.Part) bool { return strings.TrimSpace(p.Text) != "" })
	if first < 0 || slices.ContainsFunc(prompt[:first], func(p engine.Part) bool { return p.File != nil }) {
		return c, prompt
	}
	rest, slashed := strings.CutPrefix(strings.TrimSpace(prompt[first].Text), "/")
	if slashed && strings.HasPrefix(rest, "/") {
		prompt = slices.Clone(prompt)
		prompt[first].Text = rest
		return c, prompt
	}
	end := strings.IndexFunc(rest+" ", unicode.IsSpace)
	if !slashed || !markdown.IsCommandName(rest[:end]) {
		return c, prompt
	}
	c.Name, c.Args = rest[:end], strings.TrimSpace(rest[end:])
	for i, part := range prompt {
		if i != first && (part.File != nil || part.Image != nil || strings.TrimSpace(part.Text) != "") {
			c.Attached = append(c.Attached, part)
		}
	}
	return c, nil
}

// LeadingVars splits off the first words that set a variable of the chain: name=value or name="some words".
func LeadingVars(graph *chains.Graph, text string) (vars map[string]string, rest string) {
	vars = map[string]string{}
	for {
		name, after, ok := strings.Cut(text, "=")
		if _, declared := graph.Var(name); !ok || !declared {
			return vars, text
		}
		end := " "
		if after != "" && (after[0] == '"' || after[0] == '\'') {
			end, after = after[:1], after[1:]
		} else if i := strings.IndexAny(after, " \t\r\n"); i >= 0 {
			end = after[i : i+1]
		}
		vars[name], text, _ = strings.Cut(after, end)
		text = strings.TrimSpace(text)
	}
}
