package chains

import (
	"embed"
	"strings"
	"sync"
)

//go:embed builtin/*.json
var builtinFiles embed.FS

const builtinTestSuffix = ".test.json"

// Builtin gives the text of a chain that ships with Catena.
func Builtin(name string) (Source, bool) {
	file := "builtin/" + name + ".json"
	text, err := builtinFiles.ReadFile(file)
	if err != nil || strings.HasSuffix(file, builtinTestSuffix) {
		return Source{}, false
	}
	return Source{Name: "builtin:" + name, Text: string(text)}, true
}

// BuiltinTest gives the text of a built-in chain's test file.
func BuiltinTest(name string) ([]byte, bool) {
	text, err := builtinFiles.ReadFile("builtin/" + name + builtinTestSuffix)
	return text, err == nil
}

// BuiltinNames lists the chains that ship with Catena, in alphabetical order.
func BuiltinNames() []string {
	entries, _ := builtinFiles.ReadDir("builtin") // the build fails without the folder
	var names []string
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), builtinTestSuffix) {
			names = append(names, strings.TrimSuffix(entry.Name(), ".json"))
		}
	}
	return names
}

var builtinGraphs sync.Map // name → func() *Graph

// CompileBuiltin gives a built-in chain's graph, the same one each time. It
// skips the schema, whose loading would slow every start; tests apply it.
func CompileBuiltin(name string) (*Graph, bool) {
	graph, known := builtinGraphs.Load(name)
	if !known {
		src, ok := Builtin(name)
		if !ok {
			return nil, false
		}
		graph, _ = builtinGraphs.LoadOrStore(name, sync.OnceValue(func() *Graph {
			compiled, found := compile(src, Options{}, false)
			if compiled == nil {
				panic(found)
			}
			return compiled
		}))
	}
	return graph.(func() *Graph)(), true
}
