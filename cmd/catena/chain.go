package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

func newChainCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "chain",
		Short: "See the chains that have a name, and start your own",
		Example: `  catena chain list
  catena chain show review
  catena chain new my-review --from review`,
	}, newChainListCommand(), newChainShowCommand(), newChainNewCommand())
}

type listedChain struct {
	Name string `json:"name"`
	// Path is empty for a built-in chain.
	Path        string `json:"path,omitempty"`
	Builtin     bool   `json:"builtin"`
	Description string `json:"description,omitempty"`
	Error       string `json:"error,omitempty"`
}

func newChainListCommand() *cobra.Command {
	listing := cli.Listing[listedChain]{Columns: []string{"NAME", "FROM", "DESCRIPTION"}, Row: listedChain.row}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the chains that --chain finds by name here",
		Example: "  catena chain list --json",
		Args:    cobra.NoArgs,
		RunE: cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			cli.NoteSkipped(cmd, home.Config(), dir, "")
			var list []listedChain
			for _, named := range home.Config().Chains(dir) {
				list = append(list, describeChain(home, named, dir))
			}
			return listing.Print(cmd, list)
		}),
	}
	listing.Register(cmd)
	return cmd
}

func describeChain(home *session.Home, named config.NamedChain, dir string) listedChain {
	listed := listedChain{Name: named.Name}
	if named.Err == nil && named.File.Builtin {
		listed.Builtin = true
	} else {
		listed.Path = named.File.Name
	}
	if graph, err := home.LoadNamed(named, dir); err != nil {
		listed.Error = err.Error()
	} else {
		listed.Description = graph.Description
	}
	return listed
}

func (c listedChain) row() []string {
	from := "file"
	if c.Builtin {
		from = "built in"
	}
	summary, _, _ := strings.Cut(c.Description, ". ")
	const columns = 56 // what a terminal of 80 has left
	if runes := []rune(summary); len(runes) > columns {
		summary = strings.TrimSpace(string(runes[:columns-1])) + "…"
	}
	if c.Error != "" {
		summary = "Has errors: catena check " + c.Name
	}
	return []string{c.Name, from, strings.TrimSuffix(summary, ".")}
}

func newChainShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Print a chain, with its prompts and schemas written in",
		Example: "  catena chain show review",
		Args:    cobra.ExactArgs(1),
		RunE:    cli.WithHome(showChain),
	}
}

func showChain(cmd *cobra.Command, args []string, home *session.Home) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	cli.NoteSkipped(cmd, home.Config(), dir, args[0])
	file, err := home.Config().FindChain(args[0], config.ForRun, dir)
	if err != nil {
		return err
	}
	text, err := schemas.DecodeText(file.Data)
	if err != nil || len(file.Data) > schemas.MaxFileBytes {
		return printFile(cmd, file)
	}
	source := chains.Source{Name: file.Name, Text: string(file.Data)}
	if file.Builtin {
		source, _ = chains.Builtin(file.Name)
	}
	graph, _, _ := home.CompileChain(source, dir) // a chain with errors is shown too
	if graph != nil {
		text = []byte(graph.Standalone())
		file.Data = text
	}
	if hidden := chainRedactor(home, graph).Text(string(text)); hidden != string(text) && !file.Builtin {
		cmd.PrintErrln("Its secrets are hidden here. To copy the chain, copy its file.")
		file.Data = []byte(hidden)
	}
	return printFile(cmd, file)
}

// chainRedactor hides the secrets in a chain's text. The graph may be nil.
func chainRedactor(home *session.Home, graph *chains.Graph) *redact.Redactor {
	r := redact.New(home.Secrets()...)
	if graph != nil {
		r.Add(engine.SecretsOf(graph, nil)...)
	}
	return r
}

// printFile prints a chain or a policy, and says on stderr where it is from.
func printFile(cmd *cobra.Command, file config.File) error {
	if len(file.Data) > schemas.MaxFileBytes { // only its start was read
		_, found := schemas.Parse(file.Name, file.Data)
		return found.Err()
	}
	text, err := schemas.DecodeText(file.Data)
	if err != nil {
		return err
	}
	if !file.Builtin {
		cmd.PrintErrln("From", chat.PrintableLine(file.Name))
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), chat.PrintableJSON(strings.ReplaceAll(string(text), "\r\n", "\n")))
	return err
}
