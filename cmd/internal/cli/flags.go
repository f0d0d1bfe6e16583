package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

// RunFlags are the flags of every command that runs a chain.
type RunFlags struct {
	Chain, Policy   string
	Provider, Model string
	Context         string
	Vars            map[string]string
	Edits           bool
	Auto, Sandbox   bool
	Timeout         time.Duration
	Budget          chains.Budget
}

// Register adds the flags to a command.
func (f *RunFlags) Register(cmd *cobra.Command) {
	f.RegisterChain(cmd)
	f.RegisterPolicy(cmd)
	f.RegisterModel(cmd)
}

// RegisterChain adds only the flags that say what to run.
func (f *RunFlags) RegisterChain(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Chain, "chain", "", "the chain to run: a `name` or a file")
	f.RegisterVars(cmd)
}

// RegisterVars adds only the flags that set variables.
func (f *RunFlags) RegisterVars(cmd *cobra.Command) {
	cmd.Flags().Func("var", "set a variable of the chain, as `name=value`; may be repeated", f.setVar)
	cmd.Flags().Func("var-file", "set a variable to the text of a file, as `name=path`; may be repeated", f.setVarFromFile)
}

// RegisterPolicy adds only the flags that say which calls run.
func (f *RunFlags) RegisterPolicy(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Policy, "policy", "", "the policy for tool calls: a `name` or a file")
	cmd.Flags().BoolVar(&f.Edits, "edits", false, "allow edits in the project, and ask about the rest")
	cmd.Flags().BoolVar(&f.Auto, "auto", false, "approve the tool calls that would ask")
	cmd.Flags().BoolVar(&f.Sandbox, "sandbox", false, "confine commands, and run them and edits in the project unasked")
}

// RegisterModel adds only the flags that choose the model.
func (f *RunFlags) RegisterModel(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Provider, "provider", "", "the `backend` to use, by name or type")
	flags.StringVarP(&f.Model, "model", "m", "", "the model: a `name`, or provider/model")
	flags.StringVar(&f.Context, "context", "", "the model's window in `tokens`, such as 8192 or 32k")
}

func (f *RunFlags) setVar(assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok || name == "" {
		return errors.New("write it as name=value")
	}
	if f.Vars == nil {
		f.Vars = map[string]string{}
	}
	f.Vars[name] = value
	return nil
}

// RegisterTimeout adds --timeout to a command.
func (f *RunFlags) RegisterTimeout(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&f.Timeout, "timeout", 0, "stop after this `time`, such as 90s or 5m")
}

// Options gives a session's options for the flags and the current folder.
func (f *RunFlags) Options(purpose config.Purpose) (session.Options, error) {
	if f.Timeout < 0 {
		return session.Options{}, Usagef("--timeout cannot be negative")
	}
	if f.Sandbox {
		if err := session.CheckSandbox(); err != nil {
			return session.Options{}, fmt.Errorf("--sandbox: %w", err)
		}
	}
	dir, err := os.Getwd()
	if err != nil {
		return session.Options{}, err
	}
	opts := session.Options{Dir: dir, Purpose: purpose, Chain: f.Chain, Vars: f.Vars, Policy: f.Policy, Provider: f.Provider, Model: f.Model, Edits: f.Edits, Auto: f.Auto, Sandbox: f.Sandbox, Timeout: f.Timeout, Budget: f.Budget}
	if f.Context != "" {
		if opts.Context, err = config.ParseWindow(f.Context); err != nil {
			return session.Options{}, Usagef("--context: %w", err)
		}
	}
	return opts, nil
}
