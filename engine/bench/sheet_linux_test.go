package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// sheetRows reads a spreadsheet, and writes it again with a field for each row.
func sheetRows(r rig, n int) cost {
	var sheet strings.Builder
	sheet.WriteString("Open tickets;;\r\n\r\nid;customer;text\r\n")
	for i := range n {
		fmt.Fprintf(&sheet, "%09d;Customer %[1]d;\"Hello,\r\n%s\"\r\n", i, strings.Repeat(" word", 30))
	}
	r.write("tickets.csv", sheet.String())
	r.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input",
	  "run": [{"id": "measure", "handler": "eval", "expr": "{label: 'long', length: len(input.text)}"}]}]}`)
	spent := r.measure("long", 0, "", r.catena, "run", "--chain", "chain.json", "--input", "@tickets.csv", "--input-type", "csv", "--output", "labels.csv")
	written, err := os.ReadFile(filepath.Join(r.dir, "labels.csv"))
	check(r.B, err)
	if rows := bytes.Count(written, []byte("\";long;157;\n")); rows != n {
		r.Fatalf("%d of %d rows were written", rows, n)
	}
	return spent
}
