package report

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// What every form of a transcript says alike.

var headings = map[Kind]string{
	Prompt: "You", Command: "You", Answer: "Agent", Thinking: "Thinking", Output: "Catena", Notice: "Note", Tool: "Tool",
	Lane: "Lane", Question: "Question", Tasks: "Tasks", Compaction: "Compaction", Stopped: "Turn",
}

func (t *Transcript) title() string { return cmp.Or(t.Title, "Untitled session") }

func (t *Transcript) facts() string {
	return "Session " + t.ID + " · " + t.Updated.Format("2 Jan 2006, 15:04 MST") + " · " + t.Dir
}

// trouble is the status, unless all went well.
func (e *Entry) trouble() engine.Outcome {
	if e.Status == engine.Done {
		return ""
	}
	return e.Status
}

// verdict says how a question or an approval was answered.
func (e *Entry) verdict() string {
	a := e.Answer
	if a == nil || a.By == engine.ByNobody {
		if e.Kind == Question {
			return "No answer"
		}
		return ""
	}
	said := "Refused (" + string(a.By) + ")"
	switch {
	case a.Approved && len(a.Value) > 0:
		said = "Answer: " + chains.Text(shallowPlain(a.Value))
	case a.Approved:
		said = "Approved (" + string(a.By) + ")"
	}
	if a.Always {
		said += ", always"
	}
	if a.Reason != "" {
		said += ": " + a.Reason
	}
	return said
}

// arguments leaves out those that the diff already shows.
func (e *Entry) arguments() string {
	if e.Diff != "" || len(e.Args) <= len("null") {
		return ""
	}
	return indented(e.Args, 8*len(e.Args)+lineLimit)
}

func (e *Entry) checklist() string {
	marks := map[string]string{"completed": "[x] ", "in_progress": "[>] "}
	lines := make([]string, len(e.Tasks))
	for i, task := range e.Tasks {
		lines[i] = cmp.Or(marks[task.Status], "[ ] ") + oneLine(task.Content)
	}
	return strings.Join(lines, "\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(visible(text)), " ") }

func fileName(file engine.Attachment) string { return cmp.Or(file.Path(), file.URI, file.Name) }

// dataURL is empty for a type that could hold more than a picture, as SVG can.
func dataURL(image llm.Image) string {
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MIMEType) {
		return ""
	}
	return "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

func describeImage(image llm.Image) string {
	return "An image: " + image.MIMEType + ", " + count(len(image.Data), "byte")
}
