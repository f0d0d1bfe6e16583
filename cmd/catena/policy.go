package main

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/policies"
)

func newPolicyCommand() *cobra.Command {
	rules := cli.Group(&cobra.Command{
		Use:   "rules",
		Short: `Manage the rules that "always" and "never" answers saved`,
		Example: `  catena policy rules list
  catena policy rules remove ID`,
	}, newRulesListCommand(), newRulesRemoveCommand())
	return cli.Group(&cobra.Command{
		Use:   "policy",
		Short: "See what a policy decides, and why",
		Example: `  catena policy explain local_shell --args '{"command": "git status; rm x"}'
  catena policy show dev
  catena policy log`,
	}, newExplainCommand(), newPolicyShowCommand(), newPolicyLogCommand(), rules)
}

func newPolicyShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show [NAME]",
		Short: "Print a policy, or the one in force here",
		Example: `  catena policy show
  catena policy show dev > my-policy.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, dir, err := cli.Here()
			if err != nil {
				return err
			}
			name := strings.Join(args, "")
			cli.NoteSkipped(cmd, home, dir, name)
			file, err := home.FindPolicy(name, dir)
			if err != nil {
				return err
			}
			return printFile(cmd, file)
		},
	}
}

// scope gives the folder that a listing is limited to, or "" for none.
func scope(all bool) (string, error) {
	if all {
		return "", nil
	}
	return os.Getwd()
}

func newPolicyLogCommand() *cobra.Command {
	var all bool
	var limit uint16
	listing := cli.Listing[trace.Decision]{
		Columns: []string{"TIME", "OUTCOME", "BY", "RULE", "CALL", "REASON"},
		Row:     decisionRow,
		Empty:   "No decisions here. --all lists those of every project.",
	}
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List this project's past decisions and who made them, newest first",
		Example: "  catena policy log --all --limit 200 --json",
		Args:    cobra.NoArgs,
		RunE: cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) error {
			if limit == 0 {
				return cli.Usagef("--limit must be at least 1")
			}
			dir, err := scope(all)
			if err != nil {
				return err
			}
			decisions, err := home.Decisions(dir, int(limit))
			if err != nil {
				return err
			}
			return listing.Print(cmd, decisions)
		}),
	}
	listing.Register(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "list those of every project")
	cmd.Flags().Uint16VarP(&limit, "limit", "n", 50, "list at most this `number`")
	return cmd
}

func decisionRow(d trace.Decision) []string {
	outcome := "denied"
	if d.Allowed {
		outcome = "allowed"
	} else if d.By == "" {
		outcome = "unanswered"
	}
	return []string{cli.LocalTime(d.Time), outcome, d.By, rulePlace(d.Policy, d.Dir), cmp.Or(d.Title, d.Tool), cmp.Or(d.Reason, d.Policy.Reason)}
}

func rulePlace(d policies.Decision, dir string) string {
	d.Rule.File = config.ShortPath(dir, d.Rule.File)
	return d.Rule.String()
}

func newRulesListCommand() *cobra.Command {
	var all bool
	listing := cli.Listing[session.SavedRule]{
		Columns: []string{"ID", "ACTION", "PROJECT", "RULE"},
		Row: func(r session.SavedRule) []string {
			calls := r.Rule
			calls.Action = ""
			return []string{r.ID, string(r.Action), r.Project, calls.String()}
		},
		Empty: `No saved rules here. Answering a question with "always" or "never" saves one.`,
	}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List this project's saved rules",
		Example: "  catena policy rules list --all",
		Args:    cobra.NoArgs,
		RunE: cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) error {
			dir, err := scope(all)
			if err != nil {
				return err
			}
			rules, err := home.SavedRules(dir)
			if err != nil {
				return err
			}
			return listing.Print(cmd, redact.Value(redact.New(home.Secrets()...), rules))
		}),
	}
	listing.Register(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "list those of every project")
	return cmd
}

func newRulesRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove ID...",
		Aliases: []string{"rm"},
		Short:   "Remove saved rules",
		Example: "  catena policy rules remove ID",
		Args:    cobra.MinimumNArgs(1),
		RunE: cli.WithHome(func(cmd *cobra.Command, ids []string, home *session.Home) (failed error) {
			for _, id := range ids {
				err := home.RemoveRule(strings.TrimPrefix(id, "saved:")) // as a decision names it
				if errors.Is(err, session.ErrNotFound) {
					err = cli.Usagef("no saved rule has the id %q: `catena policy rules list --all` shows them", id)
				} else if err == nil {
					cmd.PrintErrf("Removed %s.\n", chat.PrintableLine(id))
				}
				failed = errors.Join(failed, err)
			}
			return failed
		}),
	}
}
