package journal

import (
	"go/ast"
	goparser "go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// eventTypesIn lists the types of a folder's package that have a method Type.
func eventTypesIn(t *testing.T, folder string) (names []string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := goparser.ParseFile(token.NewFileSet(), path, nil, goparser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if method, ok := decl.(*ast.FuncDecl); ok && method.Recv != nil && method.Name.Name == "Type" {
				names = append(names, file.Name.Name+"."+method.Recv.List[0].Type.(*ast.Ident).Name)
			}
		}
	}
	if names == nil {
		t.Fatalf("%s declares no events", folder)
	}
	return names
}

// No linter can check this, since the decoders are a table and not a switch.
// An event that is stored without one would make its session unreadable.
func TestEveryEventButTheDeltasHasADecoder(t *testing.T) {
	decoded := map[string]bool{}
	for kind, decode := range decoders {
		event, err := decode([]byte("{}"))
		if err != nil {
			t.Fatal(kind, err)
		}
		decoded[reflect.TypeOf(event).String()] = true
	}
	// A batch's start needs the journal for its parts, so its decoder is not in the table.
	_, err := new(parser).parseRecord(batchStartedType + " 1 0 {}\n")
	decoded[reflect.TypeFor[batchStarted]().String()] = err == nil
	for _, name := range append(eventTypesIn(t, "../.."), eventTypesIn(t, ".")...) {
		if isStored := !strings.HasSuffix(name, "Delta"); decoded[name] != isStored {
			t.Errorf("%s: has a decoder is %v, want %v", name, decoded[name], isStored)
		}
	}
}
