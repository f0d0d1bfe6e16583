package chains

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/catena/catena/internal/sheet"
	"github.com/catena/catena/schemas"
)

// examples makes {"list": […]} of {"file": …}, so that a copy of the chain needs no file.
func (in includer) examples(pointer string) {
	keys := in.doc.Keys(pointer)
	sources := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains([]string{"file", "list", "expr"}, key) })
	if keys != nil && len(sources) != 1 {
		in.errorf(pointer, `write {"file": "examples.csv"}, or the like`, `"examples" takes exactly one of "file", "list" and "expr"`)
		return
	}
	var written examplesFile
	_ = in.doc.DecodeAt(pointer, &written) // the schema has said what is wrong
	if written.File == "" {
		if slices.Contains(keys, "file") {
			in.errorf(pointer+"/file", `write a path from the chain's folder, such as "examples.csv"`, `"file" needs a value`)
		}
		return
	}
	file, err := in.read(written.File)
	if err != nil {
		in.unread(pointer, err)
		return
	}
	list, err := in.examplesOf(file, pointer)
	if err != nil {
		in.unread(pointer, err)
		return
	}
	plain := struct {
		Nearest int           `json:"nearest,omitempty"`
		List    []exampleFile `json:"list"`
	}{written.Nearest, list}
	doc, _ := schemas.Parse(file.Name, []byte(Text(plain)))
	if doc == nil {
		in.errorf(pointer, "keep fewer, or give them to the run as a variable", "as JSON, the examples of %s are past the limits of a chain's file", file.Name)
		return
	}
	in.doc.Include(pointer, doc)
}

const exampleFieldsHint = `each example needs "input" and "output"; other fields and columns are skipped`

// examplesOf gives errors whose second line is a hint.
func (in includer) examplesOf(file Source, pointer string) (list []exampleFile, err error) {
	switch strings.ToLower(path.Ext(in.doc.Text(pointer + "/file"))) {
	case ".json":
		list, err = examplesOfJSON(file)
	case ".jsonl", ".ndjson":
		list, err = examplesOfLines(file)
	case ".csv", ".tsv":
		list, err = in.examplesOfSheet(file, pointer)
	default:
		err = fmt.Errorf("the name of %s does not tell its format\nend it with .json, .jsonl, .csv or .tsv", file.Name)
	}
	if err != nil {
		return nil, err
	}
	if len(list) == 0 {
		return nil, fmt.Errorf("%s has no examples\n%s", file.Name, exampleFieldsHint)
	}
	for i, example := range list {
		if example.Input == nil || example.Output == nil {
			return nil, fmt.Errorf("example %d of %s lacks a field\n%s", i+1, file.Name, exampleFieldsHint)
		}
	}
	return list, nil
}

func examplesOfJSON(file Source) (list []exampleFile, err error) {
	doc, found := schemas.Parse(file.Name, []byte(file.Text))
	if found.Err() != nil {
		return nil, fmt.Errorf("%s:%d:%d: %s\n%s", file.Name, found[0].Line, found[0].Col, found[0].Message, found[0].Hint)
	}
	if doc.Decode(&list) != nil {
		return nil, fmt.Errorf("%s is not a list of objects\n%s", file.Name, exampleFieldsHint)
	}
	return list, nil
}

func examplesOfLines(file Source) (list []exampleFile, err error) {
	for i, line := range strings.Split(schemas.AsTyped(file.Text), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var example exampleFile
		if json.Unmarshal([]byte(line), &example) != nil || example.Input == nil || example.Output == nil {
			return nil, fmt.Errorf("line %d of %s is no example: %.80q\n%s", i+1, file.Name, line, `write one JSON object a line, with "input" and "output"`)
		}
		list = append(list, example)
	}
	return list, nil
}

func (in includer) examplesOfSheet(file Source, pointer string) (list []exampleFile, err error) {
	table, err := sheet.Read(file.Text, sheet.Limits{Rows: MaxValueItems, Cells: MaxValueItems})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	column := func(name string) int {
		return slices.IndexFunc(table.Columns, func(header string) bool { return strings.EqualFold(header, name) })
	}
	input, output := column("input"), column("output")
	if input < 0 || output < 0 {
		return nil, fmt.Errorf("%s has the columns %s\nname two of them \"input\" and \"output\"", file.Name, quoted(table.Columns))
	}
	for _, note := range table.Notes {
		in.warnf(pointer, "", "%s: %s", file.Name, note)
	}
	for _, row := range table.Rows {
		list = append(list, exampleFile{json.RawMessage(jsonText(row[input])), json.RawMessage(jsonText(row[output]))})
	}
	return list, nil
}
