package chains

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
)

func TestTheTableHasARowForEachHandlerOfTheSchema(t *testing.T) {
	text, err := os.ReadFile("../schemas/chain.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema struct {
		Defs struct {
			Task struct {
				Properties struct{ Handler struct{ Enum []Handler } }
			}
		} `json:"$defs"`
	}
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	var rows []Handler
	for _, row := range handlers {
		rows = append(rows, row.handler)
	}
	want := schema.Defs.Task.Properties.Handler.Enum
	slices.Sort(rows)
	slices.Sort(want)
	if !slices.Equal(rows, want) {
		t.Errorf("the table has %v, and the schema %v", rows, want)
	}
}

func TestTheTableNamesOnlyFieldsThatTheCheckerKnows(t *testing.T) {
	known := (&stepDraft{Task: &Task{}, file: &taskFile{}}).fieldUses()
	for _, row := range handlers {
		for _, field := range slices.Concat(row.fields, inputFields, modelFields) {
			if !slices.ContainsFunc(known, func(use fieldUse) bool { return use.pointer == field }) {
				t.Errorf("%s reads the unknown field %q", row.handler, field)
			}
		}
	}
}
