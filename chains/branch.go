package chains

import "strings"

// MatchesToken reports whether the branch takes a task's token. It is false
// for the operators that test something else.
func (b *Branch) MatchesToken(token string) bool {
	switch b.Operator {
	case Equals:
		return token == b.When
	case Contains:
		return strings.Contains(token, b.When)
	case StartsWith:
		return strings.HasPrefix(token, b.When)
	case EndsWith:
		return strings.HasSuffix(token, b.When)
	case GreaterThan, LessThan:
		number, found := ReadNumber(token)
		bound, bounded := ReadNumber(b.When)
		return found && bounded && number != bound && (number > bound) == (b.Operator == GreaterThan)
	case InRange:
		number, found := ReadNumber(token)
		low, high, bounded := parseRange(b.When)
		return found && bounded && low <= number && number <= high
	default:
		return false
	}
}

// parseRange reads "low-high", where either number may have a sign.
func parseRange(text string) (low, high float64, ok bool) {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0, 0, false
	}
	first, second, _ := strings.Cut(text[1:], "-")
	low, lowOK := parseFinite(strings.TrimSpace(text[:1] + first))
	high, highOK := parseFinite(strings.TrimSpace(second))
	return low, high, lowOK && highOK
}

// parseEdge reads "from->to".
func parseEdge(text string) (Edge, bool) {
	from, to, _ := strings.Cut(text, "->")
	edge := Edge{strings.TrimSpace(from), strings.TrimSpace(to)}
	return edge, edge.From != "" && edge.To != ""
}
