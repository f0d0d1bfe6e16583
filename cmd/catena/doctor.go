package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

type doctorReport struct {
	// OK says that a turn could run.
	OK       bool             `json:"ok"`
	Version  string           `json:"version"`
	Findings []doctor.Finding `json:"findings"`
}

func newDoctorCommand() *cobra.Command {
	var opts session.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that a turn could run here, and say how to fix what is wrong",
		Long: `Check the settings, chains, policy, hooks, skills, commands, backends, model, MCP
servers, database and PATH. Nothing is changed. The exit code is 1 if a turn
could not run; a warning leaves it at 0.`,
		Example: `  catena doctor
  catena doctor --chain review -m ollama/qwen3:8b
  catena doctor --json | jq '.findings[] | select(.status != "ok")'`,
		Args: cobra.NoArgs,
		RunE: cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt) // so that the MCP servers are stopped
			defer stop()
			findings := append(doctor.Diagnose(ctx, home, opts), checkPath())
			if ctx.Err() != nil {
				return chat.ErrInterrupted
			}
			broken := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Broken })
			err := doctorReport{!broken, cli.Version(), findings}.print(cmd, asJSON)
			if err == nil && broken {
				return cli.Reported(cli.ExitFailed)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print a JSON object")
	flags.StringVar(&opts.Chain, "chain", "", "check this `chain` in place of the default ones")
	flags.StringVar(&opts.Policy, "policy", "", "check this `policy` in place of the default")
	flags.StringVarP(&opts.Model, "model", "m", "", "check this `model` in place of the default")
	return cmd
}

func (r doctorReport) print(cmd *cobra.Command, asJSON bool) error {
	if asJSON {
		return cli.PrintJSON(cmd.OutOrStdout(), r)
	}
	var text strings.Builder
	line := func(status doctor.Health, check, message string) {
		fmt.Fprintf(&text, "%-8s %-11s %s\n", status, check, strings.ReplaceAll(message, "\n", "\n"+strings.Repeat(" ", 21)))
	}
	for _, f := range r.Findings {
		if line(f.Status, f.Check, f.Message); f.Fix != "" {
			line("", "  fix:", f.Fix)
		}
	}
	text.WriteString(map[bool]string{true: "\nA turn can run.\n", false: "\nA turn cannot run until each error is fixed.\n"}[r.OK])
	_, err := fmt.Fprint(cmd.OutOrStdout(), chat.Printable(text.String()))
	return err
}

// checkPath compares files, and never runs the other program.
func checkPath() doctor.Finding {
	finding := doctor.Finding{Check: "path", Status: doctor.Doubtful}
	self, _ := os.Executable() // without it, any catena counts as another
	found, err := exec.LookPath("catena")
	switch {
	case err != nil:
		finding.Message = "no catena is on PATH"
		finding.Fix = fmt.Sprintf("Add %s to PATH, or call Catena by its whole path.", filepath.Dir(self))
	case !isSameFile(found, self):
		finding.Message = fmt.Sprintf("`catena` on PATH is %s, and not this program, %s", found, self)
		finding.Fix = fmt.Sprintf("Remove the other, or put %s before it on PATH.", filepath.Dir(self))
	default:
		finding.Status, finding.Message = doctor.Healthy, found
	}
	return finding
}

func isSameFile(first, second string) bool {
	a, errA := os.Stat(first)
	b, errB := os.Stat(second)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
