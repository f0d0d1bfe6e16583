package eval

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/internal/sheet"
	"github.com/catena/catena/schemas"
)

const maxDataBytes = 64 << 20

// A Row is one example of the job.
type Row struct {
	// Number counts the file's rows from 1, without the header and blank lines.
	Number int
	Fields map[string]any
	// Files are the texts of the field "files", by their paths. It is nil if there is no such field.
	Files map[string]string
	// Input and Expected are what [Spec.Given] and [Spec.Expect] give. [Runner.Prepare] sets them.
	Input, Expected any
	// TwinOf is the number of the first earlier row with the same input and files, or 0. [Runner.Prepare] sets it.
	TwinOf int
}

// ReadData reads a CSV or JSON Lines file. The notes tell a person what reading skipped or renamed.
func ReadData(path string) (rows []Row, notes []string, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxDataBytes+1))
	if err != nil {
		return nil, nil, err
	}
	if rows, notes, err = parseData(data, strings.ToLower(filepath.Ext(path))); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return rows, notes, nil
}

func parseData(data []byte, extension string) (rows []Row, notes []string, _ error) {
	if len(data) > maxDataBytes {
		return nil, nil, fmt.Errorf("it is larger than the limit of %d MiB: take a sample of its rows", maxDataBytes>>20)
	}
	text, err := schemas.ReadText(data)
	if err != nil {
		return nil, nil, fmt.Errorf(`%w; save it as "CSV UTF-8" or as JSON Lines`, err)
	}
	var objects []any
	switch extension {
	case ".jsonl", ".ndjson", ".json":
		objects, err = readJSONLines(text)
	case ".csv", ".tsv":
		objects, notes, err = readSheet(text)
	default:
		if strings.HasPrefix(strings.TrimSpace(text), "{") {
			objects, err = readJSONLines(text)
		} else {
			objects, notes, err = readSheet(text)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if len(objects) == 0 {
		return nil, nil, errors.New("it has no rows")
	}
	for i, object := range objects {
		row := Row{Number: i + 1}
		row.Fields, _ = object.(map[string]any)
		if row.Files, err = filesOf(row.Fields["files"]); err != nil {
			return nil, nil, fmt.Errorf("row %d: %w", row.Number, err)
		}
		rows = append(rows, row)
	}
	return rows, notes, nil
}

func readSheet(text string) (objects []any, notes []string, _ error) {
	table, err := sheet.Read(text, sheet.Limits{Rows: engine.MaxItems, Cells: chains.MaxValueItems})
	if err != nil {
		return nil, nil, err
	}
	return table.Objects(), table.Notes, nil
}

func readJSONLines(text string) (objects []any, _ error) {
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" {
			continue
		}
		if len(objects) == engine.MaxItems {
			return nil, errors.New("it has more than the limit of 100,000 rows: take a sample of them")
		}
		const form = `each line holds one whole object, such as {"input": "hello", "label": "greeting"}`
		value, err := chains.DecodeJSON([]byte(line))
		if err != nil {
			return nil, fmt.Errorf("line %d is not JSON (%w): %s", i+1, err, form)
		}
		if _, isObject := value.(map[string]any); !isObject {
			return nil, fmt.Errorf("line %d is not an object: %s", i+1, form)
		}
		objects = append(objects, value)
	}
	return objects, nil
}

// filesOf reads a row's files: an object, or in a spreadsheet's cell its JSON. A column of other text is only data.
func filesOf(field any) (map[string]string, error) {
	if text, isText := field.(string); isText && strings.HasPrefix(text, "{") {
		var err error
		if field, err = chains.DecodeJSON([]byte(text)); err != nil {
			return nil, fmt.Errorf(`"files" is not JSON: %w`, err)
		}
	}
	object, isObject := field.(map[string]any)
	if !isObject {
		return nil, nil
	}
	files := make(map[string]string, len(object))
	for path, content := range object {
		text, isText := content.(string)
		if !isText {
			return nil, fmt.Errorf(`"files": the content of %q must be a string`, path)
		}
		if !filepath.IsLocal(path) || filepath.Clean(path) == "." {
			return nil, fmt.Errorf(`"files": %q is not inside the case's folder: write a relative path without ".."`, path)
		}
		files[path] = text
	}
	return files, nil
}
