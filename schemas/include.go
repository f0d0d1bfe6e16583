package schemas

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// A value may be written in parts, or in another file. The methods here put the
// whole value in its place, so that what reads a document sees one form only, and
// remember where it came from, so that a finding still points at what was written.

// JoinLines makes one string of the array of strings at pointer, and leaves any other value alone.
func (d *Document) JoinLines(pointer string) {
	n, found := d.root.find(pointer)
	if !found || n.kind != arrayNode || slices.ContainsFunc(n.children, func(line *node) bool { return line.kind != stringNode }) {
		return
	}
	texts := make([]string, len(n.children))
	for i, line := range n.children {
		texts[i] = line.text
	}
	n.lines = n.children
	n.setText(strings.Join(texts, "\n"))
}

// IncludeText puts a file's text in place of the value at pointer.
func (d *Document) IncludeText(pointer, name, text string) {
	if n, found := d.root.find(pointer); found {
		n.setText(text)
		d.include(n, &source{name: name, text: []byte(text)}, 0)
	}
}

// Include puts another document, which must not be used again, in place of the value at pointer.
func (d *Document) Include(pointer string, other *Document) {
	n, found := d.root.find(pointer)
	if !found {
		return
	}
	value := other.root
	n.kind, n.literal, n.text, n.children, n.byKey = value.kind, value.literal, value.text, value.children, value.byKey
	for _, child := range n.children {
		child.parent = n
	}
	d.include(n, other.source, value.offset)
}

func (d *Document) include(n *node, file *source, start int) {
	n.included = &inclusion{file, start}
	d.includes = append(d.includes, n)
}

// An inclusion is the file that holds a node's content. The node itself stays where the file is named.
type inclusion struct {
	*source
	start int
}

func (n *node) setText(text string) {
	n.kind, n.text, n.literal, n.children, n.byKey = stringNode, text, stringLiteral(text), nil, nil
}

func stringLiteral(text string) []byte {
	var literal bytes.Buffer
	encoder := json.NewEncoder(&literal)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSpace(literal.Bytes())
}

// sourceOf gives the file in which a node is written.
func (d *Document) sourceOf(n *node) *source {
	for above := n.parent; above != nil; above = above.parent {
		if above.included != nil {
			return above.included.source
		}
	}
	return d.source
}

// Inlined gives the document's text with what it includes written out, a text
// as an array of lines. The rest keeps its layout and comments.
func (d *Document) Inlined() string {
	var out strings.Builder
	at := 0
	for _, n := range slices.SortedFunc(slices.Values(d.includes), func(a, b *node) int { return a.offset - b.offset }) {
		if d.sourceOf(n) != d.source {
			continue // it is written out with what holds it
		}
		line := d.text[bytes.LastIndexByte(d.text[:n.offset], '\n')+1 : n.offset]
		indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
		out.Write(d.text[at:n.offset])
		out.WriteString(strings.ReplaceAll(n.writtenOut(), "\n", "\n"+string(indent)))
		at = n.end
	}
	out.Write(d.text[at:])
	return out.String()
}

func (n *node) writtenOut() string {
	if n.kind != stringNode || !strings.Contains(n.text, "\n") {
		return IndentJSON(string(n.appendJSON(nil)))
	}
	var lines []string
	for line := range strings.SplitSeq(n.text, "\n") {
		lines = append(lines, string(stringLiteral(line)))
	}
	return "[\n  " + strings.Join(lines, ",\n  ") + "\n]"
}
