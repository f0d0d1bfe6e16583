package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/catena/catena/internal/backticks"
)

// WriteText writes the transcript for a terminal: the words, and a line for each call.
func (t *Transcript) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s\n%s\n", oneLine(t.title()), oneLine(t.facts()))
	writeText(out, t.Entries, "")
	return out.Flush()
}

func writeText(out *bufio.Writer, entries []*Entry, indent string) {
	for _, e := range entries {
		switch e.Kind {
		case Thinking:
			continue
		case Prompt, Command:
			fmt.Fprintln(out)
		}
		head := indent + headings[e.Kind] + ":"
		for _, part := range []string{line(oneLine(e.Title)), string(e.trouble()), oneLine(e.verdict())} {
			if part != "" {
				head += "  " + part
			}
		}
		fmt.Fprintln(out, head)
		body := []string{e.checklist()}
		if e.Kind != Tool || e.trouble() != "" {
			body = append(body, e.Text)
		}
		for _, image := range e.Images {
			body = append(body, describeImage(image))
		}
		for _, file := range e.Files {
			body = append(body, "A file: "+fileName(file))
		}
		// Only headings start a line, so no text can pass for one.
		for row := range strings.Lines(visible(strings.Trim(strings.Join(body, "\n"), "\n"))) {
			fmt.Fprintln(out, strings.TrimRight(indent+"  "+row, " \n"))
		}
		writeText(out, e.Entries, indent+"    ")
	}
}

// WriteMarkdown writes the transcript as Markdown. Whatever a person, a model
// or a tool wrote is in a code block or span, where it cannot load or forge anything.
func (t *Transcript) WriteMarkdown(w io.Writer) error {
	m := markdown{bufio.NewWriter(w)}
	m.block("# " + codeSpan(t.title()))
	m.block(codeSpan(t.facts()))
	m.entries(t.Entries, 0)
	return m.out.Flush()
}

type markdown struct{ out *bufio.Writer }

func (m markdown) block(text string) {
	if text != "" {
		fmt.Fprint(m.out, text, "\n\n")
	}
}

func (m markdown) fenced(language, text string) {
	if text = strings.TrimRight(visible(text), "\n"); text != "" {
		fence := backticks.Fence(text)
		m.block(fence + language + "\n" + text + "\n" + fence)
	}
}

func (m markdown) entries(entries []*Entry, depth int) {
	for _, e := range entries {
		if e.Kind == Thinking {
			m.block("<details><summary>Thinking</summary>")
			m.fenced("text", e.Text)
			m.block("</details>")
			continue
		}
		level := min(3+depth, 6)
		if e.Kind == Prompt || e.Kind == Command {
			level = 2
		}
		head := strings.Repeat("#", level) + " " + headings[e.Kind]
		if e.Title != "" {
			head += " " + codeSpan(e.Title)
		}
		if e.trouble() != "" {
			head += " (" + string(e.Status) + ")"
		}
		m.block(head)
		m.body(e, depth)
	}
}

func (m markdown) body(e *Entry, depth int) {
	m.fenced("json", e.arguments())
	m.fenced("diff", e.Diff)
	m.fenced("text", e.checklist())
	language := "markdown"
	if e.Kind == Tool {
		language = "text"
	}
	m.fenced(language, e.Text)
	m.fenced("text", strings.Join(e.Choices, "\n"))
	m.block(codeSpan(e.verdict()))
	for _, image := range e.Images {
		if url := dataURL(image); url != "" {
			m.block("![An attached image](" + url + ")")
		} else {
			m.block(codeSpan(describeImage(image)))
		}
	}
	for _, file := range e.Files {
		m.block("Attached " + codeSpan(fileName(file)))
		m.fenced("text", file.Text)
	}
	m.entries(e.Entries, depth+1)
}

func codeSpan(text string) string {
	if text = strings.TrimSpace(strings.ReplaceAll(visible(text), "\n", " ")); text == "" {
		return ""
	}
	ticks := backticks.Beyond(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}
