package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file finds a text's separator and header, from its first rows.
//
// Each separator gives a reading of those rows. A reading passes over what is plainly a title, and
// takes the next row as its header. The one in which most rows are as wide as the header wins. If no
// reading has a header of two cells, the table has one column. The hard case is a first line with no
// separator above lines that have one: a title above a table, or one column of sentences.

const (
	separators = ",;\t|"
	sampleRows = 200
	maxTitles  = 20
)

// A layout says where a text's table is. Its header has no cells if the text is empty.
type layout struct {
	separator rune
	header    row
	notes     []string
}

// A reading is what one separator makes of the first rows.
type reading struct {
	separator    rune
	titles, body []row
	header       row
	// fitting counts the rows of the body that are as wide as the header.
	fitting int
}

func findLayout(s *source) (layout, error) {
	candidates := separators
	if s.declared != 0 {
		candidates = string(s.declared)
	}
	var readings []reading
	for _, separator := range candidates {
		if r := readingOf(s.sample(separator), separator); len(r.header.cells) > 1 && (s.declared != 0 || !r.isOneColumn()) {
			readings = append(readings, r)
		}
	}
	if readings == nil {
		return oneColumn(s)
	}
	slices.SortStableFunc(readings, func(a, b reading) int { return b.compare(a) })
	best := readings[0]
	if len(readings) > 1 && best.compare(readings[1]) == 0 {
		return layout{}, fmt.Errorf("line %d may be separated by %q or by %q: say which in a first line such as sep=;\n  %s",
			best.header.line, best.separator, readings[1].separator, best.header.excerpt())
	}
	if s.declared == 0 {
		if err := best.checkTitles(); err != nil {
			return layout{}, err
		}
	}
	return layout{best.separator, best.header, titleNotes(best.titles, best.header)}, best.checkHeader()
}

// sample ends at a row whose quotes are wrong, as they are under the wrong separator.
func (s *source) sample(separator rune) (rows []row) {
	for r, err := range s.rows(separator) {
		if err != nil || len(rows) == sampleRows {
			break
		}
		rows = append(rows, r)
	}
	return rows
}

func readingOf(rows []row, separator rune) reading {
	if len(rows) == 0 {
		return reading{}
	}
	titles := countTitles(rows, separator)
	r := reading{separator: separator, titles: rows[:titles], header: rows[titles], body: rows[titles+1:]}
	r.fitting = count(r.body, func(each row) bool { return len(each.cells) >= r.header.used() && each.used() <= len(r.header.cells) })
	return r
}

// compare is positive if r is the likelier reading.
func (r reading) compare(other reading) int {
	return cmp.Or(
		cmp.Compare(r.fitting, other.fitting),
		cmp.Compare(len(other.body), len(r.body)), // fewer rows that do not fit
		cmp.Compare(len(r.header.cells), len(other.header.cells)),
	)
}

// countTitles counts the rows above the header.
func countTitles(rows []row, separator rune) (titles int) {
	for i := 1; i < min(len(rows), maxTitles+1); i++ {
		lone := !slices.ContainsFunc(rows[titles:i], func(r row) bool { return !r.isLone(separator) })
		switch {
		case rows[i].isLone(separator) || rows[i].filled() < 2:
		case lone, rows[i].afterGap && isPreamble(rows[titles:i], rows[i:], separator):
			titles = i
		}
	}
	return titles
}

// isLone reports whether the row is one text, or a comment. An empty cell and a name are the header of a column and its index.
func (r row) isLone(separator rune) bool {
	return r.filled() == 1 && (r.cells[0] != "" || len(r.cells) > 2) || r.isComment() && r.isProse(separator)
}

func (r row) isComment() bool { return strings.HasPrefix(r.raw, "# ") }

// isPreamble reports whether the rows above an empty one are details of an export, such as "Exported,2031-05-01".
func isPreamble(above, table []row, separator rune) bool {
	header, body := table[0], table[1:]
	if !header.isNames() || len(body) == 0 {
		return false
	}
	widest := slices.MaxFunc(above, func(a, b row) int { return cmp.Compare(a.used(), b.used()) }).used()
	if widest < header.used() {
		return isMost(body, func(r row) bool { return len(r.cells) >= header.used() })
	}
	first := above[0]
	return len(above) == 1 && (first.isProse(separator) && !header.isProse(separator) || strings.HasSuffix(first.cells[0], ":"))
}

