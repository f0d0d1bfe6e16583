package chains

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/schemas"
)

func compileWithFiles(text string, files map[string]string) (*Graph, schemas.Diagnostics) {
	read := func(name string, _ Source) (Source, error) {
		if text, ok := files[name]; ok {
			return Source{Name: name, Text: text}, nil
		}
		return Source{}, fs.ErrNotExist
	}
	return Compile(Source{Name: "c.json", Text: text}, Options{Resolve: read, ReadFile: read})
}

const chainWithFiles = `{
  "description": ["One.", "Two."],
  "vars": {"tone": {"file": "tone.json"}},
  "tasks": [
    // kept
    {"id": "a", "handler": "chat_completion", "next": "b",
     "System_Instruction": {"file": "role.md"}, "prompt_template": ["<{{.input}}>", "", "end"], "output_schema": {"file": "out.json"}},
    {"id": "b", "handler": "parallel", "run": {"x/y": [
      {"id": "c", "handler": "eval", "expr": ["1 +", "2"], "transition": {"branches": [{"if": {"file": "test.expr"}}]}}]}}
  ]}`

func filesOfChain() map[string]string {
	return map[string]string{
		"tone.json": `{"default": "plain", "description": ["How", "to speak"]}`,
		"role.md":   "Be \"{{var:tone}}\".\r\n\r\n\tC:\\é\r\n",
		"out.json":  "// a comment\n{\"$schema\": \"https://json-schema.org/draft/2020-12/schema\", \"required\": [\"n\"],}",
		"test.expr": "output == 3\n",
	}
}

func TestFilesAndLinesGiveTheSameChainFromDiskBundleAndCopy(t *testing.T) {
	graph, found := compileWithFiles(chainWithFiles, filesOfChain())
	if len(found) > 0 {
		t.Fatal(found)
	}
	var bundle Bundle
	data, _ := json.Marshal(graph.Bundle())
	if err := json.Unmarshal(data, &bundle); err != nil {
		t.Fatal(err)
	}
	stored, _ := Compile(bundle.Chain, bundle.Options())
	copied, _ := Compile(Source{Name: "copy.json", Text: graph.Standalone()}, Options{})
	if stored == nil || copied == nil || !strings.Contains(graph.Standalone(), "// kept") {
		t.Fatalf("stored: %v, copied: %v, from\n%s", stored, copied, graph.Standalone())
	}
	want := []string{"One.\nTwo.", "How\nto speak", "Be \"{{var:tone}}\".\n\n\tC:\\é", "<{{.input}}>\n\nend",
		`{"$schema":"https://json-schema.org/draft/2020-12/schema","required":["n"]}`, "1 +\n2", "output == 3"}
	for _, g := range []*Graph{graph, stored, copied} {
		a, c := g.Tasks[0], g.Tasks[1].Lanes[0].Body.Tasks[0]
		got := []string{g.Description, g.Vars[0].Description, a.Instruction.String(), a.Prompt.String(), string(a.OutputSchema.JSON), c.Expr.String(), c.Branches[0].If.String()}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %q", g.Source.Name, got)
		}
	}
}

