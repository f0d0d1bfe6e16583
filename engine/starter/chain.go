package starter

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
)

// WriteChain writes a chain, and after it its test if it has one: a small starter, or
// a copy of the built-in chain from. With a built-in chain's name it takes that one's place.
func WriteChain(home config.Folder, dir, name, from string) (_ []File, replacesBuiltin bool, _ error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`).MatchString(name) {
		return nil, false, config.Refusef("%q cannot be a chain's name: use letters, digits, - and _, with no folder and no .json", name)
	}
	existing, err := home.FindChain(name, config.ForRun, dir)
	if err == nil && !existing.Builtin {
		return nil, false, config.Refusef("the chain %q exists already, as %s: edit that, or pick another name", name, existing.Name)
	}
	if existing.Builtin && from == "" {
		from = name
	}
	chain, test, err := chainToCopy(home, from)
	if err != nil {
		return nil, false, err
	}
	path := filepath.Join(home.ChainDir(dir), name)
	files := []File{{path + ".json", withString(chain, "id", name)}}
	if test != "" {
		files = append(files, File{path + ".test.json", strings.Replace(test, `"`+from+`.json"`, `"`+name+`.json"`, 1)})
	}
	if err := errors.Join(home.Create(), createAll(files)); err != nil {
		return nil, false, err
	}
	return files, existing.Builtin, nil
}

func chainToCopy(home config.Folder, from string) (chain, test string, err error) {
	if from == "" {
		return starterChain, starterTest, nil
	}
	file, err := home.FindChain("builtin:"+strings.TrimPrefix(from, "builtin:"), config.ForRun, "")
	if err != nil {
		return "", "", err
	}
	graph, _ := chains.CompileBuiltin(file.Name) // it was just found
	testData, _ := chains.BuiltinTest(file.Name)
	return graph.Standalone(), string(testData), nil
}

// withString sets the first value of a key, and leaves the file's layout and comments alone.
func withString(text, key, value string) string {
	at := regexp.MustCompile(`"` + key + `":\s*"([^"]*)"`).FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[2]] + value + text[at[3]:]
}
