package providers

import (
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

const (
	fence        = "```"
	openCall     = "<tool_call>"
	closeCall    = "</tool_call>"
	openFunction = "<function="
	// longestLead bounds how much is held before a call has named its tool.
	longestLead = 256
)

// A callSpotter passes streamed text on until a tool call begins in it, as local
// models write them when their server fails to parse one. From there it holds
// the text, since only the end of the reply shows whether it was a call.
type callSpotter struct {
	tools []llm.Tool
	show  func(string)
	shown *strings.Builder // all that show was given

	held      strings.Builder
	committed bool // held starts a call to an offered tool
	midLine   bool // more than blanks was passed on since the last line break
}

func (c *callSpotter) write(text string) {
	if c.committed {
		c.held.WriteString(text)
		return
	}
	if len(c.tools) == 0 {
		c.show(text)
		return
	}
	text = c.held.String() + text
	c.held.Reset()
	passed := 0
	for i := range len(text) {
		b := text[i]
		// Bare JSON counts only at the start of a line: in a sentence it is an example.
		if b == '<' || !c.midLine && (b == '{' || b == '[' || b == '`') {
			if found := c.match(text[i:]); found != no {
				c.show(text[passed:i])
				passed = i
				if !quotes(c.shown.String()) {
					c.held.WriteString(text[i:])
					c.committed = found == yes
					return
				}
			}
		}
		c.midLine = b != '\n' && (c.midLine || b != ' ' && b != '\t')
	}
	c.show(text[passed:])
}

// quotes reports whether a call that follows this text is being shown, and not
// made: it is in code, inside a sentence, or announced as an example.
func quotes(before string) bool {
	line := strings.TrimSpace(lastLine(before))
	if inCode(before) || line != "" && (inQuotes(line) || !strings.ContainsAny(line[len(line)-1:], ".!?")) {
		return true
	}
	lead := strings.ToLower(lastLine(strings.TrimSpace(before)))
	return strings.HasSuffix(lead, "e.g.") || strings.HasSuffix(lead, ":") &&
		wire.ContainsAny(lead, "example", "for instance", "e.g.", " like", "such as", "format", "syntax", "markup", "would", "could", "says", "contains", "reads")
}

type verdict int

const (
	no verdict = iota
	maybe
	yes
)

func startsWith(text, prefix string) verdict {
	switch {
	case strings.HasPrefix(text, prefix):
		return yes
	case strings.HasPrefix(prefix, text):
		return maybe
	}
	return no
}

// match says whether text starts a call.
func (c *callSpotter) match(text string) verdict {
	lead := strings.Join(strings.Fields(text[:min(len(text), longestLead)]), "")
	var best verdict
	if text[0] == '<' {
		if startsWith(text, openCall) == no && startsWith(text, openFunction) == no {
			return no
		}
		best = max(startsWith(lead, openCall+"{"), c.names(lead, openCall+openFunction, ">"), c.names(lead, openFunction, ">"))
	} else {
		for _, wrapper := range []string{"", "[", fence, fence + "json", fence + "json["} {
			best = max(best, c.names(lead, wrapper+`{"name":"`, `"`), c.names(lead, wrapper+`{"type":"function","name":"`, `"`),
				startsWith(lead, wrapper+`{"arguments":`))
		}
	}
	if best == maybe && len(text) >= longestLead {
		return no
	}
	return best
}

// names says whether lead starts with an offered tool's name between two marks.
func (c *callSpotter) names(lead, before, after string) verdict {
	if found := startsWith(lead, before); found != yes {
		return found
	}
	best := no
	for _, tool := range c.tools {
		best = max(best, startsWith(lead[len(before):], wire.ToolName(tool.Name)+after), startsWith(lead[len(before):], tool.Name+after))
	}
	return best
}
