package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/schemas"
)

const (
	maxInputBytes = 64 << 20
	// A cluster's run holds its input in one worker's memory.
	maxClusterInputBytes = 256 << 20
)

// An inputType is a value of --input-type.
type inputType struct {
	name string
	// prose can be put together from several parts.
	prose bool
	// batch gives a list with an item for each line.
	batch   bool
	convert func(text string) (any, error)
}

var inputTypes = []inputType{
	{name: "string", prose: true, convert: func(text string) (any, error) { return text, nil }},
	{name: "chat", prose: true, convert: toHistory},
	{name: "json", convert: toJSON},
	{name: "int", convert: toInt},
	{name: "lines", batch: true, convert: toLines},
	{name: "jsonl", batch: true, convert: toJSONLines},
}

func toHistory(text string) (any, error) {
	return &engine.History{Messages: []*llm.Message{{Role: llm.User, Content: text}}}, nil
}

func toJSON(text string) (any, error) {
	if !isText(text) {
		return nil, Usagef("--input-type json: the input is not UTF-8 text: save the file as UTF-8")
	}
	value, err := chains.DecodeJSON([]byte(text))
	if err != nil {
		return nil, Usagef("--input-type json: the input is not JSON: %w", err)
	}
	return value, nil
}

func toInt(text string) (any, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return nil, Usagef("--input-type int: the input %.40q is not a whole number of at most %d bits", text, strconv.IntSize)
	}
	return n, nil
}

// InputFlags are the flags that give a run its input.
type InputFlags struct {
	// ForCluster takes a larger input, with any number of items.
	ForCluster bool

	input string
	kind  typeFlag
}

// Register adds --input to a command.
func (f *InputFlags) Register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.input, "input", "", "the input: `text`, or @FILE for a file's text")
}

// RegisterType adds --input-type to a command.
func (f *InputFlags) RegisterType(cmd *cobra.Command) {
	cmd.Flags().Var(&f.kind, "input-type", typeNames())
}

// Given reports whether the command line holds any input.
func (f *InputFlags) Given(words []string) bool { return len(words) > 0 || f.input != "" }

// Read gives the input of a run of graph. Only a chain that was named may have none.
func (f *InputFlags) Read(words []string, graph *chains.Graph, named bool) (any, error) {
	text, err := f.Text(words, func() (bool, error) { return ReadsText(graph), nil })
	if err != nil {
		return nil, err
	}
	if !named && strings.TrimSpace(text) == "" {
		return nil, Usagef(`nothing to do: give words (catena run "Explain this project"), --input or piped text, or name a chain (catena run --chain repo-report)`)
	}
	return f.Value(text)
}

// Text joins the words, --input and piped stdin, with a blank line between them.
// Since a pipe that nobody writes to never ends, it is read only if used says
// that a text has a use, or if the one value of another type has not been given.
func (f *InputFlags) Text(words []string, used func() (bool, error)) (string, error) {
	if kind := inputTypes[f.kind]; kind.batch && (len(words) > 0 || f.input == "" && !stdinIsPiped()) {
		return "", Usagef("--input-type %s reads its items from --input @FILE or from a pipe, and takes no words", kind.name)
	}
	parts := []string{strings.Join(words, " "), f.input}
	if path, ok := strings.CutPrefix(f.input, "@"); ok {
		text, err := f.readFile(path)
		if err != nil {
			return "", Usagef("--input: %w", err)
		}
		parts[1] = text
	}
	if !inputTypes[f.kind].prose {
		used = func() (bool, error) { return !f.Given(words), nil }
	}
	piped, err := f.readPipe(used)
	parts = slices.DeleteFunc(append(parts, piped), func(part string) bool { return part == "" })
	return strings.Join(parts, "\n\n"), err
}

// Value converts the text as --input-type says.
func (f *InputFlags) Value(text string) (any, error) {
	if inputTypes[f.kind].batch && !f.ForCluster && hasMoreItems(text, engine.MaxItems) {
		return nil, Usagef("%s: there are more than 100,000 items, which is the limit for a batch: split it, or run it with catena-cluster", f.source())
	}
	value, err := inputTypes[f.kind].convert(text)
	if err != nil && inputTypes[f.kind].batch {
		return nil, Usagef("%s: %w", f.source(), err)
	}
	return value, err
}

func (f *InputFlags) source() string {
	if path, ok := strings.CutPrefix(f.input, "@"); ok {
		return path
	} else if f.input != "" {
		return "--input"
	}
	return "stdin"
}

func (f *InputFlags) readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return f.readText(file, path)
}

func (f *InputFlags) readPipe(used func() (bool, error)) (string, error) {
	if !stdinIsPiped() {
		return "", nil
	}
	if used, err := used(); !used {
		return "", err
	}
	// A slow writer and none at all look the same, so say what the wait is for.
	note := time.AfterFunc(3*time.Second, func() {
		fmt.Fprintln(os.Stderr, "Waiting for the input on stdin to end. If there is none, add </dev/null.")
	})
	defer note.Stop()
	return f.readText(os.Stdin, "stdin")
}

func stdinIsPiped() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

func (f *InputFlags) readText(r io.Reader, name string) (string, error) {
	limit := maxInputBytes
	if f.ForCluster {
		limit = maxClusterInputBytes
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", Usagef("%s holds more than the %d MiB that an input may have: split it, or let the chain read it with a file tool", name, limit>>20)
	}
	data, err = schemas.DecodeText(data)
	return string(data), err
}

// typeFlag is an index into inputTypes.
type typeFlag int

func (t *typeFlag) String() string { return inputTypes[*t].name }
func (t *typeFlag) Type() string   { return "type" }

func (t *typeFlag) Set(name string) error {
	i := slices.IndexFunc(inputTypes, func(kind inputType) bool { return kind.name == name })
	if i < 0 {
		return fmt.Errorf("use one of %s", typeNames())
	}
	*t = typeFlag(i)
	return nil
}

func typeNames() string {
	names := make([]string, len(inputTypes))
	for i, kind := range inputTypes {
		names[i] = kind.name
	}
	return strings.Join(names, "|")
}
