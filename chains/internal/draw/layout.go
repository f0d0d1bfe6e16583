package draw

import (
	"cmp"
	"slices"
	"strconv"
)

// Sizes in pixels. The font is monospaced, so text can be measured without it.
const (
	nodeWidth, nodeHeight = 200, 44
	endWidth, endHeight   = 64, 24
	nodeGap, nodePadding  = 24, 12
	labelHeight, trackGap = 15, 12
	iconWidth             = 20 // with the gap after it
	captionHeight         = 24
	entryPort             = 12 // below a node's top
)

// A column is a figure laid out. An arrow to the next node goes straight down.
// The others are arcs: branches on the right and on_failure on the left.
type column struct {
	*Figure
	places        []nodePlace
	routes        []arrowRoute
	left          int // of the nodes
	width, height int
}

type nodePlace struct {
	y, width, height int
	inner            []*column
}

type arrowRoute struct {
	*Arrow
	lines []string
	y     int // where an arc leaves its node
	x     int // of an arc's upright part, from the nodes' left side
}

func (a *Arrow) isStraight() bool { return !a.OnFailure && a.To == a.From+1 }

func layOut(f *Figure) *column {
	c := &column{Figure: f, places: make([]nodePlace, len(f.Nodes)), routes: make([]arrowRoute, len(f.Arrows))}
	leaving := make([][]*arrowRoute, len(f.Nodes))
	for i, arrow := range f.Arrows {
		c.routes[i] = arrowRoute{Arrow: arrow, lines: slices.Clone(arrow.Conditions)}
		if n := len(arrow.Conditions); n > 0 && arrow.Taken > 1 {
			c.routes[i].lines[n-1] += " (×" + strconv.Itoa(arrow.Taken) + ")"
		}
		leaving[arrow.From] = append(leaving[arrow.From], &c.routes[i])
	}
	c.measureNodes()
	right, left, gap := 0, 0, 0
	for i, place := range c.places {
		place.y, gap = c.height+gap, nodeGap
		port := entryPort + 6
		for _, route := range leaving[i] {
			width := textWidth(route.lines...)
			switch {
			case route.isStraight():
				gap = max(gap, len(route.lines)*labelHeight+16)
				right = max(right, endWidth/2+8+width)
			case route.OnFailure:
				route.y, left = place.y+nodeHeight-10, max(left, width+8)
			default:
				port += max(len(route.lines), 1)*labelHeight + 3
				route.y, right = place.y+port, max(right, place.width+width+10)
			}
		}
		place.height = max(place.height, port+6)
		c.places[i], c.height, right = place, place.y+place.height, max(right, place.width)
	}
	c.left = c.assignTracks(true, left, -1)
	c.width = c.left + c.assignTracks(false, right, 1)
	return c
}

// measureNodes gives all tasks without bodies one width, so that their edges and labels line up.
func (c *column) measureNodes() {
	common := 0
	for i, node := range c.Nodes {
		c.places[i] = measureNode(node)
		if len(node.Bodies) == 0 {
			common = max(common, c.places[i].width)
		}
	}
	for i, node := range c.Nodes {
		if !node.IsEnd {
			c.places[i].width = max(c.places[i].width, common)
		}
	}
}

func measureNode(node *Node) nodePlace {
	if node.IsEnd {
		return nodePlace{width: endWidth, height: endHeight}
	}
	title := textWidth(node.Title)*13/11 + textWidth(node.badge()) + nodePadding
	if node.Kind != Plain {
		title += iconWidth
	}
	text := max(title, textWidth(node.Detail), textWidth(node.summary()...))
	place := nodePlace{width: max(nodeWidth, text+2*nodePadding), height: node.headHeight()}
	for _, body := range node.Bodies {
		inner := layOut(body)
		place.inner = append(place.inner, inner)
		place.width = max(place.width, max(inner.width, textWidth(body.Caption))+3*nodePadding)
		place.height += inner.boxHeight() + nodePadding/2
	}
	return place
}

// headHeight is that of a node without its bodies.
func (n *Node) headHeight() int { return nodeHeight + len(n.summary())*labelHeight }

func (c *column) boxHeight() int { return captionHeight + c.height + nodePadding }

// assignTracks places the upright parts of one side's arcs, and returns how far
// out they reach. Arcs to one node share a track, and short ones lie inside.
func (c *column) assignTracks(onFailure bool, start, sign int) (reach int) {
	type bundle struct {
		top, bottom int
		routes      []*arrowRoute
	}
	bundles := make([]bundle, len(c.Nodes))
	for i := range c.routes {
		if route := &c.routes[i]; !route.isStraight() && route.OnFailure == onFailure {
			b := &bundles[route.To]
			if b.routes == nil {
				b.top = c.places[route.To].y + entryPort
				b.bottom = b.top
			}
			b.top, b.bottom, b.routes = min(b.top, route.y), max(b.bottom, route.y), append(b.routes, route)
		}
	}
	bundles = slices.DeleteFunc(bundles, func(b bundle) bool { return b.routes == nil })
	slices.SortStableFunc(bundles, func(a, b bundle) int { return cmp.Compare(a.bottom, b.bottom) })
	var bottoms []int
	for _, b := range bundles {
		track := slices.IndexFunc(bottoms, func(bottom int) bool { return bottom < b.top })
		if track < 0 {
			track, bottoms = len(bottoms), append(bottoms, 0)
		}
		bottoms[track] = b.bottom
		for _, route := range b.routes {
			route.x = sign * (start + (track+1)*trackGap)
		}
	}
	return start + len(bottoms)*trackGap
}

// textWidth is that of the longest line at 11 pixels.
func textWidth(lines ...string) (width int) {
	const firstWideRune = 0x2E80
	for _, line := range lines {
		cells := 0
		for _, r := range line {
			if cells++; r >= firstWideRune {
				cells++
			}
		}
		width = max(width, cells*67/10)
	}
	return width
}
