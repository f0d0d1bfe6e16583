package sheet

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestNoCellIsAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "+49 170": "'+49 170", "-2+3": "'-2+3", "-e": "'-e", "＝1": "'＝1",
		" =1": "' =1", "\t=1": "\"'\t=1\"", "\u200b=1": "'\u200b=1", "a;=1+1": `"a;=1+1"`,
		"-5": "-5", "+5": "+5", "-1.5e-3": "-1.5e-3", "-5%": "-5%", "-1,5": `"-1,5"`, "-": "-", "007": "007", "": `""`,
	} {
		table := Table{Columns: []string{"=a"}, Rows: [][]string{{cell}}}
		if got := table.CSV(); got != "'=a\n"+want+"\n" {
			t.Errorf("%q is written as %q, want %q", cell, got, want)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "7", ",", ";", "\t", "|", `"`, "\n", " ", "é", "# "}
	for range 2000 {
		table := Table{Columns: []string{"id", "Some text", "c"}[:1+random.IntN(3)], Separator: rune(",;"[random.IntN(2)])}
		for range 1 + random.IntN(4) {
			cells := make([]string, len(table.Columns))
			for i := range cells {
				for range random.IntN(4) {
					cells[i] += pieces[random.IntN(len(pieces))]
				}
			}
			if strings.Join(cells, "") == "" {
				cells[0] = "x"
			}
			table.Rows = append(table.Rows, cells)
		}
		read, err := Read(table.CSV(), roomy)
		if err != nil || !reflect.DeepEqual(read.Columns, table.Columns) || !reflect.DeepEqual(read.Rows, table.Rows) {
			t.Fatalf("%q is read as %v, %v", table.CSV(), read, err)
		}
	}
}
