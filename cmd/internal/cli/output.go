package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/internal/sheet"
)

// An OutputFile is the value of --output.
type OutputFile struct {
	// ForCluster takes a name with any other ending for JSON lines.
	ForCluster bool

	path    string
	console *chat.Options
}

// Register adds --output to a command whose run is shown with these options.
func (f *OutputFile) Register(cmd *cobra.Command, console *chat.Options) {
	f.console = console
	cmd.Flags().VarP(f, "output", "o", "write the result to this `file`, in place of stdout: .csv, .jsonl or .json")
}

func (f *OutputFile) String() string { return f.path }

// Type names the value in the help.
func (f *OutputFile) Type() string { return "file" }

// Set refuses a hopeless path before any work is paid for.
func (f *OutputFile) Set(path string) error {
	if !f.ForCluster && !hasExtension(path, ".csv", ".jsonl", ".json") {
		return errors.New("end the name with .csv, .jsonl or .json; for text, use > FILE")
	}
	f.path, f.console.OutputFlag = path, " --output "+ShellWord(path)
	return checkWritable(path)
}

// Given reports whether the command line has --output.
func (f *OutputFile) Given() bool { return f.path != "" }

// Spare refuses to replace the file that a run's input is from, or the chain's.
func (f *OutputFile) Spare(origin session.InputOrigin, graph *chains.Graph) error {
	output, err := os.Stat(f.path)
	if err != nil || !output.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to replace
	}
	isOutput := func(info os.FileInfo, err error) bool { return err == nil && os.SameFile(info, output) }
	switch {
	case isOutput(os.Stat(origin.File)), isOutput(os.Stdin.Stat()):
		return Usagef("--output %s is the run's input, which it would replace: name another file", f.path)
	case graph != nil && isOutput(os.Stat(graph.Source.Name)):
		return Usagef("--output %s is the chain, which it would replace: name another file", f.path)
	}
	return nil
}

// Finish writes a run's result or, if it stopped early, its items as far as they came.
// It takes the error that the run ended with, and gives the one that the program is to end with.
func (f *OutputFile) Finish(result session.Result, ending error, readWork func() (*session.Work, error)) error {
	if !f.Given() || result.Run == "" {
		return ending
	}
	program := "catena"
	if f.ForCluster {
		program = "catena-cluster"
	}
	work, err := readWork()
	switch {
	case err != nil:
	case result.Outcome == engine.Done:
		err = f.writeResult(engine.Plain(result.Output), work)
	default:
		err = f.writeProgress(work)
	}
	switch {
	case err == nil:
		return ending
	case result.Outcome == engine.Done:
		return fmt.Errorf("%s was not written: %w\nThe run keeps its result: %s resume %s --output FILE%s", f.path, err, program, result.Run, f.console.HomeFlags)
	}
	return errors.Join(fmt.Errorf("%s was not written: %w", f.path, err), ending)
}

func (f *OutputFile) writeResult(value any, work *session.Work) error {
	items, isList := value.([]any)
	switch {
	case hasExtension(f.path, ".json"):
		return f.writeJSON([]any{value})
	case !isList:
		items = []any{value}
	}
	if !hasExtension(f.path, ".csv") {
		return f.writeJSON(items)
	}
	if text, isText := value.(string); isText && isFromToCSV(text) {
		return f.writeSheet(text)
	}
	inputs, isBatch := work.Input.([]any)
	rows := inputs
	if !isList || len(items) != len(inputs) || !work.Graph.ResultFollowsInput() {
		rows = rowsBehind(items, work)
	}
	records := make([]record, len(items))
	for i, item := range items {
		records[i].result = item
		if rows != nil {
			records[i].input = rows[i]
		}
	}
	if err := f.writeCSV(records, work.Origin); err != nil {
		return err
	}
	if isBatch && len(inputs) > 0 && len(records) > 0 && records[0].input == nil && !carriesColumns(items[0], inputs[0]) {
		tell(f.path, "warning: the input's columns are left out, since the result may not have one item for each row, in order. "+
			"To keep them, have the map's body give {item: input, …}")
	}
	return nil
}

func carriesColumns(result, input any) bool {
	object, isObject := result.(map[string]any)
	return isObject && hasKeysOf(object, input)
}

func (f *OutputFile) writeProgress(work *session.Work) error {
	progress := work.Progress
	if progress == nil || len(progress.Items) == 0 {
		tell(f.path, "not written, since the run has no result and no finished items")
		return nil
	}
	records, finished := recordsSoFar(work)
	if _, err := os.Stat(f.path); err == nil && finished == 0 {
		tell(f.path, "left as it was, since no item has finished")
		return nil
	}
	results := make([]any, len(records))
	for i, r := range records {
		results[i] = r.result
	}
	var err error
	switch {
	case hasExtension(f.path, ".csv"):
		err = f.writeCSV(records, work.Origin)
	case hasExtension(f.path, ".json"):
		err = f.writeJSON([]any{results})
	default:
		err = f.writeJSON(results)
	}
	if err == nil {
		tell(f.path, fmt.Sprintf("%d of %d items are finished, and written as task %q gave them. The rest have an error", finished, len(records), progress.Task))
	}
	return err
}

// writeJSON writes a line for each value.
func (f *OutputFile) writeJSON(values []any) error {
	return replaceFile(f.path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		for _, value := range values {
			if err := encoder.Encode(value); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *OutputFile) writeCSV(records []record, origin session.InputOrigin) error {
	table := tableOf(records, origin.Columns)
	if origin.Separator == ";" { // the spreadsheet that saved it expects the same
		table.Separator = ';'
	}
	for _, note := range table.Notes {
		tell(f.path, note)
	}
	return f.writeSheet(table.CSV())
}

// isFromToCSV reports whether a text is a table just as toCSV writes one, and so holds no formula.
func isFromToCSV(text string) bool {
	table, err := sheet.Read(text, sheet.Limits{Rows: chains.MaxValueItems, Cells: chains.MaxValueItems})
	return err == nil && len(table.Rows) > 0 && table.CSV() == text
}

func (f *OutputFile) writeSheet(text string) error {
	// Without the mark Excel reads UTF-8 as a legacy encoding, and a file that starts with ID as another format.
	mark := ""
	if strings.HasPrefix(text, "ID") || strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		mark = "\ufeff"
	}
	return replaceFile(f.path, func(w io.Writer) error {
		_, err := io.WriteString(w, mark+text)
		return err
	})
}
