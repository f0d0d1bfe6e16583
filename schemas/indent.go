package schemas

import "strings"

// MaxIndentedDepth is the level from which JSON is written on one line. With no
// such level, its length would be that of the value times its depth.
const MaxIndentedDepth = 40

// MaxIndentedBytes is the length above which JSON is too long for a person to read, and stays compact.
const MaxIndentedBytes = 16 << 20

// IndentJSON is [encoding/json.Indent], by two spaces and down to [MaxIndentedDepth], for valid and compact JSON.
func IndentJSON(compact string) string {
	if len(compact) > MaxIndentedBytes {
		return compact
	}
	return new(Indenter).Indent(compact)
}

// An Indenter is [IndentJSON] for JSON that comes in pieces.
type Indenter struct{ depth int }

// Indent takes the next piece, which may not end inside a string, an empty list or an empty object.
func (in *Indenter) Indent(compact string) string {
	var out strings.Builder
	depth, inString := in.depth, false
	breakLine := func(indent int) {
		if depth <= MaxIndentedDepth {
			out.WriteString("\n" + strings.Repeat("  ", indent))
		}
	}
	for i := 0; i < len(compact); i++ {
		c := compact[i]
		rest := compact[i:]
		switch {
		case inString && c == '\\', !inString && (strings.HasPrefix(rest, "[]") || strings.HasPrefix(rest, "{}")):
			out.WriteString(rest[:2])
			i++
		case inString || c == '"':
			out.WriteByte(c)
			inString = inString != (c == '"')
		case c == '[' || c == '{':
			out.WriteByte(c)
			depth++
			breakLine(depth)
		case c == ']' || c == '}':
			breakLine(depth - 1)
			depth--
			out.WriteByte(c)
		case c == ',':
			out.WriteByte(c)
			breakLine(depth)
		case c == ':':
			out.WriteString(": ")
		default:
			out.WriteByte(c)
		}
	}
	in.depth = depth
	return out.String()
}
