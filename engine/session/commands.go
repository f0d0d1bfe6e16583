package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/schemas"
)

// ErrBadCommand is wrapped by the error for a slash command that is unknown or misused. It reaches no model.
var ErrBadCommand = errors.New("invalid command")

// A Command is a slash command. An alias is a command of its own.
type Command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Hint shows what may follow the name. It is empty if nothing may.
	Hint string `json:"hint,omitempty"`
	// Run carries out a command that starts no turn, and returns what to tell the person.
	Run func(ctx context.Context, s *Session, args string) (string, error) `json:"-"`

	// turn carries out one that does.
	turn func(ctx context.Context, s *Session, c typedCommand) (Result, error)
}

// A typedCommand is a prompt that starts with a command's name.
type typedCommand struct {
	name, args string
	attached   engine.Prompt // the prompt's other parts
}

func (c typedCommand) String() string { return strings.TrimSpace("/" + c.name + " " + c.args) }

// prompt puts text in the command's place.
func (c typedCommand) prompt(text string) engine.Prompt {
	return slices.Concat(engine.Prompt{{Text: text}}, c.attached)
}

// Commands lists the slash commands as they are now. Where names collide, the
// first wins: built in, the frontend's own, a Markdown file, a chain, an MCP server's prompt.
func (s *Session) Commands() []Command {
	all := slices.Concat(s.builtinCommands(), s.opts.Commands, s.markdownCommands(), s.chainCommands(), s.promptCommands())
	taken := map[string]bool{}
	return slices.DeleteFunc(all, func(c Command) bool {
		lost := taken[c.Name] || !markdown.IsCommandName(c.Name)
		taken[c.Name] = true
		return lost
	})
}

// readCommand finds a command at the start of a prompt. If there is none it
// returns the prompt to send, in which "//" has become "/".
func readCommand(prompt engine.Prompt) (c typedCommand, text engine.Prompt) {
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
	c.name, c.args = rest[:end], strings.TrimSpace(rest[end:])
	for i, part := range prompt {
		if i != first && (part.File != nil || part.Image != nil || strings.TrimSpace(part.Text) != "") {
			c.attached = append(c.attached, part)
		}
	}
	return c, nil
}

func (s *Session) runCommand(ctx context.Context, typed typedCommand) (Result, error) {
	if err := s.awaitPrompts(ctx, typed.name); err != nil {
		return notStarted(err)
	}
	commands := s.Commands()
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == typed.name })
	if i < 0 {
		names := make([]string, len(commands))
		for i, c := range commands {
			names[i] = "/" + c.Name
		}
		hint := strings.TrimSpace(schemas.Suggest("/"+typed.name, names) + " /help lists the commands, and //" + typed.name + " sends the text")
		return notStarted(fmt.Errorf("%w: there is no /%s here: %s", ErrBadCommand, typed.name, hint))
	}
	command := commands[i]
	if command.turn != nil {
		return command.turn(ctx, s, typed)
	}
	if err := typed.checkPlain(command.Hint != ""); err != nil {
		return notStarted(err)
	}
	text, err := command.Run(ctx, s, typed.args)
	return s.reply(typed, text, err)
}

// checkPlain refuses what a command that reaches no model would silently drop.
func (c typedCommand) checkPlain(takesWords bool) error {
	switch {
	case len(c.attached) > 0:
		return fmt.Errorf("%w: /%s takes no images or files; send them in a prompt of their own", ErrBadCommand, c.name)
	case c.args != "" && !takesWords:
		return fmt.Errorf("%w: /%s takes nothing after its name", ErrBadCommand, c.name)
	}
	return nil
}

// reply puts a command and its answer in the transcript, though not in the model's history.
func (s *Session) reply(typed typedCommand, text string, err error) (Result, error) {
	if err == nil {
		err = s.note(engine.Commanded{Text: typed.String()}, engine.Printed{Text: text})
	}
	if err != nil {
		return notStarted(err)
	}
	return Result{Outcome: engine.Done, Text: text}, nil
}
