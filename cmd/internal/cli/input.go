package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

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
	// batch gives a list with an item for each line or row.
	batch bool
	// convert is nil for csv, which gives more than a value.
	convert func(text string) (any, error)
}

var inputTypes = []inputType{
	{name: "string", prose: true, convert: func(text string) (any, error) { return text, nil }},
	{name: "chat", prose: true, convert: toHistory},
	{name: "json", convert: toJSON},
	{name: "int", convert: toInt},
	{name: "lines", batch: true, convert: toLines},
	{name: "jsonl", batch: true, convert: toJSONLines},
	{name: csvType, batch: true},
}

func toHistory(text string) (any, error) {
	return &engine.History{Messages: []*llm.Message{{Role: llm.User, Content: text}}}, nil
}

func toJSON(text string) (any, error) {
	value, err := chains.DecodeJSON([]byte(text))
	if errors.Is(err, chains.ErrUnfitValue) {
		return nil, Usagef("--input-type json: %w", err)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n")
		err = fmt.Errorf("%w, at line %d", err, line)
	}
	if err != nil {
		return nil, Usagef("--input-type json: the input is not JSON: %w", err)
	}
	return value, nil
}

func toInt(text string) (any, error) {
	digits := strings.TrimSpace(text)
	if err := chains.CheckJSON([]byte(digits)); err != nil {
		return nil, Usagef("--input-type int: %w", err)
	}
	n, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		return nil, Usagef("--input-type int: the input %.40q is not a whole number", text)
	}
	return chains.DecodeJSON([]byte(n.String()))
}

// InputFlags are the flags that give a run its input.
type InputFlags struct {
	// ForCluster takes a larger input, with any number of items.
	ForCluster bool

	input  string
	images []string
	kind   typeFlag
	// columns and separator are those of a spreadsheet that has been read.
	columns   []string
	separator rune
}

// Register adds --input and --image to a command.
func (f *InputFlags) Register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.input, "input", "", "the input: `text`, or @FILE for a file's text")
	cmd.Flags().StringArrayVar(&f.images, "image", nil, "show the model the image in this `file`; may be repeated")
}

// RegisterType adds --input-type to a command.
func (f *InputFlags) RegisterType(cmd *cobra.Command) {
	cmd.Flags().Var(&f.kind, "input-type", typeNames())
}

// Given reports whether the command line holds any input.
func (f *InputFlags) Given(words []string) bool {
	return len(words) > 0 || f.input != "" || len(f.images) > 0
}

// A Message is what the words, --input and piped stdin hold.
type Message struct {
	// Text has a blank line between its parts.
	Text   string
	Images []llm.Image
}

// IsEmpty reports whether the message holds nothing but blanks.
func (m Message) IsEmpty() bool { return strings.TrimSpace(m.Text) == "" && len(m.Images) == 0 }

func (m *Message) addText(text string) {
	if m.Text != "" && text != "" {
		m.Text += "\n\n"
	}
	m.Text += text
}

// Read gives the input of a run of graph. Only a chain that was named may have none.
func (f *InputFlags) Read(words []string, graph *chains.Graph, named bool) (any, error) {
	message, err := f.Message(words, func() (bool, error) { return graph.ReadsText(), nil })
	switch {
	case err != nil:
		return nil, err
	case !named && message.IsEmpty():
		return nil, Usagef(`nothing to do: give words (catena run "Explain this project"), --input or piped text, or name a chain (catena run --chain repo-report)`)
	case len(message.Images) > 0:
		return imageInput(message, graph)
	}
	return f.Value(message.Text)
}

// IsText reports whether the input is taken as plain text.
func (f *InputFlags) IsText() bool { return f.kind == 0 }

