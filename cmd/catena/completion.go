package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

// A source lists words to complete, each perhaps with a tab and a description.
// It reads only this machine's files, and one that fails has no words.
type source func(home *session.Home, dir string) []string

// addCompletions teaches the commands their words. Only a shell's request needs that.
func addCompletions(root *cobra.Command, args []string) {
	if len(args) == 0 || !strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return
	}
	chains, policies, models := orFiles(chainWords), orFiles(policyWords), only(modelWords)
	sessions, runs, backends := only(sessionWords), only(runWords), only(backendWords)
	byFlag := map[string]cobra.CompletionFunc{
		"chain": chains, "judge": chains, "judge-model": models, "from": only(chainWords), "policy": policies, "model": models, "provider": backends, "resume": sessions,
		"type": cobra.FixedCompletions(doctor.BackendTypes(), cobra.ShellCompDirectiveNoFileComp),
	}
	byCommand := map[string]cobra.CompletionFunc{
		"check": chains, "test": chains, "eval": chains, "graph": first(chains), "chain show": first(chains), "mcp serve": chains,
		"policy show": first(policies), "model set-context": first(models),
		"resume": first(runs), "runs show": first(runs), "runs export": first(runs), "runs delete": runs,
		"sessions show": first(sessions), "sessions switch": first(sessions), "sessions fork": first(sessions),
		"sessions export": first(sessions), "sessions delete": sessions,
		"approvals show": first(only(approvalWords)), "approvals respond": first(only(approvalWords)),
		"backend show": first(backends), "backend remove": first(backends),
		"mcp show": first(only(serverWords)), "mcp update": first(only(serverWords)), "mcp remove": first(only(serverWords)),
		"mcp login": first(only(serverWords)), "mcp logout": first(only(serverWords)),
		"config get": first(only(settingWords)),
		"config set": completeSetting(map[string]cobra.CompletionFunc{
			config.DefaultModel: models, config.DefaultAltModel: models,
			config.DefaultProvider: backends, config.DefaultAltProvider: backends,
			config.DefaultChain: chains, config.PolicyName: policies,
			config.DefaultThink:     cobra.FixedCompletions(strings.Fields("auto off minimal low medium high xhigh"), cobra.ShellCompDirectiveNoFileComp),
			config.TelemetryEnabled: cobra.FixedCompletions([]string{"true", "false"}, cobra.ShellCompDirectiveNoFileComp),
		}),
	}
	var teach func(*cobra.Command)
	teach = func(cmd *cobra.Command) {
		path := strings.TrimPrefix(cmd.CommandPath(), root.Name()+" ")
		if complete := byCommand[path]; complete != nil {
			cmd.ValidArgsFunction = complete
		}
		for name, complete := range byFlag {
			if name != "from" || path == "chain new" { // resume's --from is a task
				_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails where there is no such flag
			}
		}
		for _, sub := range cmd.Commands() {
			teach(sub)
		}
	}
	teach(root)
}

func only(words source) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return matching(words, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// orFiles lets the shell offer files where no name fits.
func orFiles(words source) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return matching(words, typed), cobra.ShellCompDirectiveDefault
	}
}

func first(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func completeSetting(values map[string]cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 1 && values[args[0]] != nil {
			return values[args[0]](cmd, nil, typed)
		}
		return first(only(settingWords))(cmd, args, typed)
	}
}

func matching(words source, typed string) []string {
	home, err := session.Open()
	if err != nil {
		return nil
	}
	defer home.Close()
	dir, _ := os.Getwd() // with none, the home's words are left
	return slices.DeleteFunc(words(home, dir), func(entry string) bool {
		word, _, _ := strings.Cut(entry, "\t")
		// Bash's script expands what it is given, and a server chooses its models' names.
		return !strings.HasPrefix(word, typed) || strings.ContainsFunc(word, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+", r)
		})
	})
}

func described(word, description string) string {
	return cobra.CompletionWithDesc(word, chat.PrintableLine(description))
}

func chainWords(home *session.Home, dir string) []string  { return home.Config().ChainNames(dir) }
func policyWords(home *session.Home, dir string) []string { return home.Config().PolicyNames(dir) }
func modelWords(home *session.Home, _ string) []string    { return doctor.KnownModels(home) }

func settingWords(*session.Home, string) (words []string) {
	for _, setting := range config.Settings() {
		words = append(words, described(setting.Key, setting.Description))
	}
	return words
}

func backendWords(home *session.Home, _ string) (words []string) {
	if cfg, err := home.Config().Load(); err == nil {
		for _, backend := range cfg.Backends {
			words = append(words, described(backend.Name, backend.Type))
		}
	}
	return words
}

func serverWords(home *session.Home, _ string) (words []string) {
	if cfg, err := home.Config().Load(); err == nil {
		for _, server := range cfg.MCPServers {
			words = append(words, server.Name)
		}
	}
	return words
}

// mostRecent is how many sessions or runs are offered.
const mostRecent = 50

// hasJournal keeps a press of Tab from creating a database.
func hasJournal(home *session.Home) bool {
	_, err := os.Lstat(filepath.Join(home.Config().Dir, "local.db"))
	return err == nil
}

func sessionWords(home *session.Home, dir string) (words []string) {
	if hasJournal(home) {
		list, _, _ := home.Archive().Sessions(archive.Query{Dir: dir, Limit: mostRecent})
		for _, info := range list {
			words = append(words, described(info.ID, info.Title))
		}
	}
	return words
}

func runWords(home *session.Home, dir string) (words []string) {
	if hasJournal(home) {
		list, _ := home.Archive().Runs(archive.RunQuery{Dir: dir, Limit: mostRecent})
		for _, run := range list {
			words = append(words, described(run.ID, run.Chain+", "+string(run.Status)))
		}
	}
	return words
}

func approvalWords(home *session.Home, _ string) (words []string) {
	if hasJournal(home) {
		list, _ := home.Approvals()
		for _, approval := range list {
			words = append(words, approval.ID)
		}
	}
	return words
}

// explainCompletion gives examples to the commands that Cobra makes, when help is asked for.
func explainCompletion(root *cobra.Command) {
	examples := map[string]string{
		"bash":       "  source <(catena completion bash)",
		"zsh":        `  catena completion zsh > "${fpath[1]}/_catena"`,
		"fish":       "  catena completion fish > ~/.config/fish/completions/catena.fish",
		"powershell": "  catena completion powershell | Out-String | Invoke-Expression",
		"help":       "  catena help model pull",
	}
	examples["completion"] = examples["bash"] + "\n" + examples["fish"]
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		cmd.Example = cmp.Or(cmd.Example, examples[cmd.Name()])
		help(cmd, args)
	})
}
