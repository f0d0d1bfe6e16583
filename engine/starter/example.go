package starter

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/schemas"
)

// An Example is a chain, its test and a policy that share a name, with the schemas for an editor.
type Example struct {
	Name  string
	Files []File
	// Written are those of the files that were missing.
	Written []File
}

// WriteExample writes the example in the project that holds dir, or in the home if there is none.
func WriteExample(home config.Folder, dir string) (Example, error) {
	// A .catena in a subfolder would hide the whole project above it.
	project := config.ProjectDir(dir)
	folder := filepath.Join(project, ".catena")
	if project == "" {
		folder = home.Dir
		if err := home.Create(); err != nil {
			return Example{}, err
		}
	}
	name := freeExampleName(folder, filepath.Join(project, ".contenox"), home.Dir)
	files := exampleFiles(folder, name)
	missing := slices.DeleteFunc(slices.Clone(files), func(f File) bool { return isThere(f.Path) })
	if isThere(files[0].Path) && slices.Contains(missing, files[1]) {
		missing = slices.DeleteFunc(missing, func(f File) bool { return f == files[1] }) // the chain may be another by now
	}
	if err := createAll(missing); err != nil {
		return Example{}, err
	}
	if policy := files[2]; slices.Contains(missing, policy) {
		if err := home.TrustPolicy(dir, policy.Path); err != nil {
			return Example{}, err
		}
	}
	there := slices.DeleteFunc(files, func(f File) bool { return !isThere(f.Path) })
	return Example{name, there, missing}, nil
}

func exampleFiles(folder, name string) []File {
	files := []File{
		{filepath.Join(folder, "chains", name+".json"), strings.Replace(exampleChain, `"example"`, `"`+name+`"`, 1)},
		{filepath.Join(folder, "chains", name+".test.json"), exampleTest},
		{filepath.Join(folder, "hitl-policy-"+name+".json"), examplePolicy},
	}
	for _, kind := range []schemas.Kind{schemas.Chain, schemas.Test, schemas.Policy} {
		files = append(files, File{filepath.Join(folder, "schemas", string(kind)+".schema.json"), string(schemas.Text(kind))})
	}
	return files
}

// freeExampleName finds a name that no chain or policy has in the other places where names are looked up.
func freeExampleName(own string, others ...string) string {
	if user, err := os.UserHomeDir(); err == nil {
		others = append(others, filepath.Join(user, ".contenox"))
	}
	others = slices.DeleteFunc(others, func(place string) bool { return place == own })
	for n, name := 2, "example"; ; n, name = n+1, fmt.Sprint("example-", n) {
		paths := []string{filepath.Join(own, name+".json")}
		for _, place := range others {
			paths = append(paths, filepath.Join(place, name+".json"), filepath.Join(place, "chains", name+".json"), filepath.Join(place, "hitl-policy-"+name+".json"))
		}
		if !slices.ContainsFunc(paths, isThere) {
			return name
		}
	}
}
