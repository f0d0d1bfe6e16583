package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

// A Listing prints items as a table, or with --json as an array.
type Listing[T any] struct {
	Columns []string
	Row     func(T) []string
	// Empty says on stderr why there are no items, and what to do.
	Empty string

	json bool
}

// Register adds --json to a command.
func (l *Listing[T]) Register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&l.json, "json", false, "print a JSON array")
}

// Print writes the items to the command's stdout.
func (l *Listing[T]) Print(cmd *cobra.Command, items []T) error {
	switch {
	case l.json:
		return PrintJSON(cmd.OutOrStdout(), append([]T{}, items...))
	case len(items) == 0:
		cmd.PrintErrln(l.Empty)
		return nil
	}
	rows := [][]string{l.Columns}
	for _, item := range items {
		rows = append(rows, l.Row(item))
	}
	return PrintTable(cmd.OutOrStdout(), rows)
}

// PrintTable aligns rows in columns. An empty cell shows as "-".
func PrintTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = chat.PrintableLine(cell); cell == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// PrintJSON writes an indented JSON value.
func PrintJSON(w io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, chat.PrintableJSON(schemas.IndentJSON(text.String())))
	return err
}
