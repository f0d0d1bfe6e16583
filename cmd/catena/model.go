package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
)

func newModelCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "model",
		Short: "List and download models, and set their context windows and prices",
		Example: `  catena model list
  catena model pull qwen3:8b
  catena model set-context qwen3:8b --context 64k
  catena model set-price acme/large --input 3 --output 15`,
	}, newModelListCommand(), newModelPullCommand(), newModelSetContextCommand(), newModelSetPriceCommand())
}

type modelView struct {
	Provider string `json:"provider"`
	Name     string `json:"name"`
	Context  int    `json:"context"`
	Tools    bool   `json:"tools"`
	Thinking bool   `json:"thinking"`
	Vision   bool   `json:"vision"`
}

func (m modelView) row() []string {
	yes := map[bool]string{true: "yes"}
	return []string{m.Provider + "/" + m.Name, strconv.Itoa(m.Context), yes[m.Tools], yes[m.Thinking], yes[m.Vision]}
}

func newModelListCommand() *cobra.Command {
	listing := cli.Listing[modelView]{
		Columns: []string{"MODEL", "CONTEXT", "TOOLS", "THINKING", "VISION"},
		Row:     modelView.row,
		Empty:   "No models. Run `catena setup`, download one with `catena model pull NAME`, or add a server with `catena backend add`.",
	}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the models of every backend",
		Long: `List the models of every backend, and of an Ollama on this machine. If a backend
does not answer, the others are still listed and the exit code is 1.`,
		Example: "  catena model list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := session.Open()
			if err != nil {
				return err
			}
			models, err := doctor.Models(cmd.Context(), home, session.Options{})
			var views []modelView
			for _, m := range models {
				views = append(views, modelView{m.Provider, m.Name, m.Window, m.Tools, m.Thinking, m.Vision})
			}
			if err == nil || len(views) > 0 {
				err = errors.Join(err, listing.Print(cmd, views))
			}
			return errors.Join(err, home.Close())
		},
	}
	listing.Register(cmd)
	return cmd
}

func newModelSetContextCommand() *cobra.Command {
	var size string
	cmd := &cobra.Command{
		Use:   "set-context NAME --context TOKENS",
		Short: "Set a model's context window",
		Long: `Set the context window of a model, given by its name or as provider/model.
With --context auto, the server's own figure applies again.`,
		Example: `  catena model set-context qwen3:8b --context 64k
  catena model set-context qwen3:8b --context auto`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return setContext(strings.TrimSpace(args[0]), size) },
	}
	cmd.Flags().StringVar(&size, "context", "", "the window in `tokens`, such as 8192 or 32k, or auto")
	return cmd
}

func setContext(model, size string) error {
	if model == "" || size == "" {
		return cli.Usagef("give a model and its window: catena model set-context qwen3:8b --context 32k")
	}
	if size == "auto" {
		return cli.UpdateConfig(func(cfg *config.Config) error {
			delete(cfg.Contexts, model)
			return nil
		})
	}
	window, err := config.ParseWindow(size)
	if err != nil {
		return cli.Usagef("--context: %w", err)
	}
	return cli.UpdateConfig(func(cfg *config.Config) error {
		if cfg.Contexts == nil {
			cfg.Contexts = map[string]int{}
		}
		cfg.Contexts[model] = window
		return nil
	})
}
