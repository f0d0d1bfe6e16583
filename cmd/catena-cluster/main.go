// Command catena-cluster runs chain files on many machines, through a Temporal server.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
)

func main() { os.Exit(cli.Execute(newRootCommand())) }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "catena-cluster",
		Version: cli.Version(),
		Short:   "Run Catena's chains on many machines, through a Temporal server",
		Example: `  temporal server start-dev
  catena-cluster worker
  catena-cluster run --chain classify --input @tickets.txt --input-type lines --output labels.jsonl`,
	}
	cli.RegisterPlaces(root)
	s := registerServer(root)
	return cli.Group(root,
		newWorkerCommand(s),
		newRunCommand(s),
		newResumeCommand(s),
		newRunsCommand(s),
		newApprovalsCommand(s),
		cli.VersionCommand(root.Name()),
	)
}
