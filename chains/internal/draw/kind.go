package draw

// A Kind is what a node does, as far as its look tells.
type Kind int

// The kinds. Plain is any step that needs nothing from outside the run.
const (
	Plain Kind = iota
	Model
	Agent
	Tool
	Question
	Wait
	Failure
)

// A look tells a kind by its shape in every format. Colour only adds to that.
type look struct {
	name         string
	fill, stroke string
	mermaid      string // a format for the label
	dot          string // attributes
	// In SVG a box has corners of this radius, and an icon: a path in a square of 14 pixels.
	radius int
	icon   string
}

const sparkle = "M7 0Q8 6 14 7Q8 8 7 14Q6 8 0 7Q6 6 7 0z"

var looks = [...]look{
	Plain: {fill: "#f6f8fa", stroke: lineColour, mermaid: `["%s"]`, radius: 6},
	Model: {
		name: "model", fill: "#f5efff", stroke: "#8250df", mermaid: `{{"%s"}}`, dot: "shape=hexagon, style=filled",
		radius: 18, icon: sparkle,
	},
	Agent: {
		name: "agent", fill: "#f5efff", stroke: "#8250df", mermaid: `[/"%s"\]`, dot: "shape=hexagon, peripheries=2, style=filled",
		radius: 18, icon: "M12.5 4A6.2 6.2 0 1 0 13.2 8M13 0V4H9M7 4.5L9.5 7L7 9.5L4.5 7z",
	},
	Tool: {
		name: "tool", fill: "#e9f9ee", stroke: "#1a7f37", mermaid: `[["%s"]]`, dot: "shape=component, style=filled",
		icon: "M1 3L6 7L1 11M7 12H13",
	},
	Question: {
		name: "question", fill: "#fff8d9", stroke: "#9a6700", mermaid: `[/"%s"/]`, dot: "shape=parallelogram, style=filled",
		radius: 6, icon: "M3.5 4.5A3.5 3.2 0 1 1 8.3 7.4Q7 8 7 9.8M7 12.6V13",
	},
	Wait: {
		name: "wait", fill: "#e6f4ff", stroke: "#0969da", mermaid: `[\"%s"/]`, dot: "shape=invtrapezium, style=filled",
		radius: 6, icon: "M2 1H12L2 13H12z",
	},
	Failure: {
		name: "error", fill: "#fff1f0", stroke: failureColour, mermaid: `>"%s"]`, dot: "shape=octagon, style=filled",
		radius: 6, icon: "M2 2L12 12M12 2L2 12",
	},
}

// looksUsed lists the looks of a figure's nodes, however deep, but for the plain one.
func (f *Figure) looksUsed() (used []look) {
	var seen [len(looks)]bool
	f.markKinds(&seen)
	for kind, l := range looks {
		if seen[kind] && Kind(kind) != Plain {
			used = append(used, l)
		}
	}
	return used
}

func (f *Figure) markKinds(seen *[len(looks)]bool) {
	for _, node := range f.Nodes {
		seen[node.Kind] = true
		for _, body := range node.Bodies {
			body.markKinds(seen)
		}
	}
}
