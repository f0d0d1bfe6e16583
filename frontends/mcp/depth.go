package mcp

import (
	"bytes"
	"errors"
)

// The SDK ends the connection, and with it every call under way, at a message
// that is nested deeper than maxMessageDepth. So what lies deeper is replaced
// with tooDeepMark before the SDK sees it, and only that call is refused.
const (
	maxMessageDepth = 1000
	tooDeepMark     = `"catena/too-deep"`
)

func refuseTooDeep(arguments []byte) error {
	if bytes.Contains(arguments, []byte(tooDeepMark)) {
		return errors.New("the call is nested deeper than the limit of 1,000 levels: flatten its arguments")
	}
	return nil
}

// A pruner follows the nesting of messages that come a part at a time.
type pruner struct {
	depth             int
	inString, escaped bool
}

// prune gives the next part without what is too deep.
func (p *pruner) prune(part []byte) []byte {
	kept := make([]byte, 0, len(part))
	for _, c := range part {
		before := p.depth
		p.follow(c)
		switch {
		case max(before, p.depth) <= maxMessageDepth, c == '\n':
			kept = append(kept, c)
		case before == maxMessageDepth:
			kept = append(kept, tooDeepMark...)
		}
	}
	return kept
}

func (p *pruner) follow(c byte) {
	switch {
	case p.escaped:
		p.escaped = false
	case p.inString:
		p.escaped, p.inString = c == '\\', c != '"'
	case c == '"':
		p.inString = true
	case c == '[' || c == '{':
		p.depth++
	case c == ']' || c == '}':
		p.depth--
	}
}
