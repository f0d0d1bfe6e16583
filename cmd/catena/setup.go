package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

const suggestedModel = "qwen3:8b"

func newSetupCommand() *cobra.Command {
	var model string
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Choose a model, try it, and get your editor's settings",
		Long: `Find Ollama's models and the API keys in your environment, and let you choose.
The model is asked for a few tokens, and becomes the default if it answers.
Questions go to stderr and are answered on stdin; the editor's settings go to stdout.`,
		Example: `  catena setup
  catena setup -m ollama/qwen3:8b   # asks nothing
  echo 1 | catena setup`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runSetup(cmd, model) },
	}
	cmd.Flags().StringVarP(&model, "model", "m", "", "use this `provider/model`, and ask nothing")
	return cmd
}

// A wizard is one run of setup.
type wizard struct {
	*dialogue
	home   *session.Home
	models []doctor.Model
	// added is a backend that is kept only if its model answers.
	added string
}

func runSetup(cmd *cobra.Command, model string) error {
	return cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) (err error) {
		if _, err := home.Config().Load(); err != nil {
			return err
		}
		w := &wizard{dialogue: newDialogue(cmd), home: home}
		defer w.close()
		if model != "" {
			err = w.adopt(w.ctx, model)
		} else {
			err = w.converse(w.ctx)
		}
		if err != nil {
			return err
		}
		w.say("\nStart with `catena chat`. For Zed, add this to settings.json; other ACP editors take the same command:\n")
		return printEditorSettings(cmd.OutOrStdout(), home.Config())
	})(cmd, nil)
}

// converse offers the choices again until one works.
func (w *wizard) converse(ctx context.Context) error {
	for failed := false; ; failed = true {
		model, err := w.choose(w.survey(ctx))
		if err == nil {
			err = w.adopt(ctx, model)
		}
		if err == nil {
			return nil
		}
		typedIn := w.added != ""
		if undoErr := w.dropAdded(); undoErr != nil {
			return errors.Join(err, undoErr)
		}
		switch {
		case ctx.Err() != nil:
			return chat.ErrInterrupted
		case errors.Is(err, io.EOF) && failed:
			return errors.New("no model was set up, and your settings are as they were")
		case errors.Is(err, io.EOF):
			return cli.Usagef("no model was chosen: answer on stdin, or give one with -m provider/model")
		case !errors.Is(err, errWentBack):
			w.say("\n%s\n", reason(err, typedIn))
		}
	}
}

// reason drops the advice about a server that was typed in here: it would mend a backend that is not kept.
func reason(err error, typedIn bool) string {
	lines := strings.Split(err.Error(), "\n")
	if typedIn {
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "--replace") })
	}
	return strings.Join(lines, "\n")
}

// survey looks for models, and makes the menu.
func (w *wizard) survey(ctx context.Context) (menu []choice) {
	w.say("Looking for models...")
	var err error
	if w.models, err = doctor.Models(ctx, w.home, session.Options{}); err != nil {
		w.say("%v", err)
	}
	var providers []string
	for _, m := range w.models {
		if !slices.Contains(providers, m.Provider) {
			providers = append(providers, m.Provider)
		}
	}
	for _, key := range doctor.FoundKeys() {
		w.say("Found a key for %s in %s.", key.Provider, key.Variable)
		if !slices.Contains(providers, key.Provider) {
			providers = append(providers, key.Provider)
		}
	}
	for _, provider := range providers {
		const fewEnough = 8
		if models := w.modelChoices(provider); provider == "ollama" || len(models) > 0 && len(models) <= fewEnough {
			menu = append(menu, models...)
		} else {
			menu = append(menu, choice{label: "A model of " + provider, pick: func() (string, error) { return w.chooseModel(provider) }})
		}
	}
	return append(menu,
		choice{label: "Download a model with Ollama (which is at https://ollama.com/download)", pick: func() (string, error) { return w.download(ctx) }},
		choice{label: "Another server, or a hosted provider with a key", pick: func() (string, error) { return w.addServer(ctx) }})
}

// modelChoices puts the models that can call tools first.
func (w *wizard) modelChoices(provider string) []choice {
	var able, unable []choice
	for _, m := range w.models {
		name := m.Provider + "/" + m.Name
		c := choice{label: name, pick: func() (string, error) { return name, nil }}
		// Enter alone never picks a model that may cost money.
		c.free = provider == "ollama" && !strings.HasSuffix(name, "cloud")
		switch {
		case m.Provider != provider:
		case m.Tools:
			able = append(able, c)
		default:
			c.label += " (cannot call tools)"
			unable = append(unable, c)
		}
	}
	return append(able, unable...)
}

func (w *wizard) chooseModel(provider string) (string, error) {
	name, err := w.choose(w.modelChoices(provider))
	if err == nil && !strings.HasPrefix(name, provider+"/") {
		name = provider + "/" + name
	}
	return name, err
}

func (w *wizard) download(ctx context.Context) (string, error) {
	name, err := w.ask("Model to download", suggestedModel)
	if err != nil {
		return "", err
	}
	return pullModel(ctx, w.home, session.Options{}, name)
}

func (w *wizard) addServer(ctx context.Context) (_ string, err error) {
	var backend config.Backend
	w.say("The types are %s. openai fits any OpenAI-compatible server.", strings.Join(doctor.BackendTypes(), ", "))
	if backend.Type, err = w.ask("Type", "openai"); err != nil {
		return "", err
	}
	if backend.URL, err = w.ask("URL (Enter for the type's usual one)", ""); err != nil {
		return "", err
	}
	key, err := w.askSecret("API key, kept in a file that only you can read (Enter for none)")
	if err != nil {
		return "", err
	}
	cfg, err := w.home.Config().Load()
	if err != nil {
		return "", err
	}
	backend.Name = backend.Type
	for n := 2; slices.ContainsFunc(cfg.Backends, func(b config.Backend) bool { return b.Name == backend.Name }); n++ {
		backend.Name = fmt.Sprint(backend.Type, "-", n)
	}
	if err := w.home.Config().AddBackend(backend, key, false, doctor.BackendTypes()); err != nil {
		return "", err
	}
	w.added = backend.Name
	if w.models, err = doctor.Models(ctx, w.home, session.Options{}); err != nil && len(w.modelChoices(backend.Name)) == 0 {
		w.say("%s", reason(err, true)) // a server may answer though it lists nothing
	}
	return w.chooseModel(backend.Name)
}

func (w *wizard) dropAdded() error {
	name := w.added
	w.added = ""
	if name == "" {
		return nil
	}
	return w.home.Config().RemoveBackend(name)
}

// adopt makes a model the default, if it answers.
func (w *wizard) adopt(ctx context.Context, model string) error {
	w.say("Trying %s...", model)
	model, err := doctor.TryModel(ctx, w.home, session.Options{Model: model})
	if ctx.Err() != nil {
		return chat.ErrInterrupted
	} else if err != nil {
		return err
	}
	err = w.home.Config().Update(func(cfg *config.Config) error {
		return errors.Join(cfg.Set(config.DefaultModel, model, ""), cfg.Set(config.DefaultProvider, "", ""))
	})
	if err != nil {
		return err
	}
	w.say("It answers. %s is now the default, in %s.", model, w.home.Config().Path())
	for _, key := range doctor.FoundKeys() {
		if strings.HasPrefix(model, key.Provider+"/") && w.added == "" {
			w.say("If your editor does not have %s in its environment, store the key: catena backend add %s --api-key \"$%[1]s\"", key.Variable, key.Provider)
		}
	}
	return nil
}
