package chains_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/chains"
)

func drawn(t *testing.T, text, format string, opts chains.Options) string {
	t.Helper()
	graph, found := chains.Compile(chains.Source{Name: "drawn.json", Text: text}, opts)
	if found.Err() != nil {
		t.Fatal(found.Err())
	}
	picture, err := chains.Draw(graph, format)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func textsOfSVG(t *testing.T, svg string) (texts []string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.CharData:
			texts = append(texts, string(token))
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "title", "g", "rect", "path", "text"}, token.Name.Local) {
				t.Errorf("the SVG has a <%s>", token.Name.Local)
			}
		}
	}
}

func TestDrawShowsBranchesFailuresAndBodies(t *testing.T) {
	const chain = `{"id": "c", "tasks": [
		{"id": "a", "handler": "eval", "expr": "input", "transition": {"on_failure": "oops", "branches": [
			{"operator": "equals", "when": "x", "goto": "both"}, {"if": "output == 2", "goto": "both"}, {"operator": "default", "goto": "end"}]}},
		{"id": "both", "handler": "parallel", "run": {"left": [{"id": "l", "handler": "noop"}]}},
		{"id": "oops", "handler": "raise_error"}]}`
	const want = `---
title: "c"
---
flowchart TD
  n1["a<br>eval"]
  n2["both<br>parallel"]
  subgraph b2["left"]
    n3["l<br>noop"]
  end
  n2 === n3
  n4>"oops<br>raise_error"]:::errorTask
  n5(["end"])
  n1 -->|"= x<br>if output == 2"| n2
  n1 -->|"otherwise"| n5
  n1 -.->|"on failure"| n4
  n2 --> n5
  classDef errorTask fill:#fff1f0,stroke:#cf222e,color:#1f2328
`
	if got := drawn(t, chain, "mermaid", chains.Options{}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for _, format := range []string{"dot", "svg"} {
		picture := drawn(t, chain, format, chains.Options{})
		for _, part := range []string{"if output == 2", "otherwise", "on failure", "left", "dash"} {
			if !strings.Contains(picture, part) {
				t.Errorf("the %s lacks %q", format, part)
			}
		}
	}
	if _, err := chains.Draw(&chains.Graph{}, "png"); err == nil || !strings.Contains(err.Error(), "mermaid, dot or svg") {
		t.Errorf("png gave %v", err)
	}
}

func TestDrawKeepsLabelsAsText(t *testing.T) {
	spelt := strings.NewReplacer("\x00", `\x00`, "\x1b", `\x1b`, "\n", `\n`, "\u202e", `\u202e`, "\uffff", `\uffff`)
	mermaidLabel, dotLabel := regexp.MustCompile(`n1\["([^"]*)<br>parallel<br>([^"]*)"\]\n`), regexp.MustCompile(`n1 \[label="((?:[^"\\]|\\.)*)\\nparallel\\n(?:[^"\\]|\\.)*"\];\n`)
	mermaidEntity, mermaidSyntax := regexp.MustCompile(`#(\d+;)`), regexp.MustCompile("[\"<>&%`*$:#|\\\\]|direction ")
	for _, name := range []string{
		`a"] --> b["`, `it's \N \`, "</text></svg></script><script>", "]]>", "-->", "<!--", "x\nend", "%%{init: {}}%%", "`**b**`",
		"&amp; #35;", "direction TB", "fa:fa-car $$x$$", "\x00\x1b[2J", "a\u202eb\uffff",
	} {
		quoted, _ := json.Marshal(name)
		chain := fmt.Sprintf(`{"id": %s, "tasks": [{"id": %[1]s, "description": %[1]s, "handler": "parallel", "run": {%[1]s: [
			{"id": "x", "handler": "eval", "expr": "input", "transition": {"branches": [
				{"operator": "equals", "when": %[1]s, "goto": "end"}, {"operator": "default", "goto": "end"}]}}]}}]}`, quoted)
		want := spelt.Replace(name)
		if texts := textsOfSVG(t, drawn(t, chain, "svg", chains.Options{})); !slices.Contains(texts, want) || !slices.Contains(texts, "= "+want) {
			t.Errorf("%q is not among the SVG's texts %q", want, texts)
		}
		label := mermaidLabel.FindStringSubmatch(drawn(t, chain, "mermaid", chains.Options{}))
		if label == nil || mermaidSyntax.MatchString(mermaidEntity.ReplaceAllString(label[1]+label[2], "")) ||
			html.UnescapeString(mermaidEntity.ReplaceAllString(label[1], "&#$1")) != want {
			t.Errorf("%q in Mermaid is %q", want, label)
		}
		label = dotLabel.FindStringSubmatch(drawn(t, chain, "dot", chains.Options{}))
		if label == nil || html.UnescapeString(strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(label[1])) != want {
			t.Errorf("%q in DOT is %q", want, label)
		}
	}
}

func TestDrawLeavesSharedChainsClosedPastALimit(t *testing.T) {
	level := func(name string) string {
		if len(name) == 12 {
			return `{"id": "leaf", "tasks": [{"id": "a", "handler": "noop"}]}`
		}
		return fmt.Sprintf(`{"id": %q, "tasks": [{"id": "p", "handler": "parallel", "run": {"a": %[1]q, "b": %[1]q}}]}`, name+"x")
	}
	svg := drawn(t, level(""), "svg", chains.Options{Resolve: func(name string, _ chains.Source) (chains.Source, error) {
		return chains.Source{Name: name, Text: level(name)}, nil
	}})
	if !slices.Contains(textsOfSVG(t, svg), "not drawn") || len(svg) > 1<<20 {
		t.Errorf("the picture has %d bytes, and should be small and say what is not drawn", len(svg))
	}
}
