package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// ErrNotFound is wrapped by the error for a chain or policy that is not there.
var ErrNotFound = errors.New("not found")

// A File is a chain or a policy that was found. It has not been checked.
type File struct {
	// Name is its path or, if it is built in, its bare name.
	Name    string
	Data    []byte
	Builtin bool
	// Warnings are about a Markdown agent, whose Data is the chain that it stands for.
	Warnings schemas.Diagnostics
}

// places lists the folders in which files are found by name, in order, and
// those that are left out because the project is not trusted.
func (h Folder) places(projectDir string) (places, untrusted []string) {
	root, trusted := h.project(projectDir)
	switch {
	case root == "":
		return h.usersPlaces(), nil
	case trusted:
		return append([]string{filepath.Join(root, ".catena"), filepath.Join(root, ".contenox")}, h.usersPlaces()...), nil
	}
	return h.usersPlaces(), h.ownFolders(root)
}

func (h Folder) usersPlaces() []string {
	places := []string{h.Dir}
	if user, err := os.UserHomeDir(); err == nil {
		places = append(places, filepath.Join(user, ".contenox"))
	}
	return places
}

// IsUsers reports whether a path lies in one of the user's own places, wherever it may lead from there.
func (h Folder) IsUsers(path string) bool {
	return slices.ContainsFunc(h.usersPlaces(), func(place string) bool {
		return isWithin(place, path) || isWithin(realPath(place), realPath(filepath.Dir(path)))
	})
}

// ownFolders lists those of .catena and .contenox that a project has. CATENA_HOME may be one, and is then not the project's.
func (h Folder) ownFolders(root string) []string {
	if root == "" {
		return nil
	}
	return slices.DeleteFunc([]string{filepath.Join(root, ".catena"), filepath.Join(root, ".contenox")}, func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || slices.ContainsFunc(h.usersPlaces(), func(place string) bool {
			other, err := os.Stat(place)
			return err == nil && os.SameFile(info, other)
		})
	})
}

// projectRoot finds whose .catena and .contenox apply in dir: its own, else the
// nearest above it within the same repository or Contenox workspace. Failing
// that, a repository with other agents' skills at its root is one project.
// Outside a repository the nearest counts unless it may be anyone's, as in /tmp,
// or is a home of Catena's. The user's home is no project.
func projectRoot(dir string) string {
	if dir == "" {
		return ""
	}
	user, _ := os.UserHomeDir() // without one, no folder is left out
	realUser := realPath(user)
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	has := func(dir, name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	isUsersHome := func(dir string) bool { return dir == user || user != "" && dir == realUser }
	if isUsersHome(dir) {
		return ""
	}
	nearest := ""
	for above := range upwards(dir) {
		if isUsersHome(above) {
			break
		}
		if nearest == "" && (has(above, ".catena") || has(above, ".contenox")) {
			nearest = above
		}
		if nearest == dir || has(above, ".git") || nearest != "" && has(above, ".contenox/workspace.id") {
			if nearest != "" {
				return nearest
			}
			if above != dir && hasSharedSkills(above) && !hasSharedSkills(dir) {
				return above
			}
			if shared := append(sharedAgentDirs(), mcpFileName, sharedCommandDir); hasAny(above, shared...) && !hasAny(dir, shared...) && !hasSharedSkills(dir) {
				return above
			}
			return dir
		}
	}
	if nearest == "" || hasSharedSkills(dir) || has(nearest, ".catena/local.db") || has(nearest, ".catena/config.lock") {
		return dir
	}
	if info, err := os.Stat(nearest); err != nil || info.Mode()&fs.ModeSticky != 0 {
		return dir
	}
	return nearest
}

// upwards yields a folder and each one above it.
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
}

// A search looks for one kind of file.
type search struct {
	kind   schemas.Kind
	places []string
	// untrusted are the project's folders that may supply nothing.
	untrusted []string
	// base is the folder that a relative path starts from.
	base string
	// patterns are the names that a file may have in a place, with * for its name.
	patterns     []string
	builtin      func(name string) ([]byte, bool)
	builtinNames func() []string
	// vetted, unless it is nil, says whether a file may be read, or else what text stands for it, if any.
	vetted func(path string) (onDisk bool, text []byte)
	// vetsPaths subjects a path to vetted as well, since the project had a say in it.
	vetsPaths bool
	// wary is for files that nobody has vouched for.
	wary bool
}

// find takes a path, a file's name in one of the places, or a bare name.
func (s search) find(nameOrPath string) (File, error) {
	if name, ok := strings.CutPrefix(nameOrPath, "builtin:"); ok {
		s.places, s.untrusted = nil, nil
		return s.byName(name)
	}
	hasFolder := strings.ContainsAny(nameOrPath, "/"+string(filepath.Separator))
	if !hasFolder && !hasJSONExtension(nameOrPath) && !schemas.NamedLikeYAML(nameOrPath) {
		return s.byName(nameOrPath)
	}
	path := expandTilde(nameOrPath)
	paths := []string{path}
	isName := filepath.IsLocal(path) && !strings.HasPrefix(path, ".")
	if !filepath.IsAbs(path) {
		paths[0] = filepath.Join(s.base, path)
	}
	if isName {
		paths = slices.Compact(append(paths, s.inPlaces(path)...))
	}
	given := s
	if !s.vetsPaths {
		given.vetted = nil
	}
	if file, found, err := given.first(paths[:1]); found {
		return file, err
	}
	if file, found, err := s.first(paths[1:]); found {
		return file, err
	}
	if err := s.changed(nameOrPath, paths); err != nil {
		return File{}, err
	}
	if err := s.withheld(nameOrPath, path); isName && err != nil {
		return File{}, err
	}
	return File{}, s.notFound(nameOrPath, paths, schemas.Suggest(filepath.Base(path), filesBeside(paths)))
}

