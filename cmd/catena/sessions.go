package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

func newSessionsCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:     "sessions",
		Aliases: []string{"session"},
		Short:   "List, read, fork and export conversations, from the terminal or an editor",
		Long: `List, read, fork and export conversations, from the terminal or an editor.

A SESSION is an id, the start of one, or the whole title of a session in this
folder. Without one, a command takes this folder's active session: the one that
"catena chat" goes on with.`,
		Example: `  catena sessions list
  catena sessions new "Parser rewrite"
  catena sessions show --tail 5
  catena sessions export k3f -o thread.html`,
	}, newSessionsListCommand(), newSessionsShowCommand(), newSessionsNewCommand(), newSessionsSwitchCommand(),
		newSessionsForkCommand(), newSessionsDeleteCommand(), newSessionsExportCommand())
}

// findSession takes the first argument, or else this folder's active session.
func findSession(home *session.Home, args []string) (info archive.Info, err error) {
	if len(args) == 0 {
		info, err = home.Archive().Active(".")
	} else {
		info, err = home.Archive().FindSession(args[0], ".")
	}
	if errors.Is(err, session.ErrNotFound) || errors.Is(err, archive.ErrAmbiguous) {
		err = cli.Usagef("%w\nGive an id from `catena sessions list`, which with --all covers every folder", err)
	}
	return info, err
}

type listedSession struct {
	archive.Info
	// Active marks the active session of the current folder.
	Active bool `json:"active"`
}

func newSessionsListCommand() *cobra.Command {
	var all bool
	var limit uint
	listing := cli.Listing[listedSession]{
		Columns: []string{"ID", "UPDATED", "TITLE"},
		Empty:   "No sessions here. --all lists those of every folder.",
		Row: func(s listedSession) []string {
			row := []string{s.ID, cli.LocalTime(s.Updated), s.Title}
			if s.Active {
				row[0] += " *"
			}
			if all {
				row = append(row, s.Dir)
			}
			return row
		},
	}
	cmd := &cobra.Command{
		Use:     "list",
		Example: "  catena sessions list --all",
		Aliases: []string{"ls"},
		Short:   "List this folder's sessions, newest first; * marks the active one",
		Args:    cobra.NoArgs,
		RunE: cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) error {
			dir, err := scope(all)
			if err != nil {
				return err
			}
			list, err := listSessions(home, archive.Query{Dir: dir, Limit: int(limit)})
			if err != nil {
				return err
			}
			if all {
				listing.Columns = append(listing.Columns, "FOLDER")
			}
			return listing.Print(cmd, list)
		}),
	}
	listing.Register(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "list the sessions of every folder")
	cmd.Flags().UintVar(&limit, "limit", 0, "list at most this `number`")
	return cmd
}

func listSessions(home *session.Home, query archive.Query) ([]listedSession, error) {
	active, err := home.Archive().Active(".")
	if err != nil && !errors.Is(err, session.ErrNotFound) {
		return nil, err
	}
	infos, _, err := home.Archive().Sessions(query)
	if active.ID != "" && active.Title == "" { // an empty session is listed only while it is active
		infos = append(infos, active)
		slices.SortStableFunc(infos, func(a, b archive.Info) int { return b.Updated.Compare(a.Updated) })
	}
	if query.Limit > 0 {
		infos = infos[:min(len(infos), query.Limit)]
	}
	list := make([]listedSession, len(infos))
	for i, info := range infos {
		list[i] = listedSession{info, info.ID == active.ID}
	}
	return list, err
}

// activating completes a command that gives a session, which becomes the
// active one if it is of this folder. Only its id goes to stdout.
func activating(cmd *cobra.Command, give func(*session.Home, []string) (archive.Info, error)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the session as JSON, not just its id")
	cmd.RunE = cli.WithHome(func(cmd *cobra.Command, args []string, home *session.Home) error {
		info, err := give(home, args)
		if err != nil {
			return err
		}
		here := isHere(info.Dir)
		if here {
			if err := home.Archive().Activate(info.ID); err != nil {
				return err
			}
			cmd.PrintErrln("`catena chat` in this folder now goes on with this session:")
		}
		if *asJSON {
			return cli.PrintJSON(cmd.OutOrStdout(), listedSession{info, here})
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), info.ID)
		return err
	})
	return cmd
}

func isHere(dir string) bool {
	here, hereErr := os.Stat(".")
	there, thereErr := os.Stat(dir)
	return hereErr == nil && thereErr == nil && os.SameFile(here, there)
}

func newSessionsNewCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "new [TITLE]", Short: "Start an empty session and make it the active one", Args: cobra.ArbitraryArgs}
	cmd.Example = `  catena sessions new "Parser rewrite"`
	return activating(cmd, func(home *session.Home, args []string) (archive.Info, error) {
		return home.Archive().CreateSession(".", strings.Join(args, " "))
	})
}

func newSessionsSwitchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "switch SESSION", Short: "Make a session the active one", Args: cobra.ExactArgs(1)}
	cmd.Example = `  catena sessions switch "Parser rewrite"`
	return activating(cmd, func(home *session.Home, args []string) (archive.Info, error) {
		info, err := findSession(home, args)
		if err == nil && !isHere(info.Dir) {
			err = cli.Usagef("session %s belongs to %s: switch to it there, or use `catena chat --resume %[1]s`", info.ID, info.Dir)
		}
		return info, err
	})
}

func newSessionsForkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "fork [SESSION]", Short: "Copy a session, and make the copy the active one", Args: cobra.MaximumNArgs(1)}
	cmd.Example = `  catena sessions fork --title "Another way"
  catena sessions fork --at 3`
	at := cmd.Flags().Int("at", 0, "copy only up to the end of turn `N`, as /rewind numbers them; no file changes")
	title := cmd.Flags().String("title", "", "the copy's `title`")
	return activating(cmd, func(home *session.Home, args []string) (archive.Info, error) {
		from, err := findSession(home, args)
		if err != nil {
			return from, err
		}
		if !cmd.Flags().Changed("at") {
			return home.Archive().Fork(from.ID, *title)
		}
		fork, err := home.Archive().ForkAt(from.ID, *at, *title)
		if errors.Is(err, archive.ErrNoSuchTurn) {
			err = cli.Usagef("--at: %w\n/rewind in that session lists its turns", err)
		}
		return fork, err
	})
}

func newSessionsDeleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "delete [SESSION...]",
		Example: "  catena sessions delete k3f",
		Aliases: []string{"rm"},
		Short:   "Delete sessions, with their runs, questions and plans",
		Args:    cobra.ArbitraryArgs,
		RunE:    cli.WithHome(deleteSessions),
	}
}

func deleteSessions(cmd *cobra.Command, args []string, home *session.Home) error {
	var doomed []archive.Info
	for i := range max(len(args), 1) { // all are found first, so that a mistyped name deletes nothing
		info, err := findSession(home, args[i:])
		if err != nil {
			return err
		}
		if !slices.Contains(doomed, info) {
			doomed = append(doomed, info)
		}
	}
	for _, info := range doomed {
		if err := home.Archive().DeleteSession(cmd.Context(), info.ID); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "Deleted", info.ID, chat.PrintableLine(info.Title))
	}
	return nil
}
