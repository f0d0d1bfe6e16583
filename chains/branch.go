package chains

import (
	"regexp"
	"strings"
)

// ComparesNumbers reports whether the branch tests the number in a token.
func (b *Branch) ComparesNumbers() bool {
	return b.Operator == GreaterThan || b.Operator == LessThan || b.Operator == InRange
}

// countingCondition compares a length, as in len(output.Messages) > 6.
var countingCondition = regexp.MustCompile(`\b(len|count)\(.*\.Messages\b.*[<>]|[<>].*\b(len|count)\(.*\.Messages\b`)

// CountsRounds reports whether the branch is taken by how long a loop has gone on.
func (b *Branch) CountsRounds() bool {
	return b.Operator == EdgeTaken || b.Operator == If && countingCondition.MatchString(b.If.String())
}

// MatchesToken reports whether the branch takes a task's token. It is false for the
// operators that test something else, and for a number that [ReadNumber] cannot read.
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
	case GreaterThan, LessThan, InRange:
		number, err := ReadNumber(token)
		return err == nil && b.MatchesNumber(number)
	default:
		return false
	}
}

// MatchesNumber is [Branch.MatchesToken] for a number that has been read.
func (b *Branch) MatchesNumber(number any) bool {
	order := func(bound any) int {
		order, _ := compareNumbers(number, bound)
		return order
	}
	if b.Operator == InRange {
		low, high, bounded := parseRange(b.When)
		return bounded && order(low) >= 0 && order(high) <= 0
	}
	bound, bounded := readBound(b.When)
	if b.Operator == GreaterThan {
		return bounded && order(bound) > 0
	}
	return bounded && order(bound) < 0
}

// readBound reads a branch's "when". The checker warns of one that has to be guessed at.
func readBound(when string) (any, bool) {
	if number, err := ReadNumber(when); err == nil {
		return number, true
	}
	return FirstNumber(when)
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
