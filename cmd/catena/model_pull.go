package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/ollama/ollama/format"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

func newModelPullCommand() *cobra.Command {
	var opts session.Options
	cmd := &cobra.Command{
		Use:   "pull NAME",
		Short: "Download a model with Ollama",
		Long:  "Download a model with Ollama. A pull that was stopped goes on where it was.",
		Example: `  catena model pull qwen3:8b
  catena model pull qwen3:8b --provider gpu`,
		Args: cobra.ExactArgs(1),
		RunE: cli.WithHome(func(cmd *cobra.Command, args []string, home *session.Home) error {
			name, err := pullModel(cmd.Context(), home, opts, args[0])
			if err == nil {
				cmd.PrintErrf("Pulled %s. To make it the default: catena config set default-model %[1]s\n", chat.PrintableLine(name))
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&opts.Provider, "provider", "", "the Ollama `backend` to download to")
	return cmd
}

func pullModel(ctx context.Context, home *session.Home, opts session.Options, name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" {
		return "", cli.Usagef("name a model, such as %s", suggestedModel)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	bar := progressBar{out: os.Stderr}
	if os.Getenv("TERM") != "dumb" {
		bar.columns, _, _ = term.GetSize(int(os.Stderr.Fd())) // none off a terminal
	}
	defer bar.endLine()
	name, err := doctor.PullModel(ctx, home, opts, name, bar.show)
	if ctx.Err() != nil {
		return "", fmt.Errorf("%w: pull again to go on from here", chat.ErrInterrupted)
	}
	return name, err
}

// A progressBar redraws one line for each step. With no columns it prints a line for each tenth.
type progressBar struct {
	out     io.Writer
	columns int

	status, drawn string
	tenth         int64
}

func (b *progressBar) show(status string, done, total int64) {
	status = chat.PrintableLine(status)
	if status != b.status {
		b.endLine()
		b.status, b.tenth = status, -1
	}
	var share float64
	var figures string
	if total > 0 {
		share = min(max(float64(done)/float64(total), 0), 1)
		figures = fmt.Sprintf(" %3d%% of %s", int(share*100), format.HumanBytes(total))
	}
	if b.columns <= 0 {
		if tenth := int64(share * 10); tenth > b.tenth {
			b.tenth = tenth
			fmt.Fprintln(b.out, status+figures)
		}
		return
	}
	if width := min(b.columns-len(status+figures)-4, 40); total > 0 && width > 0 {
		filled := int(share * float64(width))
		status += " [" + strings.Repeat("=", filled) + strings.Repeat(" ", width-filled) + "]"
	}
	if line := fmt.Sprintf("%.*s", b.columns-1, status+figures); line != b.drawn {
		fmt.Fprintf(b.out, "\r%-*s", len(b.drawn), line)
		b.drawn = line
	}
}

func (b *progressBar) endLine() {
	if b.drawn != "" {
		fmt.Fprintln(b.out)
	}
	b.drawn = ""
}
