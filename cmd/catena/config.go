package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/chat"
)

func newConfigCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "config",
		Short: "Read and change settings",
		Example: `  catena config set default-model qwen3:8b
  catena config get default-model
  catena config list`,
	}, newConfigSetCommand(), newConfigGetCommand(), newConfigListCommand())
}

func newConfigSetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change a setting; an empty value unsets it",
		Example: `  catena config set default-provider ollama
  catena config set default-model qwen3:8b
  catena config set default-chain ""`,
		Args: cobra.MatchAll(cobra.ExactArgs(2), knownSetting),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := os.Getwd()
			if err != nil {
				return err
			}
			return cli.UpdateConfig(func(cfg *config.Config) error {
				if err := cfg.Set(args[0], args[1], dir); err != nil {
					return cli.Usagef("%w", err)
				}
				return nil
			})
		},
	}
}

func newConfigGetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "get KEY",
		Short:   "Print a setting, or an empty line if it is not set",
		Example: "  catena config get default-model",
		Args:    cobra.MatchAll(cobra.ExactArgs(1), knownSetting),
		RunE: func(cmd *cobra.Command, args []string) error {
			get, err := loadSettings()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), chat.PrintableLine(get(args[0])))
			return err
		},
	}
}

type settingView struct {
	Key         string `json:"key"`
	Value       string `json:"value"`
	Description string `json:"description"`
}

func newConfigListCommand() *cobra.Command {
	listing := cli.Listing[settingView]{
		Columns: []string{"KEY", "VALUE", "MEANING"},
		Row:     func(s settingView) []string { return []string{s.Key, s.Value, s.Description} },
	}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List all settings, as they apply in this folder",
		Example: "  catena config list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			get, err := loadSettings()
			if err != nil {
				return err
			}
			var views []settingView
			for _, setting := range config.Settings() {
				views = append(views, settingView{setting.Key, get(setting.Key), setting.Description})
			}
			return listing.Print(cmd, views)
		},
	}
	listing.Register(cmd)
	return cmd
}

// loadSettings gives the settings that apply in the current folder.
func loadSettings() (get func(key string) string, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	home, err := config.FindHome()
	if err != nil {
		return nil, err
	}
	cfg, err := home.LoadFor(dir)
	return func(key string) string { return cfg.Get(key, dir) }, err
}

func knownSetting(_ *cobra.Command, args []string) error {
	_, err := config.FindSetting(args[0])
	return err
}
