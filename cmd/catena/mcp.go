package main

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

func newMCPCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "mcp",
		Short: "Use the tools of MCP servers, or offer chains as tools",
		Example: `  catena mcp add notes -- mcp-server-filesystem ~/notes
  catena mcp list`,
	}, newMCPAddCommand(), newMCPListCommand(), newMCPShowCommand(), newMCPUpdateCommand(), newMCPRemoveCommand(),
		newMCPLoginCommand(), newMCPLogoutCommand(), newMCPServeCommand())
}

func newMCPAddCommand() *cobra.Command {
	var flags mcpFlags
	cmd := &cobra.Command{
		Use:   "add NAME [URL | -- COMMAND [ARG...]]",
		Short: "Add an MCP server",
		Example: `  catena mcp add notes -- mcp-server-filesystem ~/notes
  catena mcp add tracker --url https://tracker.example.com/mcp --auth-env TRACKER_TOKEN
  catena mcp add db --command db-mcp --env DB_PASSWORD=... --inject tenant=acme`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, cfg, err := cli.LoadConfig()
			if err != nil {
				return err
			}
			if _, err := findMCPServer(cfg, args[0]); err == nil {
				return cli.Usagef("there is already an MCP server named %q: change it with `catena mcp update`", args[0])
			}
			server := config.MCPServer{Name: args[0]}
			if err := saveMCPServer(cmd, home, server, &flags, args[1:]); err != nil {
				return err
			}
			cmd.PrintErrf("Added the toolset %s. `catena doctor` tries it.\n", server.Toolset())
			if flags.given.URL != "" && flags.given.Token+flags.given.AuthEnv == "" {
				cmd.PrintErrf("If it needs a sign-in, run `catena mcp login %s`.\n", server.ShellName())
			}
			return nil
		},
	}
	flags.register(cmd)
	return cmd
}

func newMCPUpdateCommand() *cobra.Command {
	var flags mcpFlags
	cmd := &cobra.Command{
		Use:     "update NAME [URL | -- COMMAND [ARG...]]",
		Short:   "Change an MCP server",
		Long:    "Change what the flags name and keep the rest. --args, --env, --header and --inject each replace their whole list; '' empties it.",
		Example: "  catena mcp update tracker --timeout 90s --inject project=web",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, server, err := loadMCPServer(args[0])
			if err != nil {
				return err
			}
			if server.AuthType == "bearer" {
				server.Token = config.StoredSecret
			}
			if err := saveMCPServer(cmd, home, server, &flags, args[1:]); err != nil {
				return err
			}
			cmd.PrintErrf("Updated %s.\n", server.Name)
			return nil
		},
	}
	flags.register(cmd)
	return cmd
}

func saveMCPServer(cmd *cobra.Command, home config.Folder, server config.MCPServer, flags *mcpFlags, target []string) error {
	if err := flags.apply(cmd, &server, target); err != nil {
		return err
	}
	err := home.SaveMCPServer(server)
	if _, disk := errors.AsType[*fs.PathError](err); err == nil || disk {
		return err
	}
	return cli.Usagef("%w", err)
}

func newMCPRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Aliases: []string{"rm"},
		Short:   "Remove an MCP server and its stored secrets",
		Example: "  catena mcp remove tracker",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, server, err := loadMCPServer(args[0])
			if err == nil {
				err = home.RemoveMCPServer(server.Name)
			}
			if err == nil {
				cmd.PrintErrf("Removed %s.\n", server.Name)
			}
			return err
		},
	}
}

func loadMCPServer(name string) (config.Folder, config.MCPServer, error) {
	home, cfg, err := cli.LoadConfig()
	if err != nil {
		return home, config.MCPServer{}, err
	}
	server, err := findMCPServer(cfg, name)
	return home, server, err
}

func findMCPServer(cfg *config.Config, name string) (config.MCPServer, error) {
	var names []string
	for _, server := range cfg.MCPServers {
		if server.Name == name {
			return server, nil
		}
		names = append(names, server.Name)
	}
	hint := cmp.Or(schemas.Suggest(name, names), "`catena mcp list` shows them, and a project's own are in its .catena/config.json or .mcp.json")
	return config.MCPServer{}, cli.Usagef("you have no MCP server named %q: %s", name, hint)
}

// An mcpView is a server with nothing secret in it.
type mcpView struct {
	config.MCPServer
	Toolset string             `json:"toolset"`
	SignIn  config.SignInState `json:"sign_in,omitempty"`
	// Problem is what is known to be in its way without starting it.
	Problem string `json:"problem,omitempty"`
}

// viewMCPServer also says the server's problem on stderr.
func viewMCPServer(cmd *cobra.Command, home config.Folder, server config.MCPServer) mcpView {
	state, problem := doctor.SignInOf(home, server)
	view := mcpView{MCPServer: server.Redacted(), Toolset: server.Toolset(), SignIn: state}
	view.Transport = server.Protocol()
	if problem != nil {
		view.Problem = problem.Error()
		cmd.PrintErrf("MCP server %q: %s\n", server.Name, chat.PrintableLine(view.Problem))
	}
	return view
}

func (v mcpView) target() string {
	return cmp.Or(v.URL, strings.Join(slices.Concat([]string{v.Command}, v.Args), " "))
}

func (v mcpView) rows() [][]string {
	rows := [][]string{{"name", v.Name}, {"toolset", v.Toolset}, {"transport", v.Transport}, {"target", v.target()}}
	if v.Timeout != "" {
		rows = append(rows, []string{"timeout", v.Timeout})
	}
	if v.AuthEnv != "" {
		rows = append(rows, []string{"token", "$" + v.AuthEnv})
	} else if v.AuthType == "bearer" {
		rows = append(rows, []string{"token", config.StoredSecret})
	}
	for _, row := range [][]string{
		{"cwd", v.Cwd}, {"sign-in", string(v.SignIn)}, {"client", cmp.Or(v.OAuth.ClientID, v.OAuth.ClientMetadataURL)}, {"scopes", v.OAuth.Scopes},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	list := func(label string, values map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			rows = append(rows, []string{label, name + "=" + values[name]})
		}
	}
	list("header", v.Headers)
	list("env", v.Env)
	list("inject", v.Inject)
	return rows
}

func newMCPListCommand() *cobra.Command {
	listing := cli.Listing[mcpView]{
		Columns: []string{"NAME", "TOOLSET", "TRANSPORT", "SIGN-IN", "TARGET"},
		Row: func(v mcpView) []string {
			return []string{v.Name, v.Toolset, v.Transport, string(v.SignIn), v.target()}
		},
		Empty: "No MCP servers. `catena mcp add --help` shows how to add one.",
	}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List your MCP servers and this project's",
		Example: "  catena mcp list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, cfg, err := loadConfigHere(cmd)
			if err != nil {
				return err
			}
			var views []mcpView
			for _, server := range cfg.MCPServers {
				views = append(views, viewMCPServer(cmd, home, server))
			}
			return listing.Print(cmd, views)
		},
	}
	listing.Register(cmd)
	return cmd
}

func newMCPShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show NAME",
		Short:   "Show one MCP server, without its secrets",
		Example: "  catena mcp show tracker",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, server, err := loadMCPServerHere(cmd, args[0])
			if err != nil {
				return err
			}
			view := viewMCPServer(cmd, home, server)
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), view)
			}
			return cli.PrintTable(cmd.OutOrStdout(), view.rows())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return cmd
}
