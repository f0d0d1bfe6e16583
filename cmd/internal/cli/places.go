package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

// RegisterPlaces adds the flags that say where the home and Ollama are. Each
// stands for an environment variable.
func RegisterPlaces(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.Func("data-dir", "Catena's home `folder`, in place of $CATENA_HOME", setenv("CATENA_HOME"))
	flags.Func("ollama", "Ollama's `URL`, in place of $OLLAMA_HOST", setenv("OLLAMA_HOST"))
}

func setenv(name string) func(string) error {
	return func(value string) error { return os.Setenv(name, value) }
}

// LoadConfig reads the user's settings and backends.
func LoadConfig() (config.Folder, *config.Config, error) {
	home, err := config.FindHome()
	if err != nil {
		return home, nil, err
	}
	cfg, err := home.Load()
	return home, cfg, err
}

// UpdateConfig changes the user's settings and backends, unless change fails.
func UpdateConfig(change func(*config.Config) error) error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	return home.Update(change)
}

// WithHome makes a command's function of one that needs the user's home open.
func WithHome(run func(*cobra.Command, []string, *session.Home) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, err := session.Open()
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, args, home), home.Close())
	}
}

// Here returns the user's home and the current folder.
func Here() (home config.Folder, dir string, err error) {
	if home, err = config.FindHome(); err == nil {
		dir, err = os.Getwd()
	}
	return home, dir, err
}

// NoteSkipped says on stderr what the project would supply if it were trusted as it is,
// if one of the names could have meant a file of the project.
func NoteSkipped(cmd *cobra.Command, home config.Folder, dir string, names ...string) {
	isName := func(name string) bool {
		info, err := os.Stat(name)
		return !strings.HasPrefix(name, "builtin:") && (err != nil || info.IsDir())
	}
	if notice := home.SkippedNotice(dir) + home.ChangedNotice(dir); notice != "" && slices.ContainsFunc(names, isName) {
		cmd.PrintErrln(chat.PrintableLine(notice))
	}
}
