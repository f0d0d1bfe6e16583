package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/catena/catena/engine"
)

// An outputFile is the value of --output.
type outputFile string

func (f *outputFile) String() string { return string(*f) }
func (f *outputFile) Type() string   { return "file" }

// Set refuses a hopeless path before any work is paid for.
func (f *outputFile) Set(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s", filepath.Dir(path))
	}
	if info, err := os.Stat(path); path == "" || err == nil && info.IsDir() {
		return errors.New("name a file")
	}
	*f = outputFile(path)
	return nil
}

func (f *outputFile) write(ended engine.RunEnded) error {
	lines := []any{ended.Text}
	var items []json.RawMessage
	if json.Unmarshal(ended.JSON, &items) == nil {
		lines = make([]any, len(items))
		for i, item := range items {
			lines[i] = item
		}
	} else if ended.JSON != nil {
		lines[0] = ended.JSON
	}

	file, err := os.Create(string(*f))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		if err = encoder.Encode(line); err != nil {
			break
		}
	}
	return errors.Join(cmp.Or(err, buffered.Flush()), file.Close())
}