// Message joins the words, --input and piped stdin, and refuses what is neither text nor an image.
// Since a pipe that nobody writes to never ends, it is read only if used says
// that a text has a use, or if the one value of another type has not been given.
func (f *InputFlags) Message(words []string, used func() (bool, error)) (m Message, err error) {
	if kind := inputTypes[f.kind]; kind.batch && (len(words) > 0 || f.input == "" && !stdinIsPiped()) {
		return m, Usagef("--input-type %s reads its items from --input @FILE or from a pipe, and takes no words", kind.name)
	}
	m.addText(strings.Join(words, " "))
	path, isFile := strings.CutPrefix(f.input, "@")
	if !isFile {
		m.addText(f.input)
	}
	if !utf8.ValidString(m.Text) {
		return m, Usagef("the words on the command line are not UTF-8 text: set the terminal to UTF-8, or convert them with iconv")
	}
	if isFile {
		if err := f.addFile(&m, path); err != nil {
			return m, err
		}
	}
	for _, path := range f.images {
		if err := f.addImageFile(&m, path); err != nil {
			return m, err
		}
	}
	if !inputTypes[f.kind].prose {
		used = func() (bool, error) { return !f.Given(words), nil }
	}
	err = f.addPipe(&m, used)
	return m, err
}

// Value converts the text as --input-type says.
func (f *InputFlags) Value(text string) (any, error) {
	if f.kind.String() == csvType {
		return f.readSheet(text)
	}
	f.warnOfSheetAsLines()
	if inputTypes[f.kind].batch && !f.ForCluster && hasMoreItems(text, engine.MaxItems) {
		return nil, f.tooManyItems()
	}
	value, err := inputTypes[f.kind].convert(text)
	if err != nil && inputTypes[f.kind].batch {
		return nil, Usagef("%s: %w", f.source(), err)
	}
	return value, err
}

func (f *InputFlags) tooManyItems() error {
	return Usagef("%s: there are more than 100,000 items, which is the limit for a batch: split it, or run it with catena-cluster", f.source())
}

func (f *InputFlags) source() string {
	if path, ok := strings.CutPrefix(f.input, "@"); ok {
		return path
	} else if f.input != "" {
		return "--input"
	}
	return "stdin"
}

func (f *InputFlags) addFile(m *Message, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return Usagef("--input: %w", err)
	}
	defer file.Close()
	return f.add(m, file, path)
}

func (f *InputFlags) addPipe(m *Message, used func() (bool, error)) error {
	if !stdinIsPiped() {
		return nil
	}
	if used, err := used(); !used {
		return err
	}
	// A slow writer and none at all look the same, so say what the wait is for.
	note := time.AfterFunc(3*time.Second, func() {
		fmt.Fprintln(os.Stderr, "Waiting for the input on stdin to end. If there is none, add </dev/null.")
	})
	defer note.Stop()
	return f.add(m, os.Stdin, "stdin")
}

func stdinIsPiped() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

func (f *InputFlags) add(m *Message, r io.Reader, name string) error {
	limit := maxInputBytes
	if f.ForCluster {
		limit = maxClusterInputBytes
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return Usagef("the input: %w", err)
	}
	if len(data) > limit {
		return Usagef("%s holds more than the %d MiB that an input may have: split it, or let the chain read it with a file tool", name, limit>>20)
	}
	if image := llm.ImageOf(data); image != nil {
		return f.addImage(m, *image, name)
	}
	text, err := schemas.ReadText(data)
	if err != nil {
		return Usagef("%s: %w", name, f.explainSheet(err, data))
	}
	m.addText(text)
	return nil
}

func (f *InputFlags) addImage(m *Message, image llm.Image, name string) error {
	if kind := inputTypes[f.kind]; !kind.prose {
		return Usagef("%s is an image, and --input-type %s takes text: leave the type out, to send the image to a model", name, kind.name)
	}
	if len(image.Data) > llm.MaxImageBytes {
		return Usagef("%s is an image larger than %d MiB: scale it down", name, llm.MaxImageBytes>>20)
	}
	m.Images = append(m.Images, image)
	return nil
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
