package draw

import (
	"cmp"
	"fmt"
	"html"
	"strings"
)

// SVG draws a figure. If it is traced, what no run came to is faint, and the title is left to the run's page.
func SVG(f *Figure, traced bool) string {
	const margin = 12
	c := layOut(f)
	p := svgPainter{traced: traced}
	var head svgPainter
	headWidth, headHeight := head.heading(f, !traced)
	p.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="chain" role="img" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="ui-monospace,Menlo,Consolas,DejaVu Sans Mono,monospace" font-size="11">`, max(c.width, headWidth)+2*margin, headHeight+c.height+2*margin)
	p.printf(`<title>%s</title><rect class="paper" width="100%%" height="100%%" fill="#fff"/>`, html.EscapeString(c.Caption))
	p.printf(`<g transform="translate(%[1]d %[1]d)">%s</g>`, margin, head.String())
	p.column(c, margin, margin+headHeight)
	p.printf("</svg>")
	return p.String()
}

const inkColour, mutedColour, lineColour, failureColour = "#1f2328", "#59636e", "#818b98", "#cf222e"

type svgPainter struct {
	strings.Builder
	traced bool
}

func (p *svgPainter) printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *svgPainter) text(x, y int, attributes, text string) {
	p.printf(`<text x="%d" y="%d" %s>%s</text>`, x, y, attributes, html.EscapeString(text))
}

// heading draws the title and the key to the icons, and gives the room that they take.
func (p *svgPainter) heading(f *Figure, titled bool) (width, height int) {
	const titleSize, gap = 18, 16
	if titled {
		p.text(0, titleSize, fmt.Sprintf(`class="name" font-size="%d" font-weight="bold" fill="%s"`, titleSize, inkColour), f.Caption)
		height = titleSize + 6
		for _, line := range f.summary() {
			height += labelHeight
			p.text(0, height, `fill="`+mutedColour+`"`, line)
		}
		width, height = max(textWidth(f.Caption)*titleSize/11, textWidth(f.summary()...)), height+gap
	}
	x := 0
	for _, l := range f.looksUsed() {
		p.icon(l, x, height)
		p.text(x+iconWidth, height+11, `fill="`+mutedColour+`"`, l.name)
		x += iconWidth + textWidth(l.name) + gap
	}
	if x > 0 {
		height += labelHeight + gap
	}
	return max(width, x), height
}

func (p *svgPainter) icon(l look, x, y int) {
	p.printf(`<path class="icon" transform="translate(%d %d)" d="%s" fill="none" stroke="%s" stroke-width="1.6" stroke-linecap="round" stroke-linejoin="round"/>`,
		x, y, l.icon, l.stroke)
}

// open starts a group, which is faint if a run never came there.
func (p *svgPainter) open(class string, count int) {
	switch {
	case !p.traced:
		p.printf(`<g class="%s">`, class)
	case count > 0:
		p.printf(`<g class="%s seen" stroke-width="1.75">`, class)
	default:
		p.printf(`<g class="%s unseen" opacity=".5">`, class)
	}
}

func (p *svgPainter) column(c *column, x, y int) {
	p.printf(`<g transform="translate(%d %d)">`, x+c.left, y)
	for i, node := range c.Nodes {
		p.node(node, c.places[i])
	}
	// Arcs share tracks, so those that were taken go on top.
	for _, taken := range []bool{false, true} {
		for _, route := range c.routes {
			if route.Taken > 0 == taken {
				p.arrow(route, c.places[route.From], c.places[route.To])
			}
		}
	}
	p.printf("</g>")
}

func (p *svgPainter) node(n *Node, at nodePlace) {
	l := looks[n.Kind]
	class, radius := "node", l.radius
	if n.Failed > 0 {
		class += " failed"
	}
	if n.IsEnd {
		radius = endHeight / 2
	}
	p.open(class, n.Visits)
	if n.Description != "" {
		p.printf("<title>%s</title>", html.EscapeString(visibleLine(n.Description, 300)))
	}
	p.printf(`<rect y="%d" width="%d" height="%d" rx="%d" fill="%s" stroke="%s"/>`, at.y, at.width, at.height, radius, l.fill, l.stroke)
	if n.IsEnd {
		p.text(endWidth/2, at.y+16, `text-anchor="middle" fill="`+mutedColour+`"`, n.Title)
	} else {
		x := nodePadding
		if l.icon != "" {
			p.icon(l, x, at.y+8)
			x += iconWidth
		}
		p.text(x, at.y+19, `class="name" font-size="13" font-weight="bold" fill="`+inkColour+`"`, n.Title)
		p.text(nodePadding, at.y+35, `fill="`+mutedColour+`"`, n.Detail)
		for i, line := range n.summary() {
			p.text(nodePadding, at.y+35+(i+1)*labelHeight, `class="name" fill="`+inkColour+`"`, line)
		}
		if badge := n.badge(); badge != "" {
			p.text(at.width-nodePadding, at.y+19, `class="count" text-anchor="end" fill="`+inkColour+`"`, badge)
		}
	}
	p.printf("</g>")
	y := at.y + n.headHeight()
	for _, inner := range at.inner {
		p.open("box", n.Visits)
		p.printf(`<rect x="%d" y="%d" width="%d" height="%d" rx="4" fill="#fff" stroke="#d1d9e0" stroke-width="1"/>`, nodePadding/2, y, at.width-nodePadding, inner.boxHeight())
		p.text(nodePadding*3/2, y+16, `fill="`+mutedColour+`"`, inner.Caption)
		p.printf("</g>")
		p.column(inner, nodePadding*3/2, y+captionHeight)
		y += inner.boxHeight() + nodePadding/2
	}
}

func (n *Node) badge() string {
	switch {
	case n.Failed > 0:
		return fmt.Sprintf("×%d, %d failed", n.Visits, n.Failed)
	case n.Visits > 0:
		return fmt.Sprintf("×%d", n.Visits)
	}
	return ""
}

func (p *svgPainter) arrow(r arrowRoute, from, to nodePlace) {
	class, stroke, style := "arrow", lineColour, `fill="`+mutedColour+`"`
	var line, head, dashes string
	x, y := from.width+8, r.y-4-(len(r.lines)-1)*labelHeight // of the first label
	switch {
	case r.isStraight():
		x, y = endWidth/2+8, from.y+from.height+labelHeight+2
		line = fmt.Sprintf("M%d %dV%d", endWidth/2, from.y+from.height, to.y-6)
		head = fmt.Sprintf("M%d %dl-4 -8h8z", endWidth/2, to.y)
	case r.OnFailure:
		class, stroke, dashes = "arrow failure", failureColour, ` stroke-dasharray="4 3"`
		x, style = -8, `text-anchor="end" fill="`+failureColour+`"`
		line, head = arcPaths(0, r.y, r.x, 0, to.y+entryPort)
	default:
		line, head = arcPaths(from.width, r.y, r.x, to.width, to.y+entryPort)
	}
	p.open(class, r.Taken)
	p.printf(`<path class="line" d="%s" fill="none" stroke="%s"%s/><path class="head" d="%s" fill="%[2]s"/>`, line, stroke, dashes, head)
	for i, text := range r.lines {
		p.text(x, y+i*labelHeight, style, text)
	}
	p.printf("</g>")
}

// arcPaths go out from one node to a track, along it, and back in to another.
func arcPaths(x1, y1, track, x2, y2 int) (line, head string) {
	const radius = 8
	out, along := radius*cmp.Compare(track, x1), radius*cmp.Compare(y2, y1)
	line = fmt.Sprintf("M%d %dH%dq%d 0 %[4]d %dV%dq0 %[5]d %[7]d %[5]dH%[8]d", x1, y1, track-out, out, along, y2-along, -out, x2+out/2)
	return line, fmt.Sprintf("M%d %dl%d -4v8z", x2, y2, out)
}
