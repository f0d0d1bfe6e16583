package sheet

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// noSeparator stands in for the separator of one column, since a reader must have one. It is no character.
const noSeparator = '\uffff'

// A source is a text whose lines all end in "\n".
type source struct {
	text string
	// declared is the separator that a first line such as "sep=;" names. That line is left empty.
	declared rune
}

func newSource(text string) *source {
	text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	// Files that were joined with cat each keep their byte order mark.
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\n\ufeff", "\n")
	s := &source{text: withoutFence(text)}
	first, _, _ := strings.Cut(s.text, "\n")
	if rest, ok := strings.CutPrefix(strings.ToLower(strings.Trim(first, `" `)), "sep="); ok && rest != "" && strings.Trim(rest, separators) == "" {
		s.declared, s.text = rune(rest[0]), s.text[len(first):]
	}
	return s
}

// withoutFence empties the lines of a Markdown fence around the whole text, as a model writes one.
func withoutFence(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	inside, closed := strings.CutSuffix(strings.TrimRight(text[len(first):], " \n"), "\n```")
	if closed && strings.HasPrefix(first, "```") {
		return inside
	}
	return text
}

// A row is a record that has a value in some cell.
type row struct {
	cells []string
	line  int
	// raw is the row as it is written.
	raw string
	// afterGap says that an empty row is between it and the row before.
	afterGap bool
}

func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

// used counts the cells up to the last that has a value.
func (r row) used() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func (r row) filled() int { return count(r.cells, func(cell string) bool { return cell != "" }) }

// isNames reports whether the row could be a header: no value in it is a bare number or date.
func (r row) isNames() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool {
		return strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, unicode.IsLetter)
	})
}

// isProse reports whether a space follows a separator, as in a sentence.
func (r row) isProse(separator rune) bool {
	return separator != '\t' && !strings.Contains(r.raw, `"`) && strings.Contains(strings.TrimSpace(r.raw), string(separator)+" ")
}

func (r row) excerpt() string {
	first, _, _ := strings.Cut(r.raw, "\n")
	return fmt.Sprintf("%.70s", first)
}

func count[T any](list []T, counts func(T) bool) (n int) {
	for _, each := range list {
		if counts(each) {
			n++
		}
	}
	return n
}

// rows yields the rows that a separator makes of the text, and ends after an error.
func (s *source) rows(separator rune) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		reader := csv.NewReader(strings.NewReader(s.text))
		reader.Comma, reader.FieldsPerRecord = cmp.Or(separator, noSeparator), -1
		reader.TrimLeadingSpace = separator != '\t' // it would take empty cells too
		reader.LazyQuotes = true                    // for 5" nails; cleanCells refuses the rest of what this lets by
		at, afterGap := cursor{text: s.text, line: 1}, false
		for {
			start := int(reader.InputOffset())
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(row{}, err)
				return
			}
			raw := s.text[start:reader.InputOffset()]
			r := row{cells: cells, raw: strings.Trim(raw, "\n"), afterGap: afterGap || raw[0] == '\n'}
			r.line, _ = reader.FieldPos(0)
			if err := cleanCells(cells, reader, &at); err != nil {
				yield(r, err)
				return
			}
			afterGap = r.used() == 0
			if !afterGap && !yield(r, nil) {
				return
			}
		}
	}
}

// cleanCells trims the cells that have no quotes, and refuses quotes that do not close at their cell's end.
// A lazy reader takes all that follows those into the cell, rows included.
func cleanCells(cells []string, reader *csv.Reader, at *cursor) error {
	for i, cell := range cells {
		line, column := reader.FieldPos(i)
		written := at.textFrom(line, column)
		if !strings.HasPrefix(written, `"`) {
			cells[i] = strings.TrimSpace(cell)
		} else if !strings.HasPrefix(written, quoted(cell)) {
			return fmt.Errorf("line %d has a cell that starts with a quote and does not end with one: "+
				"put quotes around the whole cell, and write each quote inside it twice\n  %s", line, row{raw: written}.excerpt())
		}
	}
	return nil
}

// A cursor finds places in a text, from its start to its end.
type cursor struct {
	text string // from the start of the line
	line int
}

func (c *cursor) textFrom(line, column int) string {
	for ; c.line < line; c.line++ {
		_, c.text, _ = strings.Cut(c.text, "\n")
	}
	return c.text[min(column-1, len(c.text)):]
}