func hasJSONExtension(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".json" || extension == ".jsonc"
}

func (s search) byName(name string) (File, error) {
	files := make([]string, len(s.patterns))
	for i, pattern := range s.patterns {
		files[i] = strings.Replace(pattern, "*", name, 1)
	}
	// Catena's own files lie beside the chains in its home.
	files = slices.DeleteFunc(files, isOwnFile)
	if file, found, err := s.first(s.inPlaces(files...)); found {
		return file, err
	}
	if data, ok := s.builtin(name); ok {
		return File{Name: name, Data: data, Builtin: true}, nil
	}
	if err := cmp.Or(s.withheld(name, files...), s.changed(name, s.inPlaces(files...))); err != nil {
		return File{}, err
	}
	hint := schemas.Suggest(name, s.names())
	if _, err := os.Stat(filepath.Join(s.base, name+".json")); err == nil {
		hint = fmt.Sprintf("did you mean the file %q?", name+".json")
	} else if path := s.yamlFor(name, files); path != "" {
		hint = path + " is YAML, and Catena reads only JSON"
	} else if hint == "" {
		hint = "built in: " + strings.Join(s.builtinNames(), ", ")
	}
	return File{}, s.notFound(name, s.places, hint)
}

// yamlFor finds a YAML file that stands where one of a name's files was looked for, or gives "".
func (s search) yamlFor(name string, files []string) string {
	for _, path := range append(s.inPlaces(files...), filepath.Join(s.base, name)) {
		for _, extension := range []string{".yaml", ".yml"} {
			yaml := strings.TrimSuffix(path, ".json") + extension
			if _, err := os.Stat(yaml); err == nil {
				return yaml
			}
		}
	}
	return ""
}

// withheld returns the error for a name that only an untrusted project has, or nil.
func (s search) withheld(name string, files ...string) error {
	s.places = s.untrusted
	for _, path := range s.inPlaces(files...) {
		if _, err := os.Lstat(path); err == nil {
			return s.inUntrustedProject(name, path)
		}
	}
	return nil
}

func (s search) inUntrustedProject(name, path string) error {
	return fmt.Errorf("%s %q %w: %s is in a project that is not trusted\nRead the project's files and run `catena trust` there, or give this one by its path",
		s.kind, name, ErrNotFound, path)
}

// changed returns the error for a name whose only file is not as it was trusted, or nil.
func (s search) changed(name string, paths []string) error {
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil && s.vetted != nil {
			return fmt.Errorf("%s %q %w: %s is new or has changed since the project was trusted\nRun `catena trust` there to see and accept the change, or give this one by its path",
				s.kind, name, ErrNotFound, path)
		}
	}
	return nil
}

func isOwnFile(name string) bool {
	return name == "config.json" || name == "credentials.json" || name == trustFile
}

func (s search) inPlaces(files ...string) []string {
	var paths []string
	for _, place := range s.places {
		for _, file := range files {
			paths = append(paths, filepath.Join(place, file))
		}
	}
	return paths
}

// first reads the first of the paths that exists. One that cannot be read, a
// broken link included, is an error: the next might be a looser policy.
func (s search) first(paths []string) (file File, found bool, err error) {
	read := readFound
	if s.wary {
		read = readRegular
	}
	for _, path := range paths {
		if s.vetted != nil {
			if onDisk, text := s.vetted(path); text != nil {
				return File{Name: path, Data: text}, true, nil
			} else if !onDisk {
				continue
			}
		}
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		data, err := read(path)
		if err != nil {
			if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
				err = cause.Err
			}
			return File{}, true, schemas.Diagnostics{{
				Pos: schemas.Pos{File: path}, Severity: schemas.Error, Message: fmt.Sprintf("cannot read the %s: %v", s.kind, err),
			}}
		}
		if (s.wary || s.isLinked(path)) && (!Resembles(s.kind, data) || policies.NamedLikeSecret(realPath(path))) {
			return File{}, true, Unquotable(s.kind, path)
		}
		return File{Name: path, Data: data}, true, nil
	}
	return File{}, false, nil
}

// isLinked reports whether a file is reached through a link that a project could have made.
func (s search) isLinked(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // /dev/stdin is a link too
	}
	return isLink(path) || slices.ContainsFunc(s.places, func(place string) bool {
		return isWithin(place, path) && leadsAway(filepath.Dir(place), path)
	})
}

// names lists what can be found by name.
func (s search) names() []string {
	names := s.builtinNames()
	for _, place := range s.places {
		for _, pattern := range s.patterns {
			prefix, suffix, _ := strings.Cut(pattern, "*")
			files, _ := fs.Glob(os.DirFS(place), pattern) // the patterns are valid
			for _, file := range slices.DeleteFunc(files, isOwnFile) {
				names = append(names, file[len(prefix):len(file)-len(suffix)])
			}
		}
	}
	return names
}

func filesBeside(paths []string) []string {
	var names []string
	for _, path := range paths {
		entries, _ := os.ReadDir(filepath.Dir(path)) // only for a hint
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (s search) notFound(name string, tried []string, hint string) error {
	var details string
	if len(tried) > 0 {
		details = " (tried " + strings.Join(tried, ", ") + ")"
	}
	if hint != "" {
		details += "; " + hint
	}
	return fmt.Errorf("%s %q %w%s", s.kind, name, ErrNotFound, details)
}
