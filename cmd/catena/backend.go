package main

import (
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/doctor"
)

func newBackendCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "backend",
		Short: "Manage the servers that run models",
		Example: `  catena backend add gpu --type ollama --url http://gpu-box:11434
  catena backend list`,
	}, newBackendAddCommand(), newBackendListCommand(), newBackendShowCommand(), newBackendRemoveCommand())
}

func newBackendAddCommand() *cobra.Command {
	var backend config.Backend
	var key string
	var headers []string
	var replace bool
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a model server",
		Example: `  catena backend add gpu --type ollama --url http://gpu-box:11434
  catena backend add llama --type openai --url http://localhost:8080/v1
  catena backend add work --type openai --api-key-env WORK_OPENAI_KEY
  catena backend add groq --api-key -
  catena backend add anthropic --header 'anthropic-workspace-id: wrkspc_01'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			backend.Name = args[0]
			if key == "-" {
				var err error
				if key, err = readAPIKey(cmd); err != nil {
					return err
				}
			}
			if err := readHeaders(cmd, &backend, headers); err != nil {
				return err
			}
			home, err := config.FindHome()
			if err != nil {
				return err
			}
			if err := home.AddBackend(backend, key, replace, doctor.BackendTypes()); err != nil {
				return err
			}
			cmd.PrintErrf("Added %s. `catena model list` shows its models.\n", backend.Name)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&backend.Type, "type", "", "one of "+strings.Join(doctor.BackendTypes(), ", ")+" (default: NAME if that is one, else ollama)")
	flags.StringVar(&backend.URL, "url", "", "the server's address (default: the type's usual one)")
	flags.StringVar(&backend.APIKeyEnv, "api-key-env", "", "the environment `variable` that holds the API key")
	flags.StringVar(&key, "api-key", "", "the API `key`, kept in a file that only you can read; - reads it from stdin")
	flags.StringArrayVar(&headers, "header", nil, "a header for every request, as `'Name: value'`, kept like a key; the value - is read from stdin (repeatable)")
	flags.BoolVar(&replace, "replace", false, "replace a backend of this name, with its stored key and headers")
	return cmd
}

func readHeaders(cmd *cobra.Command, backend *config.Backend, given []string) error {
	if err := readPairs(&backend.Headers, given, ":", "--header takes 'Name: value'"); err != nil {
		return err
	}
	for _, name := range backend.HeaderNames() {
		if backend.Headers[name] != "-" {
			continue
		}
		value, err := readSecret(cmd, name, "--header 'Name: -' needs one value")
		if err != nil {
			return err
		}
		backend.Headers[name] = value
	}
	return nil
}

func readAPIKey(cmd *cobra.Command) (string, error) {
	return readSecret(cmd, "API key", "--api-key - needs one key")
}

// readSecret keeps a secret out of the shell's history and off the screen.
func readSecret(cmd *cobra.Command, label, usage string) (string, error) {
	const longestKey = 16 << 10
	var data []byte
	var err error
	if stdin, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(stdin.Fd())) {
		cmd.PrintErr(label + ": ")
		data, err = term.ReadPassword(int(stdin.Fd()))
		cmd.PrintErrln()
	} else {
		data, err = io.ReadAll(io.LimitReader(cmd.InOrStdin(), longestKey+1))
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if err == nil && (key == "" || len(data) > longestKey) {
		err = cli.Usagef("%s on stdin, of at most 16 KiB", usage)
	}
	return key, err
}

func newBackendRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME",
		Aliases: []string{"rm"},
		Short:   "Remove a model server and its stored key",
		Example: "  catena backend remove gpu",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, err := config.FindHome()
			if err != nil {
				return err
			}
			if err := home.RemoveBackend(args[0]); err != nil {
				return err
			}
			cmd.PrintErrf("Removed %s.\n", args[0])
			return nil
		},
	}
}

// A backendView is a backend with nothing secret in it.
type backendView struct {
	Name      string   `json:"name"`
	Type      string   `json:"type"`
	URL       string   `json:"url"`
	APIKeyEnv string   `json:"api_key_env"`
	HasKey    bool     `json:"has_key"`
	Headers   []string `json:"headers,omitempty"` // their names
}

func viewBackend(home config.Folder, b config.Backend) backendView {
	key, _ := home.APIKey(b) // a key that cannot be had is shown as missing
	return backendView{b.Name, b.Type, b.RedactedURL(), b.APIKeyEnv, key != "", b.HeaderNames()}
}

func (b backendView) row() []string {
	var key string
	switch {
	case b.APIKeyEnv != "" && b.HasKey:
		key = "$" + b.APIKeyEnv
	case b.APIKeyEnv != "":
		key = "$" + b.APIKeyEnv + " (not set)"
	case b.HasKey:
		key = "stored"
	}
	return []string{b.Name, b.Type, cmp.Or(b.URL, "(default)"), key}
}

func newBackendListCommand() *cobra.Command {
	listing := cli.Listing[backendView]{
		Columns: []string{"NAME", "TYPE", "URL", "KEY"},
		Row:     backendView.row,
		Empty:   "No backends. An Ollama on this machine needs none, nor does a provider whose usual key variable is set; for other servers see `catena backend add --help`.",
	}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the model servers",
		Example: "  catena backend list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, cfg, err := cli.LoadConfig()
			if err != nil {
				return err
			}
			var views []backendView
			for _, backend := range cfg.Backends {
				views = append(views, viewBackend(home, backend))
			}
			return listing.Print(cmd, views)
		},
	}
	listing.Register(cmd)
	return cmd
}

func newBackendShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show NAME",
		Short:   "Show one model server",
		Example: "  catena backend show gpu",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, cfg, err := cli.LoadConfig()
			if err != nil {
				return err
			}
			i, err := cfg.FindBackend(args[0])
			if err != nil {
				return err
			}
			view := viewBackend(home, cfg.Backends[i])
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), view)
			}
			row := view.row()
			table := [][]string{{"name", row[0]}, {"type", row[1]}, {"url", row[2]}, {"key", row[3]}}
			if len(view.Headers) > 0 {
				table = append(table, []string{"headers", strings.Join(view.Headers, ", ")})
			}
			return cli.PrintTable(cmd.OutOrStdout(), table)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return cmd
}
