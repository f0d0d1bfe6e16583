// Package sheet reads CSV as people save it, and writes CSV that is safe to open in a spreadsheet.
//
// Reading never drops or shifts a row in silence. What it skips or renames is in the table's
// Notes, and a text that has two likely readings is an error that names the line and a fix.
package sheet

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Table is rows of text under a header.
type Table struct {
	// Columns are all different, and none is empty.
	Columns []string
	// Rows have a cell for each column.
	Rows [][]string
	// Separator is 0 for a table of one column.
	Separator rune
	// Notes tell a person what reading skipped, renamed or doubts.
	Notes []string
}

// Limits bound what [Read] builds.
type Limits struct{ Rows, Cells int }

// The errors for a text that is past its [Limits].
var (
	ErrTooManyRows  = errors.New("there are too many rows")
	ErrTooManyCells = errors.New("there are too many cells")
)

// Read finds the separator and the header of a text, and gives its rows without the empty ones.
// A cell loses the white space around it, unless it is in quotes.
func Read(text string, limits Limits) (*Table, error) {
	source := newSource(text)
	found, err := findLayout(source)
	if err != nil {
		return nil, err
	}
	if found.header.cells == nil {
		return &Table{}, nil
	}
	t := &Table{Separator: found.separator, Notes: found.notes}
	rows, err := t.readBody(source, found.header, limits)
	if err != nil {
		return nil, err
	}
	if err := checkWidths(found.header, rows); err != nil {
		return nil, err
	}
	t.fill(found.header, rows)
	t.noteOddRows(rows)
	return t, nil
}

// Objects gives each row as an object, by the names of the columns.
func (t *Table) Objects() []any {
	objects := make([]any, len(t.Rows))
	for i, cells := range t.Rows {
		object := make(map[string]any, len(cells))
		for column, cell := range cells {
			object[t.Columns[column]] = cell
		}
		objects[i] = object
	}
	return objects
}

func (t *Table) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (t *Table) readBody(source *source, header row, limits Limits) (rows []row, _ error) {
	var repeats []row
	cells := 0
	for r, err := range source.rows(t.Separator) {
		switch {
		case err != nil:
			return nil, err
		case r.line <= header.line:
		case t.Separator != 0 && slices.Equal(r.cells, header.cells): // as in files that were joined
			repeats = append(repeats, r)
		default:
			rows = append(rows, r)
			cells += len(r.cells)
		}
		if len(rows) > limits.Rows {
			return nil, ErrTooManyRows
		}
		if cells > limits.Cells {
			return nil, ErrTooManyCells
		}
	}
	if repeats != nil {
		t.notef("skipped %d repeat(s) of the header, the first on line %d", len(repeats), repeats[0].line)
	}
	return rows, nil
}

// checkWidths refuses a row whose cells may stand under the wrong names. Even an empty
// cell too many may have been pushed there, unless every row ends that way.
func checkWidths(header row, rows []row) error {
	endAlike := !slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) != len(rows[0].cells) })
	for i, r := range rows {
		var fix string
		switch {
		case len(r.cells) < header.used():
			fix = "add a separator for each empty cell, or put quotes around a cell of several lines; if the line is no row, delete it"
		case r.used() > len(header.cells), len(r.cells) > len(header.cells) && !endAlike:
			fix = "put quotes around a cell that holds the separator, or name every column"
			if i == 0 {
				fix += fmt.Sprintf("; if line %d is a title, delete it", header.line)
			}
		default:
			continue
		}
		return fmt.Errorf("line %d has %d cell(s), and the header on line %d has %d: %s\n  %s", r.line, len(r.cells), header.line, header.used(), fix, r.excerpt())
	}
	return nil
}

// fill leaves out the columns that have neither a name nor a value.
func (t *Table) fill(header row, rows []row) {
	taken := map[string]bool{}
	for _, name := range header.cells {
		taken[strings.TrimSpace(name)] = true
	}
	var kept []int
	seen := map[string]bool{}
	for column, cell := range header.cells {
		name := strings.TrimSpace(cell)
		switch {
		case name == "" && !slices.ContainsFunc(rows, func(r row) bool { return r.cell(column) != "" }):
			continue
		case name == "":
			name = FreeName("column_"+strconv.Itoa(column+1), taken)
			t.notef("column %d has no name on line %d, so it is called %q", column+1, header.line, name)
		case seen[name]:
			name = FreeName(name+"_"+strconv.Itoa(column+1), taken)
			t.notef("column %d repeats the name %q on line %d, so it is called %q", column+1, cell, header.line, name)
		}
		seen[name] = true
		kept, t.Columns = append(kept, column), append(t.Columns, name)
	}
	t.Rows = make([][]string, len(rows))
	for i, r := range rows {
		t.Rows[i] = make([]string, len(kept))
		for to, from := range kept {
			t.Rows[i][to] = r.cell(from)
		}
	}
}

// FreeName gives the name, with a number after it if it is taken, and marks what it gives as taken.
func FreeName(name string, taken map[string]bool) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	taken[free] = true
	return free
}
