// Command catena runs chain files from a script, a terminal chat or an editor.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector(0)
	}
	root := newRootCommand()
	addCompletions(root, os.Args[1:])
	os.Exit(cli.Execute(root))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "catena",
		Version: cli.Version(),
		Short:   "Run LLM agents and workflows that are written as JSON chain files",
		Example: `  catena run --chain repo-report          # needs no model
  catena setup                            # chooses a model
  git diff | catena run "Review this"
  catena chat
  catena check my-chain.json`,
	}
	cli.RegisterPlaces(root)
	root.PersistentFlags().Bool("no-jit", false, "accepted as in Makima; Lua is always interpreted")
	_ = root.PersistentFlags().MarkHidden("no-jit") // it was just defined
	explainCompletion(root)
	return cli.Group(root,
		newRunCommand(),
		newResumeCommand(),
		newRunsCommand(),
		newChainCommand(),
		newChatCommand(),
		newSessionsCommand(),
		newACPCommand(),
		newCheckCommand(),
		newSchemaCommand(),
		newGraphCommand(),
		newTestCommand(),
		newEvalCommand(),
		newTuneCommand(),
		newPolicyCommand(),
		newApprovalsCommand(),
		newTrustCommand(),
		newBackendCommand(),
		newMCPCommand(),
		newAgentCommand(),
		newConfigCommand(),
		newModelCommand(),
		newSetupCommand(),
		newInitCommand(),
		newImportCommand(),
		newDoctorCommand(),
		cli.VersionCommand(root.Name()),
	)
}
