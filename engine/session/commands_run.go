package session

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/slash"
	"github.com/catena/catena/engine/llm"
)

// A RunCommand is a slash command that is run by itself, outside a conversation.
type RunCommand struct {
	// Typed is the command with its arguments, or "" if there is none.
	Typed string
	// Chain is the chain that it names, if it names one.
	Chain string
}

// ReadRunCommand finds a slash command in the words that were given to a run. If there is
// none it gives the words that are the input, in which "//name" has become "/name".
//
// A path is no command. A chain that opts names may be meant to read any text, so only the name of a file counts there.
func (h *Home) ReadRunCommand(opts Options, words []string) (command RunCommand, input []string) {
	typed := strings.Join(words, " ")
	line, text := slash.Read(engine.Prompt{{Text: typed}})
	if text != nil {
		if escaped, _ := slash.Read(text); escaped.Name != "" {
			return command, []string{text[0].Text}
		}
		return command, words
	}
	s := &Session{home: h, opts: opts}
	files, skills := s.markdownCommands()
	known := withOwnNames(s.builtinCommands(), s.luaCommands(), files, s.chainCommands(), skills)
	i := slices.IndexFunc(known, named(line.Name))
	_, err := os.Lstat("/" + line.Name)
	switch isPath := err == nil; {
	case i >= 0 && known[i].kind != "":
		if len(words) > 1 {
			typed = words[0] + " " + known[i].join(words[1:])
		}
	case opts.Chain != "", i < 0 && isPath:
		return command, words
	case i >= 0 && !slices.ContainsFunc(s.builtinCommands(), named(line.Name)):
		command.Chain = line.Name
	}
	command.Typed = typed
	return command, nil
}

// RunCommand is [Session.Run] on what a command comes to. The input, a text or an
// [*engine.History] of one message, follows that as it is, and is never read for arguments.
func (s *Session) RunCommand(ctx context.Context, command RunCommand, input any) (Result, error) {
	line, text := slash.Read(engine.Prompt{{Text: command.Typed}})
	if text != nil {
		return notStarted(fmt.Errorf("%w: %.40q does not start with /NAME", ErrBadCommand, command.Typed))
	}
	if line.Name != "help" && slices.ContainsFunc(s.builtinCommands(), named(line.Name)) {
		return notStarted(fmt.Errorf("%w: /%s is for a conversation: use `catena chat`, or //%[2]s to send the text", ErrBadCommand, line.Name))
	}
	line.Alone, line.Attached = true, partsOf(input)
	return s.exclusively(ctx, func(ctx context.Context) (Result, error) {
		if err := s.ready(); err != nil {
			return notStarted(err)
		}
		return s.runCommand(ctx, line)
	})
}

func partsOf(input any) (parts engine.Prompt) {
	if text, _ := engine.Plain(input).(string); text != "" {
		parts = append(parts, engine.Part{Text: text})
	}
	if history, ok := input.(*engine.History); ok {
		for _, message := range history.Messages {
			for _, image := range message.Images {
				parts = append(parts, engine.Part{Image: &image})
			}
		}
	}
	return parts
}

// startCommand begins the turn that a command has made or, for one that stands alone, a run with that as its input.
func (s *Session) startCommand(ctx context.Context, opts Options, vars map[string]string, c slash.Line, started engine.RunStarted) (Result, error) {
	started.Typed = c.String()
	if !c.Alone {
		return s.start(ctx, opts, vars, started)
	}
	text, data := started.Prompt[0].Text, started.Prompt[1:].Message()
	if text != "" && data.Content != "" {
		data.Content = "\n\n" + data.Content
	}
	if started.Pieces != nil {
		started.Pieces = append(started.Pieces, engine.Piece{Text: data.Content})
	}
	var input any = text + data.Content
	if len(data.Images) > 0 {
		input = withText(&engine.History{Messages: []*llm.Message{data}}, text+data.Content)
	}
	return s.start(ctx, opts, vars, engine.RunStarted{Typed: started.Typed, Input: &engine.Value{Data: input}, Pieces: started.Pieces})
}

// withText gives the input of a command that stands alone with another text, and the same images.
func withText(input any, text string) any {
	history, ok := input.(*engine.History)
	if !ok {
		return text
	}
	return &engine.History{Messages: []*llm.Message{{Role: llm.User, Content: text, Images: history.Messages[0].Images}}}
}
