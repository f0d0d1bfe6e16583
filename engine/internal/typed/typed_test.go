package typed_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/internal/typed"
)

func TestTheTypedHistoryIsTrimmed(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	history := typed.History{Dir: t.TempDir()}
	path := filepath.Join(history.Dir, "history.jsonl")
	check(os.WriteFile(path, []byte(strings.Repeat(`"old"`+"\n", 2001)), 0o600))
	check(history.Add("session", "new"))
	got, err := history.Latest()
	check(err)
	data, err := os.ReadFile(path)
	check(err)
	if len(got) != 1000 || got[999] != "new" || bytes.Count(data, []byte("\n")) != 1000 {
		t.Errorf("%d lines came back, and the file has %d", len(got), bytes.Count(data, []byte("\n")))
	}
}
