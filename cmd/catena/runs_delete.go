package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ollama/ollama/format"
	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/session"
)

func newRunsDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete ID...",
		Aliases: []string{"rm"},
		Short:   "Delete runs, and give their disk space back",
		Long: `Delete runs, and give their disk space back.

It refuses a run that is running or waiting, and a turn of a conversation.`,
		Example: "  catena runs delete k3f7q2mzx4ab",
		Args:    cobra.MinimumNArgs(1),
	}
	return cleaningUp(cmd, func(home *session.Home, ids []string) (archive.Cleanup, error) {
		done, err := home.Archive().DeleteRuns(cmd.Context(), ids...)
		return done, explainUnknownRun(err)
	})
}

func newRunsPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune --older-than TIME",
		Short: "Delete this folder's old runs, and give their disk space back",
		Long: `Delete this folder's old runs, and give their disk space back.

A run's age counts from the last thing that happened in it. Failed, cancelled
and interrupted runs go too, and cannot be resumed afterwards. Runs that are
running or waiting stay, and so do conversations.`,
		Example: `  catena runs prune --older-than 30d
  catena runs prune --older-than 12h --all`,
		Args: cobra.NoArgs,
	}
	olderThan := cmd.Flags().String("older-than", "", "delete runs older than this `time`, such as 30d, 12h or 1h30m")
	all := cmd.Flags().Bool("all", false, "prune the runs of every folder")
	return cleaningUp(cmd, func(home *session.Home, _ []string) (archive.Cleanup, error) {
		age, ok := parseAge(*olderThan)
		if !ok {
			return archive.Cleanup{}, cli.Usagef("--older-than needs a time such as 30d, 12h or 1h30m, not %q", *olderThan)
		}
		dir, err := scope(*all)
		if err != nil {
			return archive.Cleanup{}, err
		}
		done, err := home.Archive().PruneRuns(cmd.Context(), dir, time.Now().Add(-age))
		if err == nil && !*all {
			cmd.PrintErrln("Only this folder's runs are pruned. --all prunes those of every folder.")
		}
		return done, err
	})
}

// parseAge reads a Go duration, which may start with whole days: 30d, 1d12h.
func parseAge(text string) (_ time.Duration, ok bool) {
	const day = 24 * time.Hour
	dayText, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		dayText, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	days, daysErr := strconv.ParseUint(dayText, 10, 32)
	age, restErr := time.ParseDuration(rest)
	if daysErr != nil || restErr != nil || age < 0 || time.Duration(days) > (math.MaxInt64-age)/day {
		return 0, false
	}
	return time.Duration(days)*day + age, true
}

// cleaningUp completes a command that deletes runs. It says what is gone even if it fails halfway.
func cleaningUp(cmd *cobra.Command, clean func(*session.Home, []string) (archive.Cleanup, error)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the runs deleted and spared, and the bytes freed, as JSON")
	cmd.RunE = cli.WithHome(func(cmd *cobra.Command, args []string, home *session.Home) error {
		done, err := clean(home, args)
		switch {
		case err != nil && len(done.Deleted) == 0:
			return err
		case *asJSON:
			return errors.Join(err, cli.PrintJSON(cmd.OutOrStdout(), done))
		}
		return errors.Join(err, printCleanup(cmd.OutOrStdout(), done))
	})
	return cmd
}

func printCleanup(w io.Writer, done archive.Cleanup) error {
	var text strings.Builder
	statuses := map[engine.Outcome]int{}
	for _, run := range done.Deleted {
		statuses[run.Status]++
	}
	fmt.Fprintf(&text, "Deleted %s%s, and freed %s.\n", countRuns(len(done.Deleted)), tally(statuses), format.HumanBytes(done.Freed))
	reasons := map[string]int{}
	for _, run := range done.Spared {
		reason := string(run.Reason)
		if run.Reason == archive.HeldConversation {
			reason = "in conversations"
		}
		reasons[reason]++
	}
	if len(done.Spared) > 0 {
		fmt.Fprintf(&text, "Spared %s%s.\n", countRuns(len(done.Spared)), tally(reasons))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func countRuns(n int) string {
	if n == 1 {
		return "1 run"
	}
	return fmt.Sprint(n, " runs")
}

// tally gives " (2 done, 1 failed)", or nothing for no counts.
func tally[Kind ~string](counts map[Kind]int) string {
	if len(counts) == 0 {
		return ""
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
