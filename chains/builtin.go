package chains

import (
	"embed"
	"fmt"
	"path"
	"strings"
	"sync"
)

//go:embed builtin
var builtinFiles embed.FS

const (
	builtinPrefix     = "builtin:"
	builtinTestSuffix = ".test.json"
)

// Builtin gives the text of a chain that ships with Catena.
func Builtin(name string) (Source, bool) {
	file := "builtin/" + name + ".json"
	text, err := builtinFiles.ReadFile(file)
	if err != nil || strings.Contains(name, "/") || strings.HasSuffix(file, builtinTestSuffix) {
		return Source{}, false
	}
	return Source{Name: builtinPrefix + name, Text: string(text)}, true
}

// IsBuiltin reports whether a chain or a file ships with Catena.
func (s Source) IsBuiltin() bool { return strings.HasPrefix(s.Name, builtinPrefix) }

// BuiltinFile gives a file that a built-in chain names.
func BuiltinFile(name string, from Source) (Source, error) {
	if !from.IsBuiltin() {
		return Source{}, fmt.Errorf("the file %q cannot be read, since the chain is compiled with no ReadFile", name)
	}
	text, err := builtinFiles.ReadFile(path.Join("builtin", name))
	if err != nil {
		return Source{}, fmt.Errorf("no built-in file is called %q", name)
	}
	return Source{Name: builtinPrefix + name, Text: string(text)}, nil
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
		if name, isJSON := strings.CutSuffix(entry.Name(), ".json"); isJSON && !strings.HasSuffix(entry.Name(), builtinTestSuffix) {
			names = append(names, name)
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
