package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// A Piece is a part of a slash command's prompt: a text, or a shell line whose output goes in its place.
type Piece struct {
	Text  string `json:"text,omitempty"`
	Shell string `json:"shell,omitempty"`
}

// PromptFilled holds the text that a run's [RunStarted.Pieces] have come to.
type PromptFilled struct {
	Place
	Text string `json:"text"`
}

// Type implements [Event].
func (PromptFilled) Type() string { return "prompt_filled" }

const inlinePart = "inline"

// IsInline reports whether a is the call of a slash command's shell line or handler, which lies in no step.
func (a Address) IsInline() bool {
	return a.Parent() == "" && strings.HasPrefix(string(a), string(Address("").Part(inlinePart)))
}

// FillPrompt runs the pieces' shell lines through the gate, before a run of graph, and gives the whole text.
// A line that fails says so in its place, and one that may not run fails the run.
func FillPrompt(host Host, graph *chains.Graph, features Features, pieces []Piece) (string, error) {
	f := newFrame(graph, "", nil)
	f.features, f.meter = &features, features.outerMeter()
	var text strings.Builder
	lines := 0
	for _, piece := range pieces {
		text.WriteString(piece.Text)
		if piece.Shell == "" {
			continue
		}
		lines++
		output, err := f.runInline(host, inlinePart+strconv.Itoa(lines), piece.Shell)
		if err != nil {
			return "", err
		}
		text.WriteString(output)
	}
	return text.String(), host.Emit(PromptFilled{Place{f.at.Part("prompt")}, text.String()})
}

// runInline gives its call an id, as a model would. The output is for a model, so it must be
// treated like any other that is: secrets hidden, withheld files not shown by git, and the size bounded.
func (f *frame) runInline(host Host, id, line string) (string, error) {
	at := f.at.Part(id)
	args, _ := json.Marshal(map[string]string{"command": line}) // any text is JSON
	g, err := f.openGate(host, at, Invocation{Call: tools.Call{ID: id, Toolset: schemas.ShellToolset, Tool: schemas.ShellToolset, Args: args}})
	if err != nil {
		return "", err
	}
	res, err := g.pass(host)
	if err != nil {
		return "", err
	}
	ran, isCommand := res.Command()
	if !isCommand {
		return "", &Failure{g.at, fmt.Errorf("the prompt was not sent, since it needs the output of `%s`: %s", line, res.Text)}
	}
	output := joinLines(ran.Stdout, ran.Stderr, res.Remark)
	var remarks []string
	if ran.Truncated {
		remarks = append(remarks, "printed too much, so its output was cut")
	}
	if !ran.Success {
		remarks = append(remarks, "failed: "+cmp.Or(ran.Error, ran.Signal, "exit status "+strconv.Itoa(ran.ExitCode)))
	}
	if len(remarks) == 0 {
		return cmp.Or(output, "(no output)"), nil
	}
	remark := fmt.Sprintf("`%s` %s", line, strings.Join(remarks, ", and "))
	return joinLines(output, "("+remark+")"), host.Emit(Noticed{Place{at}, remark})
}

// joinLines puts each text that is not empty on lines of its own.
func joinLines(texts ...string) string {
	var lines []string
	for _, text := range texts {
		if text = strings.TrimRight(text, "\r\n"); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}
