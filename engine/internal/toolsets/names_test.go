package toolsets_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/internal/toolsets"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

func TestTheCheckerKnowsEachToolAndItsArguments(t *testing.T) {
	table := map[string]map[string][]string{}
	for _, toolset := range schemas.BuiltinToolsets() {
		table[toolset.Name] = maps.Clone(toolset.Tools)
	}
	env := &tools.Env{Root: t.TempDir()}
	for _, tool := range toolsets.Builtin() {
		spec := tool.Spec()
		listed, found := table[spec.Toolset][spec.Name]
		if !found {
			t.Errorf("schemas/toolsets.json lacks %s.%s", spec.Toolset, spec.Name)
		}
		delete(table[spec.Toolset], spec.Name)
		// A model's call is refused for an argument that the tool does not read.
		refusal := func(argument string) string {
			args := `{"command":"true","` + argument + `":null}`
			if spec.Toolset != schemas.ShellToolset || argument == "command" {
				args = `{"` + argument + `":null}`
			}
			if _, err := tool.Describe(env, tools.Call{ID: "a", Args: json.RawMessage(args)}); err != nil {
				return err.Error()
			}
			return ""
		}
		for _, argument := range listed {
			forTasksAlone := spec.Toolset == schemas.WebToolset && argument == "full"
			if text := refusal(argument); strings.Contains(text, "unknown") != forTasksAlone {
				t.Errorf("%s: %s", spec.Name, text)
			}
		}
		var schema struct{ Properties map[string]json.RawMessage }
		if err := json.Unmarshal(spec.Parameters, &schema); err != nil {
			t.Fatal(err)
		}
		read := slices.Collect(maps.Keys(schema.Properties))
		if _, names, found := strings.Cut(refusal("nonsense"), "the arguments are: "); found {
			read = append(read, strings.Split(strings.TrimSuffix(names, ")"), ", ")...)
		}
		for _, argument := range read {
			if !slices.Contains(listed, argument) {
				t.Errorf("the table lacks the argument %q of %s", argument, spec.Name)
			}
		}
	}
	for name, toolset := range table {
		for tool := range toolset {
			t.Errorf("%s has no tool %s", name, tool)
		}
	}
}

func TestTheCheckerKnowsEachLimit(t *testing.T) {
	limit := regexp.MustCompile(`"(_[a-z]+_[a-z_]+)"`)
	for folder, toolset := range map[string]string{"files": schemas.FilesToolset, "shell": schemas.ShellToolset, "web": schemas.WebToolset} {
		paths, _ := filepath.Glob(folder + "/*.go")
		var source strings.Builder
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			source.Write(text)
		}
		matches := limit.FindAllStringSubmatch(source.String(), -1)
		if len(matches) == 0 {
			t.Errorf("no limit was found in %s", folder)
		}
		listed, _ := schemas.FindToolset(toolset)
		for _, match := range matches {
			if !slices.Contains(listed.Limits, match[1]) {
				t.Errorf("the table lacks the limit %s of %s", match[1], toolset)
			}
		}
	}
}
