package starter

import (
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
)

// WriteChain writes a chain, then its test and the files that it names: a small starter, or
// a copy of the built-in chain from. With a built-in chain's name it takes that one's place.
func WriteChain(home config.Folder, dir, name, from string) (_ []File, replacesBuiltin bool, _ error) {
	replacesBuiltin, err := checkNewName(home, dir, name)
	if err != nil {
		return nil, false, err
	}
	if replacesBuiltin && from == "" {
		from = name
	}
	original, err := chainToCopy(home, from)
	if err != nil {
		return nil, false, err
	}
	files := original.copyAs(name, home.ChainDir(dir))
	if err := errors.Join(home.Create(), createAll(files)); err != nil {
		return nil, false, err
	}
	return files, replacesBuiltin, nil
}

// checkNewName refuses a name that is not a plain word, or that a file has.
func checkNewName(home config.Folder, dir, name string) (isBuiltin bool, _ error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`).MatchString(name) {
		return false, config.Refusef("%q cannot be a chain's name: use letters, digits, - and _, with no folder and no .json", name)
	}
	existing, err := home.FindChain(name, config.ForRun, dir)
	if err == nil && !existing.Builtin {
		return false, config.Refusef("the chain %q exists already, as %s: edit that, or pick another name", name, existing.Name)
	}
	return existing.Builtin, nil
}

// An original is a chain to copy, with all that belongs to it.
type original struct {
	name, chain, test string
	files             []chains.Link
}

func chainToCopy(home config.Folder, from string) (original, error) {
	if from == "" {
		prompt := chains.Link{Name: "prompts/starter.md", Source: chains.Source{Text: starterPrompt}}
		return original{name: "starter", chain: starterChain, test: starterTest, files: []chains.Link{prompt}}, nil
	}
	file, err := home.FindChain("builtin:"+strings.TrimPrefix(from, "builtin:"), config.ForRun, "")
	if err != nil {
		return original{}, err
	}
	graph, _ := chains.CompileBuiltin(file.Name) // it was just found
	testData, _ := chains.BuiltinTest(file.Name)
	found := original{name: file.Name, chain: graph.Source.Text, test: string(testData)}
	for _, link := range graph.Links {
		if link.IsFile && link.From == graph.Source.Name {
			found.files = append(found.files, link)
		}
	}
	return found, nil
}

// copyAs names each file after the copy, as in prompts/mine-plan.md, so that no two copies share one.
func (o original) copyAs(name, dir string) []File {
	chain := withString(o.chain, "id", name)
	var named []File
	for _, link := range o.files {
		folder, base := path.Split(link.Name)
		rest := strings.TrimPrefix(base, o.name+"-")
		renamed := folder + name + "-" + rest
		if extension := path.Ext(base); base == o.name+extension {
			renamed = folder + name + extension
		}
		chain = strings.ReplaceAll(chain, strconv.Quote(link.Name), strconv.Quote(renamed))
		named = append(named, File{filepath.Join(dir, renamed), link.Source.Text})
	}
	files := []File{{filepath.Join(dir, name+".json"), chain}}
	if o.test != "" {
		test := strings.Replace(o.test, `"`+o.name+`.json"`, `"`+name+`.json"`, 1)
		files = append(files, File{filepath.Join(dir, name+".test.json"), test})
	}
	return append(files, named...)
}

// withString sets the first value of a key, and leaves the file's layout and comments alone.
func withString(text, key, value string) string {
	at := regexp.MustCompile(`"` + key + `":\s*"([^"]*)"`).FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[2]] + value + text[at[3]:]
}
