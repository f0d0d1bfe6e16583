package cli

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/internal/sheet"
)

const csvType = "csv"

func (f *InputFlags) readSheet(text string) (any, error) {
	if f.source() == "--input" && !strings.ContainsAny(text, "\r\n") {
		return nil, Usagef("--input is one line of text, so it has no rows. To read a file, write --input @FILE")
	}
	limits := sheet.Limits{Rows: engine.MaxItems, Cells: chains.MaxValueItems}
	if f.ForCluster {
		limits.Rows = math.MaxInt
	}
	table, err := sheet.Read(text, limits)
	switch {
	case errors.Is(err, sheet.ErrTooManyRows):
		return nil, f.tooManyItems()
	case errors.Is(err, sheet.ErrTooManyCells):
		return nil, Usagef("%s: there are more than 10,000,000 cells, which is the limit: split it, or delete columns", f.source())
	case err != nil:
		return nil, Usagef("%s: %w", f.source(), err)
	}
	for _, note := range table.Notes {
		tell(f.source(), note)
	}
	if len(table.Rows) == 0 {
		tell(f.source(), "warning: there are no rows under a header")
	}
	f.columns, f.separator = table.Columns, table.Separator
	return table.Objects(), nil
}

func (f *InputFlags) warnOfSheetAsLines() {
	if f.kind.String() == "lines" && hasExtension(f.source(), ".csv", ".tsv") {
		tell(f.source(), "warning: as lines, the header is an item too, and a cell of several lines is split: use --input-type csv")
	}
}

// explainSheet gives a spreadsheet's own fix for a file that is not text.
func (f *InputFlags) explainSheet(err error, data []byte) error {
	const fix = `in the spreadsheet, save it as "CSV UTF-8"`
	isSheet := f.kind.String() == csvType || hasExtension(f.source(), ".xlsx", ".xls", ".ods", ".numbers")
	switch {
	case !isSheet:
		return err
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("it is a workbook, such as .xlsx, or an archive, and not CSV: " + fix + ", and use --input-type csv")
	}
	return fmt.Errorf("%w; %s", err, fix)
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// tell says something about a file on stderr.
func tell(file, note string) {
	fmt.Fprintln(os.Stderr, chat.Printable(redact.New(redact.Environment()...).Text(file+": "+note)))
}

// Origin says where the input that has been read is from.
func (f *InputFlags) Origin() (origin session.InputOrigin) {
	if path, isFile := strings.CutPrefix(f.input, "@"); isFile {
		origin.File, _ = filepath.Abs(path) // it has been opened, so there is a current folder
	}
	if origin.Columns = f.columns; f.separator != 0 {
		origin.Separator = string(f.separator)
	}
	return origin
}
