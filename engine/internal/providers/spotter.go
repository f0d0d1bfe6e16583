package providers

import (
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// longestLead bounds how much is held before a call has named its tool.
const longestLead = 256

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
		if b == '<' || b == '[' && startsWith(text[i:], mistralCalls) != no || !c.midLine && (b == '{' || b == '[' || b == '`') {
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
	if inCode(before) || withinQuotedCall(before) || line != "" && (inQuotes(line) || strings.TrimRight(line, ".!?。！？") == line) {
		return true
	}
	lead := strings.ToLower(lastLine(strings.TrimSpace(before)))
	return strings.HasSuffix(lead, "e.g.") || wire.ContainsAny(lead, "here is an example", "here's an example", "not run this", "n't run this", "never run") ||
		strings.HasSuffix(lead, ":") &&
			wire.ContainsAny(lead, "example", "for instance", "e.g.", " like", "such as", "format", "syntax", "markup", "would", "could", "might", "says", "contains", "reads")
}

// withinQuotedCall reports whether text ends in the markup of a call. That one was
// passed on as a quotation, and so are its inner parts and the calls listed after it.
func withinQuotedCall(text string) bool {
	text = strings.TrimSpace(text)
	return strings.TrimRight(text, ">}]`") != text &&
		wire.ContainsAny(text, slices.Concat(callOpeners, callHeads, []string{`"arguments"`, `"parameters"`, ")]"})...)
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

// startsWithAny is the best verdict of [startsWith].
func startsWithAny(text string, prefixes []string) (best verdict) {
	for _, prefix := range prefixes {
		best = max(best, startsWith(text, prefix))
	}
	return best
}

// match says whether text starts a call.
func (c *callSpotter) match(text string) verdict {
	best := max(startsWithAny(text, callOpeners), startsWithAny(text, callHeads))
	if best == yes || text[0] == '<' {
		return best
	}
	lead := strings.Join(strings.Fields(text[:min(len(text), longestLead)]), "")
	for _, wrapper := range []string{"", "[", fence, fence + "json", fence + "json["} {
		best = max(best, c.names(lead, wrapper+`{"name":"`, `"`), c.names(lead, wrapper+`{"type":"function","name":"`, `"`),
			startsWith(lead, wrapper+`{"arguments":`))
	}
	best = max(best, c.names(lead, "[", "("), c.names(lead, fence+"tool_code", "("), c.names(lead, fence+"tool_code[", "("))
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
