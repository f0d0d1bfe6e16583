package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/internal/slash"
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
	turn func(ctx context.Context, s *Session, c slash.Line) (Result, error)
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

func (s *Session) runCommand(ctx context.Context, typed slash.Line) (Result, error) {
	if err := s.awaitPrompts(ctx, typed.Name); err != nil {
		return notStarted(err)
	}
	commands := s.Commands()
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == typed.Name })
	if i < 0 {
		names := make([]string, len(commands))
		for i, c := range commands {
			names[i] = "/" + c.Name
		}
		hint := strings.TrimSpace(schemas.Suggest("/"+typed.Name, names) + " /help lists the commands, and //" + typed.Name + " sends the text")
		return notStarted(fmt.Errorf("%w: there is no /%s here: %s", ErrBadCommand, typed.Name, hint))
	}
	command := commands[i]
	if command.turn != nil {
		return command.turn(ctx, s, typed)
	}
	if err := checkPlain(typed, command.Hint != ""); err != nil {
		return notStarted(err)
	}
	text, err := command.Run(ctx, s, typed.Args)
	return s.reply(typed, text, err)
}

// checkPlain refuses what a command that reaches no model would silently drop.
func checkPlain(c slash.Line, takesWords bool) error {
	switch {
	case len(c.Attached) > 0:
		return fmt.Errorf("%w: /%s takes no images or files; send them in a prompt of their own", ErrBadCommand, c.Name)
	case c.Args != "" && !takesWords:
		return fmt.Errorf("%w: /%s takes nothing after its name", ErrBadCommand, c.Name)
	}
	return nil
}

// reply puts a command and its answer in the transcript, though not in the model's history.
func (s *Session) reply(typed slash.Line, text string, err error) (Result, error) {
	if err == nil {
		err = s.note(engine.Commanded{Text: typed.String()}, engine.Printed{Text: text})
	}
	if err != nil {
		return notStarted(err)
	}
	return Result{Outcome: engine.Done, Text: text}, nil
}
