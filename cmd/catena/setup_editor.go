package main

import (
	"io"
	"os"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/acp"
)

// signIn names the places, since an editor's terminal need not have the agent's environment.
func signIn() *acp.SignIn {
	program, err := os.Executable()
	if err != nil {
		return nil
	}
	args := []string{"acp", "--setup"}
	if home, err := config.FindHome(); err == nil && os.Getenv("CATENA_HOME") != "" {
		args = append(args, "--data-dir", home.Dir)
	}
	if host := os.Getenv("OLLAMA_HOST"); host != "" {
		args = append(args, "--ollama", host)
	}
	return &acp.SignIn{Command: program, Args: args, Flag: "--setup"}
}

type agentServer struct {
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// printEditorSettings spells out what an editor started from a desktop would not get from the shell.
func printEditorSettings(out io.Writer, home config.Folder) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	server := agentServer{Type: "custom", Command: program, Args: []string{"acp"}, Env: map[string]string{}}
	if os.Getenv("CATENA_HOME") != "" {
		server.Env["CATENA_HOME"] = home.Dir
	}
	if host := os.Getenv("OLLAMA_HOST"); host != "" {
		server.Env["OLLAMA_HOST"] = host
	}
	return cli.PrintJSON(out, map[string]map[string]agentServer{"agent_servers": {"Catena": server}})
}
