package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
)

// RegisterBudget adds --budget to a command.
func RegisterBudget(cmd *cobra.Command, budget *chains.Budget) {
	const usage = "set a `limit` for the whole run: usd=5, tokens=, tool_calls=, steps= or time=; may be repeated"
	cmd.Flags().Func("budget", usage, func(limits string) error {
		for limit := range strings.SplitSeq(limits, ",") {
			if err := budget.Set(limit); err != nil {
				return err
			}
		}
		return nil
	})
}
