package telemetry

import (
	"bytes"
	"encoding/json"
	"os"
	"sync"
	"testing"
)

func linesIn(t *testing.T, path string) (count, size int) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for text := range bytes.Lines(data) {
		if count++; !json.Valid(text) {
			t.Fatalf("a torn line: %q", text)
		}
	}
	return count, len(data)
}

func TestTheLogStaysUnderItsLimit(t *testing.T) {
	f := In(t.TempDir())
	f.limit = 1000
	for range 100 {
		f.Update("s", "plan", 1)
	}
	for _, path := range []string{f.path, f.path + ".1"} {
		if count, size := linesIn(t, path); count == 0 || size > 1000 {
			t.Errorf("%s has %d lines in %d bytes", path, count, size)
		}
	}
}

func TestWritersThatRotateTogetherLoseNoLine(t *testing.T) {
	const writers, each = 8, 50
	home := t.TempDir()
	text := []byte(`{"type":"step"}` + "\n")
	var all sync.WaitGroup
	for range writers {
		f := In(home) // as in a process of its own
		f.limit = int64(len(text)) * writers * each * 3 / 4
		all.Go(func() {
			for range each {
				f.append(text)
			}
		})
	}
	all.Wait()
	In(home).append(text)
	newer, _ := linesIn(t, In(home).path)
	older, _ := linesIn(t, In(home).path+".1")
	if newer+older != writers*each+1 {
		t.Errorf("%d and %d lines", older, newer)
	}
}
