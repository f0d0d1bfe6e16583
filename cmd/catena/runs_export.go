package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/chaintest"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/otlp"
)

type exportCommand struct {
	test   bool
	otlp   bool
	which  runArgument
	output string
}

func runsExportCommand() *cobra.Command {
	var c exportCommand
	cmd := &cobra.Command{
		Use:   "export ID|--last --test|--otlp",
		Short: "Turn a run into a chain test or an OpenTelemetry trace",
		Long: `With --test, write a test file that repeats a run with no model and no tools. It
holds the run's input, prompts and tool results, so read it before you commit it.

With --otlp, write the run as an OTLP JSON trace: names, token counts and times.`,
		Example: `  catena runs export --last --test -o review.test.json
  catena runs export --last --otlp -o trace.json`,
		Args: c.which.check,
		RunE: cli.WithHome(c.run),
	}
	cmd.Flags().BoolVar(&c.test, "test", false, "export as a file for catena test")
	cmd.Flags().BoolVar(&c.otlp, "otlp", false, "export as an OTLP JSON trace")
	c.which.register(cmd)
	cmd.Flags().StringVarP(&c.output, "output", "o", "", "write a new `file`, in place of stdout")
	return cmd
}

func (c *exportCommand) run(cmd *cobra.Command, args []string, home *session.Home) error {
	if c.test == c.otlp {
		return cli.Usagef("say what to export the run as: --test or --otlp")
	}
	id, err := c.which.id(home, args)
	if err != nil {
		return err
	}
	run, err := home.Trace(id)
	if err != nil {
		return explainUnknownRun(err)
	}
	if c.otlp {
		return c.write(cmd.OutOrStdout(), func(w io.Writer) error { return otlp.Write(w, run, cmd.Root().Version) })
	}
	dir, err := filepath.Abs(filepath.Dir(c.output))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // as the path of the run's chain is
	}
	if err != nil {
		return cli.Usagef("--output: %w", err)
	}
	text, err := chaintest.Export(run, dir)
	if err != nil {
		return err
	}
	return c.write(cmd.OutOrStdout(), func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// write never replaces a file, which may hold cases that were written by hand.
func (c *exportCommand) write(stdout io.Writer, export func(io.Writer) error) error {
	if c.output == "" {
		return cli.StreamPrintable(stdout, export)
	}
	file, err := os.OpenFile(c.output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return cli.Usagef("%s exists already: name another file, or export to stdout and add the case to it", c.output)
	} else if err != nil {
		return err
	}
	return errors.Join(cli.StreamPrintable(file, export), file.Close())
}
