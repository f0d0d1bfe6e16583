package sheet

import (
	"errors"
	"strings"
	"testing"
)

var roomy = Limits{Rows: 1000, Cells: 10_000}

// spelt gives a table as "name|name/cell|cell".
func spelt(t *Table) string {
	lines := []string{strings.Join(t.Columns, "|")}
	for _, cells := range t.Rows {
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, "/")
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	const clean = "id|text/007|a b/2|c"
	for _, c := range []struct{ name, text, want, note string }{
		{"commas", "id,text\n007,a b\n2,c\n", clean, ""},
		{"semicolons and CRLF", "\ufeffid;text\r\n007;a b\r\n2;c", clean, ""},
		{"tabs and CR", "id\ttext\r007\ta b\r2\tc\r", clean, ""},
		{"bars", "id|text\n007|a b\n2|c\n", clean, ""},
		{"declared", "sep=;\nid;text\n007;a b\n2;c\n", clean, ""},
		{"fenced", "```csv\nid,text\n007,a b\n2,c\n```\n", clean, ""},
		{"spaces", "id , text \n007, \"a b\"\n 2 ,c \n", clean, ""},
		{"all quoted", "\"id\";\"text\"\n\"007\";\"a b\"\n\"2\";\"c\"\n", clean, ""},
		{"empty rows", "\n,\nid,text\n\n007,a b\n,\n  \n2,c\n,\n", clean, ""},
		{"empty columns", ",id,text,,\n,007,a b,,\n,2,c\n", clean, ""},
		{"a separator after each row", "id,text\n007,a b,\n2,c,\n", clean, ""},
		{"title", "Open tickets\nid,text\n007,a b\n2,c\n", clean, `line 1, "Open tickets"`},
		{"padded title", "Tickets;\n;\nid;text\n007;a b\n2;c\n", clean, "header on line 3"},
		{"title with a comma", "Tickets, May\n\nid,text\n007,a b\n2,c\n", clean, "line 1"},
		{"title with another separator", "Tickets, May\nid;text\n007;a b\n2;c\n", clean, "line 1"},
		{"comments", "# Exported: today\n# From: Lyon, France\nid,text\n007,a b\n2,c\n", clean, "line 2"},
		{"details", "Report\nExported,2031-05-01\n\na,b,c\n1,2,3\n", "a|b|c/1|2|3", "line 2"},
		{"joined files", "id,text\n007,a b\n\ufeffid,text\n2,c\n", clean, "line 3"},
		{"decimal commas", "name;price\nx;1,5\ny;2,5\n", "name|price/x|1,5/y|2,5", ""},
		{"empty cells between tabs", "a\tb\tc\n\t\t3\n", "a|b|c/||3", ""},
		{"several lines", "id,text\r\n1,\" a,\r\n\r\n\"\"b\"\"\"\r\n", "id|text/1| a,\n\n\"b\"", ""},
		{"inches", "id,text\n1,5\" nail\n2,6\" nail\n", "id|text/1|5\" nail/2|6\" nail", ""},
		{"one column", "text\nhello, you\nplain\na; b, c\n", "text/hello, you/plain/a; b, c", "each row is one cell"},
		{"one column, quoted", "Text\n\"a, b\"\n\"c, d\"\n", "Text/a, b/c, d", ""},
		{"one column of one row", "text\nhello, you\n", "text/hello, you", "each row is one cell"},
		{"repeated name", "a,a,a_2\n1,2,3\n", "a|a_2_2|a_2/1|2|3", `repeats the name "a"`},
		{"index", ",text\n0,a\n1,b\n", "column_1|text/0|a/1|b", "no name"},
		{"total", "a,n\nx,1\ny,2\nTotal,3\n", "a|n/x|1/y|2/Total|3", "if it is a total"},
		{"units", "a,n\n,kg\nx,1\ny,2\n", "a|n/|kg/x|1/y|2", "if it holds units"},
		{"sparse rows", "a,b\nx,\ny,\n\nz,w\nv,u\n", "a|b/x|/y|/z|w/v|u", ""},
		{"header only", "id,text\n", "id|text", ""},
		{"nothing", " \n", "", ""},
	} {
		table, err := Read(c.text, roomy)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		notes := strings.Join(table.Notes, "\n")
		if got := spelt(table); got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %q with notes %q, want %q with %q", c.name, got, notes, c.want, c.note)
		}
	}
}

func TestWhatIsAmbiguousIsRefusedByItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"id,text\n1,a\n2,b, c\n":           "line 3 has 3 cell(s), and the header on line 1 has 2",
		"id,text,note\n1,a,\n2,b, c,\n":    "line 3 has 4 cell(s)",
		"id,text,note\n1,\"a\nb\",c\n2,b":  "line 4 has 2 cell(s)",
		"id,text\n1,\"open\n2,b\n":         "line 2 has a cell that starts with a quote",
		"id,text\n1,\"Hi\" she said\n2,\"": "line 2 has a cell that starts with a quote",
		"\"id,text\n1,a\n":                 "line 1 has a cell that starts with a quote",
		"name;price, net\nx;1,5\n":         "sep=;",
		"Text\nhello, you\nbye, you\n":     "line 1 may be a title or the header",
		"amount\n1,5\n2,5\n":               "line 1 may be a title or the header",
		"tags\na;b\nc;d\n":                 "line 1 may be a title or the header",
		"Text,\na,\nb,note\nc,\n":          "line 1 may be a title or the header",
		"Tickets\n\ntext\na\n":             "line 1 may be a title or the name of the only column",
		"Who,,Sums\nid,name,n\n1,a,2\n":    "the header may be line 1",
		"1,a\n2,b\n":                       "line 1 starts with a number",
	} {
		if table, err := Read(text, roomy); err == nil {
			t.Errorf("%q was read as %q", text, spelt(table))
		} else if !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %q", text, err, want)
		}
	}
}

func TestTheFixesThatMessagesNameWork(t *testing.T) {
	for text, want := range map[string]string{
		"sep=;\nname;price, net\nx;1,5\n":      "name|price, net/x|1,5",
		"Text\n\nhello, you\nbye, you\n":       "hello|you/bye|you",
		"Text\n\"hello, you\"\n\"bye, you\"\n": "Text/hello, you/bye, you",
		"tags\n\na;b\nc;d\n":                   "a|b/c|d",
	} {
		if table, err := Read(text, roomy); err != nil || spelt(table) != want {
			t.Errorf("%q: %v, %v; want %q", text, table, err, want)
		}
	}
}

func TestReadingStopsAtItsLimits(t *testing.T) {
	const text = "a,b\n1,2\n3,4\n"
	for limits, want := range map[Limits]error{{2, 4}: nil, {1, 4}: ErrTooManyRows, {2, 3}: ErrTooManyCells} {
		if _, err := Read(text, limits); !errors.Is(err, want) {
			t.Errorf("within %v: %v, want %v", limits, err, want)
		}
	}
}
