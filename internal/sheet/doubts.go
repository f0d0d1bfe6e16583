package sheet

import (
	"slices"
	"strings"
	"unicode"
)

// noteOddRows points out a first or last row that seems to describe the others. It is kept, since it may be a real one.
func (t *Table) noteOddRows(rows []row) {
	if len(rows) < 3 {
		return
	}
	first, last := rows[0], rows[len(rows)-1]
	if first.isNames() && first.hasWordAboveNumbers(rows[1:]) {
		t.notef("warning: line %d, %q, has words where the other rows have numbers. It is read as a row: delete it if it holds units, or the line above if it holds the names", first.line, first.excerpt())
	}
	label := strings.ToLower(strings.TrimRight(last.cells[0], ": "))
	if slices.Contains([]string{"total", "totals", "grand total", "sum"}, label) && !last.isNames() {
		t.notef("warning: line %d, %q, is read as a row: delete it if it is a total", last.line, last.excerpt())
	}
}

func (r row) hasWordAboveNumbers(below []row) bool {
	for column, cell := range r.cells {
		if cell != "" && !slices.ContainsFunc(below, func(other row) bool { return !isNumber(other.cell(column)) }) {
			return true
		}
	}
	return false
}

// isNumber allows either decimal mark, groups of digits, an exponent and a percent sign.
func isNumber(cell string) bool {
	digits, exponent, _ := strings.Cut(strings.ToLower(strings.TrimSuffix(cell, "%")), "e")
	isDigits := func(text, marks string) bool {
		if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
			text = text[1:]
		}
		return strings.ContainsFunc(text, unicode.IsDigit) && strings.Trim(text, "0123456789"+marks) == ""
	}
	return isDigits(digits, ".,") && (!strings.ContainsAny(cell, "eE") || isDigits(exponent, ""))
}
