package session

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/quickjson"
	"github.com/catena/catena/schemas"
)

const asideChain = "btw"

// contenoxCompactChain is Contenox's name for the summarising chain.
const contenoxCompactChain = "chain-compact"

// chainNames lists the chains that can drive a turn.
func chainNames(files config.Folder, dir string) []string {
	return slices.DeleteFunc(files.ChainNames(dir), func(name string) bool {
		return slices.Contains([]string{asideChain, engine.CompactChain, engine.JudgeChain, contenoxCompactChain}, name)
	})
}

// serviceChain gives the name under which to look for a chain that the engine asks for.
func (h *Home) serviceChain(name, dir string) string {
	if name == engine.CompactChain && slices.Contains(h.config.ChainNames(dir), contenoxCompactChain) {
		if own, err := h.config.FindChain(name, config.ForRun, dir); err == nil && own.Builtin {
			return contenoxCompactChain
		}
	}
	return name
}

func (s *Session) chainCommands() (commands []Command) {
	files := s.home.config.At(s.opts.Dir)
	for _, name := range chainNames(files, s.opts.Dir) {
		description := ""
		if file, err := files.FindChain(name, config.ForRun, s.opts.Dir); err == nil {
			description, _ = s.home.files.descriptions.get(file.Name, string(file.Data), nil, func() (string, schemas.Diagnostics) {
				return describe(file), nil
			})
		}
		commands = append(commands, Command{
			Name: name, Description: cmp.Or(description, "Run the chain "+name), Hint: "[name=value ...] [input]", turn: runChainCommand,
		})
	}
	return commands
}

// describe reads a chain's description. Running the chain reports what is wrong with it.
func describe(file config.File) string {
	var about struct{ Description string }
	if quickjson.Unmarshal(file.Data, &about) != nil { // it may have comments, or another encoding
		if doc, _ := schemas.Parse(file.Name, file.Data); doc != nil {
			_ = doc.Decode(&about)
		}
	}
	return about.Description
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
