package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
)

const asideChain = "btw"

// chainNames lists the chains that can drive a turn.
func chainNames(files config.Folder, dir string) []string {
	return slices.DeleteFunc(files.ChainNames(dir), func(name string) bool {
		return slices.Contains([]string{asideChain, engine.CompactChain, engine.JudgeChain, effects.ContenoxCompactChain}, name)
	})
}

func (s *Session) chainCommands() (commands []Command) {
	files := s.home.config.At(s.opts.Dir)
	for _, name := range chainNames(files, s.opts.Dir) {
		description := ""
		if file, err := files.FindChain(name, config.ForRun, s.opts.Dir); err == nil {
			description = s.home.resources.DescribeChain(file)
		}
		commands = append(commands, Command{
			Name: name, Description: cmp.Or(description, "Run the chain "+name), Hint: "[name=value ...] [input]", turn: runChainCommand,
		})
	}
	return commands
}

func runChainCommand(ctx context.Context, s *Session, c typedCommand) (Result, error) {
	opts := s.current()
	opts.Chain = c.name
	graph, _, err := s.home.LoadChain(c.name, config.ForRun, opts.Dir)
	if err != nil {
		return notStarted(err)
	}
	vars, words := leadingVars(graph, c.args)
	return s.start(ctx, opts, vars, engine.RunStarted{Typed: c.String(), Prompt: c.prompt(words), Arguments: true})
}

// leadingVars splits off the first words that set a variable of the chain: name=value or name="some words".
func leadingVars(graph *chains.Graph, text string) (vars map[string]string, rest string) {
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

func (s *Session) markdownCommands() (commands []Command) {
	for _, file := range s.home.resources.MarkdownCommands(s.opts.Policy, s.opts.Dir) {
		turn := func(ctx context.Context, s *Session, c typedCommand) (Result, error) {
			if file.Problem != nil {
				return notStarted(fmt.Errorf("%w: /%s cannot run:\n%s", ErrBadCommand, c.name, file.Problem))
			}
			text, ok := file.Prompt(c.args)
			if !ok {
				return notStarted(fmt.Errorf("%w: the text after /%s is too long; attach it as a file", ErrBadCommand, c.name))
			}
			return s.start(ctx, s.current(), nil, engine.RunStarted{Typed: c.String(), Prompt: c.prompt(text)})
		}
		commands = append(commands, Command{Name: file.Name, Description: file.Description, Hint: file.Hint, turn: turn})
	}
	return commands
}
