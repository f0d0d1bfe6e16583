package effects

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// readChainFile reads a file that a chain names, such as a prompt, for a run in dir.
func (r *Resources) readChainFile(name string, from chains.Source, dir string) (chains.Source, error) {
	if from.IsBuiltin() {
		return chains.BuiltinFile(name, from)
	}
	folder := folderOf(from.Name, dir)
	path := filepath.Join(folder, name)
	target, err := toolkit.Resolve("", path)
	if err != nil {
		return chains.Source{}, err
	}
	if why := r.whyClosed(folder, path, target); why != "" {
		return chains.Source{}, fmt.Errorf("the file %q is not read: %w", name, refusal(path, target, why))
	}
	text, err := readTextFile(target)
	if errors.Is(err, fs.ErrNotExist) {
		return chains.Source{}, fmt.Errorf("the file %q does not exist\nits path starts from the chain's folder, %s", name, folder)
	}
	if err != nil {
		return chains.Source{}, fmt.Errorf("cannot read the file %q: %w", name, err)
	}
	return chains.Source{Name: path, Text: text}, nil
}

// folderOf gives the folder in which a chain really lies. One from a pipe or a program has the run's.
func folderOf(chain, dir string) string {
	chain = toolkit.Abs(dir, chain)
	if info, err := os.Stat(chain); err != nil || !info.Mode().IsRegular() {
		return Canonical(dir)
	}
	return filepath.Dir(Canonical(chain))
}

// whyClosed says why a chain in a folder may not read a path that leads to target, or gives "".
func (r *Resources) whyClosed(folder, path, target string) string {
	const secret = "may hold secrets"
	if r.home.IsUsers(target) && r.home.IsUsers(folder) {
		// Keys and the journal lie beside the chains there.
		if policies.NamedLikeSecret(target) || !isKeptForChains(target) {
			return secret + "\nin Catena's home, keep a chain's files in prompts/ or chains/"
		}
		return ""
	}
	root, _ := config.RootDir(folder)
	if boundary := config.LinkBoundary(root); !toolkit.Within(boundary, target) {
		return "lies outside the chain's project or folder\nkeep it within " + boundary + ", or give its text with --var-file"
	}
	context := guard{resources: r, dir: folder}.context(nil)
	if filepath.Dir(folder) != context.UserHome { // ~/.config/chains is the chain's own, and ~/.config is not
		context.Open = append(context.Open, folder)
	}
	floor := policies.FloorAlone().In(context)
	inGit := slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(target)), "/"), ".git") // CI keeps its token there
	if inGit || r.home.IsUsers(target) || !floor.MayReveal(root, path) || !floor.MayReveal(root, target) {
		return secret + "\nto give a chain a secret, use a variable"
	}
	return ""
}

// isKeptForChains tells the files of a home that its owner wrote for chains from Catena's own.
func isKeptForChains(path string) bool {
	return slices.Contains([]string{"chains", "prompts", "schemas"}, filepath.Base(filepath.Dir(path))) ||
		slices.ContainsFunc([]string{".md", ".txt", ".tmpl", ".expr", ".schema.json"}, func(ending string) bool { return strings.HasSuffix(path, ending) })
}

// readTextFile never waits on a pipe or a terminal.
func readTextFile(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	data, err := schemas.ReadFile(path)
	if err != nil {
		return "", err
	}
	if len(data) > schemas.MaxFileBytes {
		return "", fmt.Errorf("it is larger than the limit of %d MiB", schemas.MaxFileBytes>>20)
	}
	return schemas.ReadText(data)
}

// screenFiles holds the files of a chain that a model picked to the policy in force,
// since the model may have written that chain. Findings count too: they quote their files.
func (s *Setup) screenFiles(graph *chains.Graph, found schemas.Diagnostics) error {
	var paths []string
	if graph != nil {
		for _, link := range graph.Links {
			if link.IsFile {
				paths = append(paths, link.Source.Name)
			}
		}
	} else {
		for _, finding := range found {
			paths = append(paths, finding.File)
		}
	}
	for _, path := range slices.Compact(paths) {
		if !filepath.IsAbs(path) || s.resources.home.IsUsers(path) || !toolkit.Within(config.LinkBoundary(rootOf(s.opts.Dir)), path) {
			continue // it is built in, or the user's own
		}
		if err := s.screen.ofProject(path); err != nil {
			return fmt.Errorf("the file %s is not read: %w", path, err)
		}
	}
	return nil
}