func isMost(rows []row, counts func(row) bool) bool { return 2*count(rows, counts) > len(rows) }

// hasBareTitle reports whether the first line has no separator, and nothing else sets it apart as a title.
func (r reading) hasBareTitle() bool {
	return len(r.titles) > 0 && len(r.titles[0].cells) == 1 && !r.titles[len(r.titles)-1].isComment() && !r.header.afterGap
}

func (r reading) hasPlainHeader() bool { return r.header.isNames() && !r.header.isProse(r.separator) }

// isOneColumn reports whether the separator is just something that a few cells hold.
func (r reading) isOneColumn() bool {
	switch {
	case len(r.titles) == 0 || len(r.titles[0].cells) > 1:
		return false
	case r.hasBareTitle() && !r.hasPlainHeader():
		return len(r.body) == 0 || r.fitting < len(r.body) || len(r.titles) > 1
	}
	return !isMost(r.body, func(each row) bool { return len(each.cells) > 1 }) && (len(r.body) > 0 || !r.header.afterGap)
}

// checkTitles refuses to skip what may as well be the header.
func (r reading) checkTitles() error {
	if len(r.titles) == 0 || r.header.afterGap || r.titles[len(r.titles)-1].isComment() {
		return nil
	}
	first := r.titles[0]
	likeAName := !strings.Contains(first.cells[0], " ") && first.cells[0] == strings.ToLower(first.cells[0])
	if r.hasPlainHeader() && !likeAName && isMost(r.body, func(each row) bool { return each.filled() > 1 }) {
		return nil
	}
	return fmt.Errorf("line %d may be a title or the header, since it has one name and line %d has %d cells. "+
		"If it is a title, put an empty line under it. If it is the header, name every column, or put quotes around each cell that holds %q\n  %s",
		first.line, r.header.line, len(r.header.cells), r.separator, first.excerpt())
}

// checkHeader refuses a header that is likely to be a row of values, or of names for groups of columns.
func (r reading) checkHeader() error {
	if len(r.body) == 0 {
		return nil
	}
	header, next := r.header, r.body[0]
	if isNumber(header.cells[0]) && isNumber(next.cells[0]) {
		return fmt.Errorf("line %d starts with a number, so it seems to be a row and not the header: add a line above it that names the columns\n  %s", header.line, header.excerpt())
	}
	lacksNames := header.cells[0] != "" && header.filled() < next.filled() && len(next.cells) <= len(header.cells)
	if lacksNames && next.isNames() {
		return fmt.Errorf("the header may be line %d, which leaves a column without a name, or line %d: name every column, or delete line %[1]d\n  %[3]s", header.line, next.line, header.excerpt())
	}
	return nil
}

func oneColumn(s *source) (layout, error) {
	var rows []row
	for r, err := range s.rows(0) {
		if err != nil {
			return layout{}, err
		}
		if rows = append(rows, r); len(rows) == sampleRows {
			break
		}
	}
	if len(rows) == 0 {
		return layout{}, nil
	}
	titles := max(slices.IndexFunc(rows, func(r row) bool { return !r.isComment() }), 0)
	header, body := rows[titles], rows[titles+1:]
	if len(body) > 1 && body[0].afterGap && !body[1].afterGap {
		return layout{}, fmt.Errorf("line %d may be a title or the name of the only column: delete it if it is a title, and else the empty line under it\n  %s", header.line, header.excerpt())
	}
	found := layout{header: header, notes: titleNotes(rows[:titles], header)}
	if slices.ContainsFunc(body, func(r row) bool { return r.raw[0] != '"' && strings.ContainsAny(r.raw, separators) }) {
		found.notes = append(found.notes, fmt.Sprintf("line %d has no separator, so each row is one cell, of the column %.60q", header.line, header.cells[0]))
	}
	return found, nil
}

func titleNotes(titles []row, header row) (notes []string) {
	for _, title := range titles {
		notes = append(notes, fmt.Sprintf("skipped line %d, %q, as a title above the header on line %d", title.line, title.excerpt(), header.line))
	}
	return notes
}
