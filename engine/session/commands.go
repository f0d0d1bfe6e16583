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
	// kind is that of a Markdown file or of Lua, and goes before its name if another command has that.
	kind string
	// join makes the arguments of one with a kind out of the words of a command line.
	join func(words []string) string
}

// Commands lists the slash commands as they are now. Where names collide, the
// first wins: built in, the frontend's own, Lua's, a Markdown file, a chain, a skill, an MCP
// server's prompt. One that has lost its name is /lua:NAME, /command:NAME or /skill:NAME.
func (s *Session) Commands() []Command {
	files, skills := s.markdownCommands()
	return withOwnNames(s.builtinCommands(), s.opts.Commands, s.luaCommands(), files, s.chainCommands(), skills, s.promptCommands())
}

func withOwnNames(lists ...[]Command) (commands []Command) {
	taken := map[string]bool{}
	for _, c := range slices.Concat(lists...) {
		if taken[c.Name] && c.kind != "" {
			c.Name = c.kind + ":" + c.Name
		}
		if !taken[c.Name] && markdown.IsCommandName(c.Name) {
			taken[c.Name], commands = true, append(commands, c)
		}
	}
	return commands
}

func named(name string) func(Command) bool { return func(c Command) bool { return c.Name == name } }

// noSuchCommand also names the files that wait for trust and the broken Lua, since the command may be among them.
func (s *Session) noSuchCommand(name string, commands []Command) error {
	names := make([]string, len(commands))
	for i, c := range commands {
		names[i] = "/" + c.Name
	}
	lister := "/help lists the commands, and //" + name + " sends the text"
	files := s.home.config.At(s.opts.Dir)
	hint := schemas.Suggest("/"+name, names) + " " + lister + "\n" + files.SkippedNotice(s.opts.Dir) + files.ChangedNotice(s.opts.Dir)
	hint = strings.Join(append([]string{strings.TrimSpace(hint)}, s.luaProblems()...), "\n")
	return fmt.Errorf("%w: there is no /%s here: %s", ErrBadCommand, name, hint)
}

func (s *Session) runCommand(ctx context.Context, typed slash.Line) (Result, error) {
	if err := s.awaitPrompts(ctx, typed.Name); err != nil {
		return notStarted(err)
	}
	commands := s.Commands()
	i := slices.IndexFunc(commands, named(typed.Name))
	if i < 0 {
		return notStarted(s.noSuchCommand(typed.Name, commands))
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
