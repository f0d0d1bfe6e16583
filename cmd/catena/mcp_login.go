package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/frontends/chat"
)

func newMCPLoginCommand() *cobra.Command {
	var noBrowser bool
	cmd := &cobra.Command{
		Use:     "login NAME",
		Aliases: []string{"auth"},
		Short:   "Sign in to an MCP server in your browser",
		Example: `  catena mcp login tracker
  catena mcp login tracker --no-browser`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, server, err := loadMCPServerHere(cmd, args[0])
			if err != nil {
				return err
			}
			visit := func(address string) {
				cmd.PrintErrf("Sign in to %s at:\n\n  %s\n\nIf your browser is on another machine, paste here the address at which it ends up.\n",
					server.Name, chat.PrintableLine(address))
				if !noBrowser {
					openBrowser(address)
				}
			}
			person := doctor.Person{Visit: visit, Pasted: linesOf(cmd.InOrStdin()), Tell: func(text string) { cmd.PrintErrln(text) }}
			if err := doctor.SignIn(cmd.Context(), home, server, person); err != nil {
				return err
			}
			cmd.PrintErrf("Signed in to %s.\n", server.Name)
			return nil
		},
	}
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address of the sign-in page")
	return cmd
}

func newMCPLogoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logout NAME",
		Short:   "Forget the sign-in to an MCP server",
		Example: "  catena mcp logout tracker",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, server, err := loadMCPServerHere(cmd, args[0])
			if err != nil {
				return err
			}
			had, err := doctor.SignOut(cmd.Context(), home, server)
			switch {
			case err != nil:
				return err
			case had:
				cmd.PrintErrf("Signed out of %s.\n", server.Name)
			default:
				cmd.PrintErrf("You were not signed in to %s.\n", server.Name)
			}
			return nil
		},
	}
}

// loadMCPServerHere finds one of the user's servers or the project's.
func loadMCPServerHere(cmd *cobra.Command, name string) (config.Folder, config.MCPServer, error) {
	home, cfg, err := loadConfigHere(cmd)
	if err != nil {
		return home, config.MCPServer{}, err
	}
	server, err := findMCPServer(cfg, name)
	return home, server, err
}

// loadConfigHere includes the servers of the trusted project that the command runs in, and says what is left out.
func loadConfigHere(cmd *cobra.Command) (config.Folder, *config.Config, error) {
	home, dir, err := cli.Here()
	if err != nil {
		return home, nil, err
	}
	if notice := home.SkippedNotice(dir) + home.ChangedNotice(dir); notice != "" {
		cmd.PrintErrln(chat.PrintableLine(notice))
	}
	cfg, err := home.LoadFor(dir)
	if err != nil {
		return home, nil, err
	}
	for _, warning := range cfg.Ignored() {
		cmd.PrintErrln(chat.PrintableLine(fmt.Sprintf("%s: warning: %s", warning.Pos, warning.Message)))
	}
	return home, cfg, nil
}

// linesOf gives the lines that are not blank. At the end of the input it falls silent.
func linesOf(input io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(input); scanner.Scan(); {
			if line := strings.TrimSpace(scanner.Text()); line != "" {
				lines <- line
			}
		}
	}()
	return lines
}

// openBrowser may fail unnoticed, since the address has been printed.
func openBrowser(address string) {
	opener := []string{"xdg-open"}
	switch own := strings.Fields(os.Getenv("BROWSER")); {
	case len(own) > 0:
		opener = own
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	go func() { _ = exec.Command(opener[0], append(opener[1:], address)...).Run() }()
}
