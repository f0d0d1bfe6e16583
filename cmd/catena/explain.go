package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/policies"
)

type explainCommand struct {
	args, policy         string
	json, edits, sandbox bool
}

func newExplainCommand() *cobra.Command {
	var c explainCommand
	cmd := &cobra.Command{
		Use:   "explain TOOL",
		Short: "Say what would be decided about a call, and by which rules",
		Long: `Judge a call as a run in this folder would, without making it. The first word is
the verdict: allow, approve or deny. Each part of the call follows, with the rule
that decides it. The exit code is 0 for any verdict.`,
		Example: `  catena policy explain local_shell --args '{"command": "git status; rm x"}' --policy dev
  catena policy explain local_fs.read_file --args '{"path": ".env"}' --json`,
		Args: cobra.ExactArgs(1),
		RunE: cli.WithHome(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.args, "args", "{}", "the call's arguments, as a `JSON` object")
	flags.StringVar(&c.policy, "policy", "", "the policy: a `name` or a file")
	flags.BoolVar(&c.edits, "edits", false, "judge it as a run with --edits would")
	flags.BoolVar(&c.sandbox, "sandbox", false, "judge it as a run with --sandbox would")
	flags.BoolVar(&c.json, "json", false, "print a JSON object")
	return cmd
}

func (c *explainCommand) run(cmd *cobra.Command, args []string, home *session.Home) error {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(c.args), &object) != nil || object == nil {
		return cli.Usagef(`--args is not a JSON object: %.200s`+"\n"+`Quote it for the shell, as in --args '{"command": "git status"}'`, c.args)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	cli.NoteSkipped(cmd, home.Config(), dir, c.policy)
	found, err := doctor.Explain(home, session.Options{Dir: dir, Policy: c.policy, Edits: c.edits, Sandbox: c.sandbox}, args[0], []byte(c.args))
	if err != nil {
		return cli.Usagef("%w", err)
	}
	for _, warning := range found.Warnings {
		cmd.PrintErrln(chat.Printable(warning.String()))
	}
	if verdict := found.Verdict; verdict.Invalid != "" && verdict.Decision.Action != "" {
		cmd.PrintErrln("This is the policy's verdict. As it stands the call would fail:", chat.PrintableLine(verdict.Invalid))
	}
	if found.Verdict.Action.URL != "" && slices.Contains([]string{"web_get", "web_head"}, found.Verdict.Call.Tool) {
		cmd.PrintErrln("This is the verdict on a URL that a model composed. One that you, the chain or an earlier result gave whole may run unasked.")
	}
	if c.sandbox {
		if err := session.CheckSandbox(); err != nil {
			cmd.PrintErrln("A run with --sandbox would not start here:", chat.Printable(err.Error()))
		}
	}
	view := viewExplanation(found)
	if c.json {
		return cli.PrintJSON(cmd.OutOrStdout(), view)
	}
	return view.print(cmd.OutOrStdout(), dir)
}

type explanationView struct {
	partView
	Parts   []partView        `json:"parts"`
	Sandbox tools.Confinement `json:"sandbox,omitempty"`
}

type partView struct {
	policies.Decision
	Text string `json:"text"`
}

func viewExplanation(found doctor.Explanation) explanationView {
	whole := partView{found.Verdict.Decision, chat.Subject(engine.Question{Verdict: &found.Verdict})}
	if whole.Action == "" {
		whole.Decision = policies.Decision{Action: policies.Deny, Reason: "Under any policy the call fails, and nobody is asked: " + found.Verdict.Invalid}
	}
	view := explanationView{partView: whole}
	if whole.Action != policies.Deny {
		view.Sandbox = found.Verdict.Action.Sandbox
	}
	for _, part := range found.Parts {
		view.Parts = append(view.Parts, partView{part.Decision, part.Text})
	}
	if len(view.Parts) == 0 {
		view.Parts = []partView{whole}
	}
	return view
}

func (v explanationView) print(w io.Writer, dir string) error {
	fmt.Fprintln(w, v.Action)
	var rows [][]string
	for _, part := range v.Parts {
		row := []string{"  " + string(part.Action), part.Text, rulePlace(part.Decision, dir)}
		if part.Reason != "" {
			row = append(row, part.Reason)
		}
		rows = append(rows, row)
	}
	if err := cli.PrintTable(w, rows); err != nil || v.Sandbox == "" {
		return err
	}
	_, err := fmt.Fprintln(w, confinements[v.Sandbox])
	return err
}

var confinements = map[tools.Confinement]string{
	tools.InSandbox:       "It runs in the sandbox.",
	tools.ReadOnlySandbox: "It runs in the sandbox, with the project read-only.",
	tools.OutsideSandbox:  "It would run outside the sandbox, which only a person can approve.",
}
