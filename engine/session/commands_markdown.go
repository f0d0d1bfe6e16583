package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/internal/slash"
	"github.com/catena/catena/schemas"
)

const fileKind, skillKind = "command", "skill"

// markdownCommands leaves the files' problems for a turn to report.
func (s *Session) markdownCommands() (files, skills []Command) {
	skillFolders, commandFolders := s.home.resources.MarkdownFolders(s.opts.Policy, s.opts.Dir)
	foundFiles, _ := markdown.FindCommands(commandFolders)
	for _, file := range foundFiles {
		files = append(files, commandOf(file, fileKind))
	}
	foundSkills, _ := markdown.FindSkills(skillFolders)
	for _, skill := range foundSkills {
		skills = append(skills, commandOf(skill.Command, skillKind))
	}
	return files, skills
}

func commandOf(file markdown.Command, kind string) Command {
	turn := func(ctx context.Context, s *Session, c slash.Line) (Result, error) {
		if file.Problem != nil {
			return notStarted(fmt.Errorf("%w: /%s cannot run:\n%s", ErrBadCommand, c.Name, file.Problem))
		}
		pieces, err := file.Prompt(c.Args)
		if err != nil {
			return notStarted(fmt.Errorf("%w: /%s cannot run: %w", ErrBadCommand, c.Name, err))
		}
		started := engine.RunStarted{Prompt: c.Prompt(unfilled(pieces))}
		if slices.ContainsFunc(pieces, func(p engine.Piece) bool { return p.Shell != "" }) {
			started.Pieces = pieces
		}
		return s.startCommand(ctx, s.current(), nil, c, started)
	}
	return Command{Name: file.Name, Description: file.Description, Hint: file.Hint, turn: turn, kind: kind, join: file.Join}
}

// unfilled gives a prompt with its shell lines as they are written.
func unfilled(pieces []engine.Piece) string {
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
		if piece.Shell != "" {
			text.WriteString("!`" + piece.Shell + "`")
		}
	}
	return text.String()
}

// fill runs the shell lines in a command's prompt, and gives the input that the chain starts from.
func (s *Session) fill(h engine.Host, p *pass) (any, error) {
	text, err := engine.FillPrompt(h, p.setup.Graph, p.features, p.started.Pieces)
	if p.started.Input != nil {
		return withText(p.started.Input.Data, text), err
	}
	return s.state.Input(), err
}

// Outranked warns of each Markdown command whose name is that of a built-in command, or of one in opts.
func (h *Home) Outranked(opts Options, files []markdown.Command) (warnings schemas.Diagnostics) {
	own := slices.Concat((&Session{opts: opts}).builtinCommands(), opts.Commands)
	for _, file := range files {
		if slices.ContainsFunc(own, named(file.Name)) {
			warnings = append(warnings, schemas.Diagnostic{
				Pos: schemas.Pos{File: file.Path}, Severity: schemas.Warning, Hint: "rename the file to call it by a name of its own",
				Message: fmt.Sprintf("/%s is built in, so this command is /%s:%[1]s", file.Name, fileKind),
			})
		}
	}
	return warnings
}
