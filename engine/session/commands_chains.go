package session

import (
	"cmp"
	"context"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/slash"
)

const asideChain = "btw"

// chainNames lists the chains that can drive a turn.
func chainNames(files config.Folder, dir string) []string {
	return slices.DeleteFunc(files.ChainNames(dir), drivesNoTurn)
}

func drivesNoTurn(name string) bool {
	return slices.Contains([]string{asideChain, engine.CompactChain, engine.JudgeChain, effects.ContenoxCompactChain}, name)
}

func (s *Session) chainCommands() (commands []Command) {
	files := s.home.config.At(s.opts.Dir)
	for _, chain := range files.Chains(s.opts.Dir) {
		name, description := chain.Name, ""
		if drivesNoTurn(name) {
			continue
		}
		if chain.Err == nil {
			description = s.home.resources.DescribeChain(chain.File)
		}
		commands = append(commands, Command{
			Name: name, Description: cmp.Or(description, "Run the chain "+name), Hint: "[name=value ...] [input]", turn: runChainCommand,
		})
	}
	return commands
}

func runChainCommand(ctx context.Context, s *Session, c slash.Line) (Result, error) {
	opts, vars, words, err := s.readChainCommand(c)
	if err != nil {
		return notStarted(err)
	}
	return s.startCommand(ctx, opts, vars, c, engine.RunStarted{Prompt: c.Prompt(words), Arguments: true})
}

// readChainCommand gives the options that run a command's chain, the variables that it sets, and the words after those.
func (s *Session) readChainCommand(c slash.Line) (opts Options, vars map[string]string, words string, _ error) {
	opts = s.current()
	opts.Chain = c.Name
	graph, _, err := s.home.LoadChain(c.Name, config.ForRun, opts.Dir)
	if err != nil {
		return opts, nil, "", err
	}
	if name, found := typedSecret(graph, c.Args); found {
		return opts, nil, "", refuseTypedSecret(name)
	}
	vars, words = slash.LeadingVars(graph, c.Args)
	return opts, vars, words, nil
}