func TestAFindingPointsIntoTheFileOrTheLine(t *testing.T) {
	files := map[string]string{
		"p.md": "one\r\né {{nope}}\r\n", "empty.md": "\n", "big.md": strings.Repeat("x", maxIncludedBytes+1),
		"typo.json": "{\n \"requierd\": []}", "broken.json": "{\n \"type\" 1}", "wrong.json": "\n{\"type\": 1}", "list.json": "[]", "again.json": `{"file": "a.json"}`,
	}
	for fields, want := range map[string]string{
		`"prompt_template": {"file": "p.md"}`:                   `p.md:2:5: error: unknown template function "nope"`,
		"\"print\": [\"\\\"one\\\"\",\n\"\",\n\"\\t{{nope}}\"]": `c.json:4:6: error: unknown template function "nope"`,
		`"print": {"file": "gone.md"}`:                          `c.json:2:10: error: file does not exist`,
		`"print": {"file": "empty.md"}`:                         `c.json:2:10: error: the file "empty.md" is empty`,
		`"print": {"file": "big.md"}`:                           `c.json:2:10: error: the chain and its bodies take more than the limit of 16 MiB`,
		`"print": {"file": "/p.md"}`:                            `c.json:2:10: error: the path "/p.md" is not relative`,
		`"print": {"file": ""}`:                                 `c.json:2:19: error: "file" needs a value`,
		`"print": {"fiel": "p.md"}`:                             `c.json:2:11: error: unknown key "fiel"`,
		`"print": ["a", 1]`:                                     `c.json:2:16: error: this item of "print" must be a string`,
		`"output_schema": {"file": "typo.json"}`:                `typo.json:2:14: warning: "requierd" is not a keyword`,
		`"output_schema": {"file": "broken.json"}`:              `broken.json:2:9: error: expected ":"`,
		`"output_schema": {"file": "wrong.json"}`:               `wrong.json:2:1: error: this is not a JSON Schema`,
		`"output_schema": {"file": "list.json"}`:                `list.json:1:1: error: this is not a JSON Schema`,
		`"output_schema": {"file": "again.json"}`:               `again.json:1:1: error: a schema's file cannot name another`,
		`"output_schema": {"file": "a.json", "type": "object"}`: `c.json:2:27: warning: "file" is not a keyword`,
		`"output_schema": {"file": "string"}`:                   `c.json:2:27: warning: "file" is not a keyword`,
	} {
		_, found := compileWithFiles(`{"tasks": [{"id": "a", "handler": "chat_completion",`+"\n"+fields+`}]}`, files)
		if len(found) != 1 || !strings.HasPrefix(found[0].String(), want) {
			t.Errorf("%s gives\n%v\nwant %s", fields, found, want)
		}
	}
}

func TestAStoredRunWithoutTheFileKeepsItsSchema(t *testing.T) {
	bundle := Bundle{Chain: Source{Name: "c.json", Text: `{"tasks": [{"id": "a", "handler": "chat_completion", "output_schema": {"file": "a.json"}}]}`}}
	graph, found := Compile(bundle.Chain, bundle.Options())
	if graph == nil || string(graph.Tasks[0].OutputSchema.JSON) != `{"file":"a.json"}` {
		t.Fatal(graph, found)
	}
}

func TestAnEditToAFileIsAnEditToItsTask(t *testing.T) {
	const chain = `{"tasks": [{"id": "own", "handler": "noop", "prompt_template": {"file": "own.md"}, "next": "named"},
		{"id": "named", "handler": "chain", "run": "body.json"}]}`
	for _, task := range []string{"own", "named"} {
		files := map[string]string{"own.md": "a", "named.md": "b", "body.json": `{"tasks": [{"id": "b", "handler": "noop", "prompt_template": {"file": "named.md"}}]}`}
		before, _ := compileWithFiles(chain, files)
		files[task+".md"] = "edited"
		after, _ := compileWithFiles(chain, files)
		if edited := after.EditedSince(before.Bundle()); len(edited) != 1 || edited[0].ID != task {
			t.Errorf("an edit to %s.md gives %v", task, edited)
		}
	}
}

func TestEachTextOfTheSchemaIsIncluded(t *testing.T) {
	var inSchema, included []string
	for _, match := range regexp.MustCompile(`"(\w+)": \{\s*"description": ".*",\s*"\$ref": "#/\$defs/text"`).FindAllSubmatch(schemas.Text(schemas.Chain), -1) {
		inSchema = append(inSchema, string(match[1]))
	}
	for _, field := range append(slices.Clip(textFields), "/if") {
		included = append(included, path.Base(field))
	}
	slices.Sort(inSchema)
	slices.Sort(included)
	if !slices.Equal(inSchema, included) {
		t.Errorf("the schema has %v, and the compiler %v", inSchema, included)
	}
}

func TestAChainInYAMLIsToldSo(t *testing.T) {
	for name, text := range map[string]string{"a.yml": "{tasks: []}", "b.json": "# mine\r\nid: x\r\ntasks:\r\n", "c": "---\n- id: a\n"} {
		_, found := Compile(Source{Name: name, Text: text}, Options{})
		if want := fmt.Sprintf("%s: error: this file is YAML", name); !strings.HasPrefix(found.Error(), want) {
			t.Errorf("got %v", found)
		}
	}
}
