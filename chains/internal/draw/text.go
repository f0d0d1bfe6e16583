package draw

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// A notation is a graph language, as format strings. Ids come first, then labels.
type notation struct {
	task                           func(id, label string, l look) string
	end, openBox, closeBox         string
	plain, labelled, failure, into string
	lineBreak                      string
	escape                         func(string) string
}

// Mermaid draws a figure as a flowchart.
func Mermaid(f *Figure) string {
	var b strings.Builder
	fmt.Fprintf(&b, "---\ntitle: %s\n---\nflowchart TD\n", strconv.Quote(f.Caption))
	notation{
		task: mermaidTask, end: `%s(["%s"])`, openBox: `subgraph %s["%s"]`, closeBox: "end",
		plain: "%s --> %s", labelled: `%[1]s -->|"%[3]s"| %[2]s`, failure: `%[1]s -.->|"%[3]s"| %[2]s`, into: "%s === %s",
		lineBreak: "<br>", escape: escapeMermaid,
	}.write(&b, f, "  ")
	for _, l := range f.looksUsed() {
		fmt.Fprintf(&b, "  classDef %sTask fill:%s,stroke:%s,color:%s\n", l.name, l.fill, l.stroke, inkColour)
	}
	return b.String()
}

func mermaidTask(id, label string, l look) string {
	task := id + fmt.Sprintf(l.mermaid, label)
	if l.name == "" {
		return task
	}
	return task + ":::" + l.name + "Task"
}

func dotTask(id, label string, l look) string {
	if l.dot == "" {
		return fmt.Sprintf(`%s [label="%s"];`, id, label)
	}
	return fmt.Sprintf(`%s [label="%s", %s, fillcolor="%s", color="%s"];`, id, label, l.dot, l.fill, l.stroke)
}

// DOT draws a figure for Graphviz.
func DOT(f *Figure) string {
	var b strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	fmt.Fprintf(&b, `digraph chain {
  graph [label="%s", labelloc=t, fontname=Helvetica, style=rounded, color=gray60];
  node [shape=box, style=rounded, fontname=Helvetica, fontsize=12];
  edge [fontname=Helvetica, fontsize=10];
`, escape(f.Caption))
	notation{
		task: dotTask, end: `%s [label="%s", shape=oval];`, openBox: `subgraph cluster_%s { label="%s";`, closeBox: "}",
		plain: "%s -> %s;", labelled: `%s -> %s [label="%s"];`, into: "%s -> %s [style=bold, arrowhead=none];",
		failure:   `%s -> %s [label="%s", style=dashed, color=firebrick, fontcolor=firebrick];`,
		lineBreak: `\n`, escape: escape,
	}.write(&b, f, "  ")
	b.WriteString("}\n")
	return b.String()
}

func (n notation) write(b *strings.Builder, f *Figure, indent string) {
	line := func(format string, args ...any) { fmt.Fprintf(b, indent+format+"\n", args...) }
	for _, node := range f.Nodes {
		if node.IsEnd {
			line(n.end, node.ID, node.Title)
			continue
		}
		lines := append([]string{node.Title, node.Detail}, node.summary()...)
		line("%s", n.task(node.ID, n.label(lines...), looks[node.Kind]))
		for _, body := range node.Bodies {
			line(n.openBox, body.ID, n.label(body.Caption))
			n.write(b, body, indent+"  ")
			line(n.closeBox)
			line(n.into, node.ID, body.Nodes[0].ID)
		}
	}
	for _, arrow := range f.Arrows {
		from, to := f.Nodes[arrow.From].ID, f.Nodes[arrow.To].ID
		switch {
		case arrow.OnFailure:
			line(n.failure, from, to, n.label(arrow.Conditions...))
		case arrow.Conditions != nil:
			line(n.labelled, from, to, n.label(arrow.Conditions...))
		default:
			line(n.plain, from, to)
		}
	}
}

func (n notation) label(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = n.escape(line)
	}
	return strings.Join(escaped, n.lineBreak)
}

// escapeMermaid writes as an entity whatever is not known to be safe. Quotes are
// not enough: within them Mermaid still reads directives, Markdown, HTML, icons,
// maths and the statement "direction TB".
func escapeMermaid(text string) string {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var b strings.Builder
	runes := []rune(text)
	for i, r := range runes {
		inside := i > 0 && i < len(runes)-1
		safe := inWord(r) || r > unicode.MaxLatin1 && !unicode.IsSpace(r) || strings.ContainsRune("(,=?/×", r)
		switch r {
		case ' ':
			safe = inside && !strings.HasSuffix(b.String(), "direction")
		case ')':
			safe = !unicode.IsDigit(runes[0])
		case '_', '-', '.':
			safe = inside && inWord(runes[i-1]) && inWord(runes[i+1]) && !strings.HasSuffix(b.String(), "www")
		}
		if safe {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
