package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/sandbox/jail"
)

// A layout is the file system of one command, as it is being planned. All its paths are real ones.
type layout struct {
	spec Spec
	// user is the user's home folder, or "". home is the command's: at the same path, unless that would cover the project's files.
	user, home string
	repository repository
	// aliases are the user's home and the project, each as it was given and by its real path.
	aliases [][2]string
	// changeable are the project and the further writable folders.
	changeable []string
	mounts     map[string]jail.Mount
	// searched are the folders in which secrets are looked for, and programs those of PATH, in whose top they are.
	searched, programs []string
	rules              rules
	guard              jail.Guard
}

// newLayout checks a spec, and makes the folders that it needs.
func newLayout(spec Spec) (*layout, error) {
	l := &layout{spec: spec, mounts: map[string]jail.Mount{}}
	var errs [3]error
	l.spec.Project, errs[0] = realPath(spec.Project)
	l.spec.Home, errs[1] = ownFolder(spec.Home)
	l.spec.Temp, errs[2] = ownFolder(spec.Temp)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	user, _ := os.UserHomeDir()
	if l.user, _ = filepath.EvalSymlinks(user); !filepath.IsAbs(l.user) || l.user == "/" {
		l.user = ""
	}
	l.repository = findRepository(l.spec.Project, l.user)
	if err := l.findChangeable(); err != nil {
		return nil, err
	}
	if err := l.readRules(); err != nil {
		return nil, err
	}
	l.aliases = [][2]string{{user, l.user}, {spec.Project, l.spec.Project}}
	for _, folder := range []string{l.spec.Temp + "/tmp", l.spec.Temp + "/var", l.store() + "/home", l.store() + "/cache"} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// survey adds the mounts and what has to be looked for, which is most of the work. It makes no file.
func (l *layout) survey() error {
	l.addWork()
	l.addSystem()
	l.addOwnFolders()
	for _, alias := range l.aliases {
		l.addAlias(alias[0], alias[1])
	}
	l.addToolchains()
	found, err := l.search()
	if err != nil {
		return err
	}
	return l.addGit(found)
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func ownFolder(path string) (string, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	return realPath(path)
}

// store is the folder of a project's caches. A repository's worktrees share it, and no other project can poison it.
func (l *layout) store() string {
	return filepath.Join(l.spec.Home, "sandbox", digest(cmp.Or(l.repository.common, l.spec.Project)))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

func (l *layout) mount(kind jail.Kind, path, source string) {
	l.mounts[path] = jail.Mount{Kind: kind, Path: path, Source: source}
}

// holder gives the innermost mount that a path lies in. Its Path is "" if there is none.
func (l *layout) holder(path string) jail.Mount {
	for ; len(path) > 1; path = filepath.Dir(path) {
		if m, ok := l.mounts[path]; ok {
			return m
		}
	}
	return jail.Mount{}
}

// shows reports whether a path of the machine is in the sandbox as well.
func (l *layout) shows(path string) bool {
	m := l.holder(path)
	return m.Path != "" && (m.Kind == jail.Frozen || m.Path == m.Source)
}

// holdsMount reports whether something is mounted below a folder.
func (l *layout) holdsMount(folder string) bool {
	for path := range l.mounts {
		if path != folder && jail.Within(folder, path) {
			return true
		}
	}
	return false
}

// addWork adds the project, its repository, and what the spec lists.
func (l *layout) addWork() {
	kind := jail.Guarded
	if l.spec.ReadOnly {
		kind = jail.ReadOnly
	}
	project, top, common := l.spec.Project, l.repository.top, l.repository.common
	for _, path := range append(slices.Clone(l.spec.Readable), top) {
		if real := l.expose(path); real != "" {
			l.searched = append(l.searched, real)
		}
	}
	maps.DeleteFunc(l.mounts, func(path string, _ jail.Mount) bool { return jail.Within(project, path) })
	l.mount(kind, project, project)
	l.searched = append(l.searched, project)
	if common != "" && !jail.Within(project, common) {
		l.mount(kind, common, common)
		l.searched = append(l.searched, common)
	}
	for _, real := range l.changeable[1:] {
		if l.holder(real).Kind != jail.Guarded && real != project {
			l.mount(jail.Guarded, real, real)
		}
	}
	for i, path := range l.spec.Writable {
		l.addAlias(path, l.changeable[1+i])
	}
}

func (l *layout) findChangeable() error {
	l.changeable = []string{l.spec.Project}
	for _, path := range l.spec.Writable {
		real, err := realPath(path)
		if errors.Is(err, os.ErrNotExist) && !l.mayBePlanted(path) {
			real, err = ownFolder(path)
		}
		if err != nil {
			return err
		}
		l.changeable = append(l.changeable, real)
	}
	for _, path := range slices.Concat(l.spec.Writable, l.spec.Readable) {
		if l.mayBePlanted(path) {
			return fmt.Errorf("%s passes through a link that a command could change; list the folder that it leads to", path)
		}
	}
	for _, real := range l.changeable {
		if real == "/" || jail.Within("/dev", real) {
			return fmt.Errorf("%s cannot be writable, as it is the whole file system or in /dev; use another folder", real)
		}
	}
	return nil
}

// mayBePlanted reports whether a path passes through a link that a command could have made, to widen the next one's sandbox.
func (l *layout) mayBePlanted(path string) bool {
	for range mostLinks {
		link, next := followFirstLink(path)
		if link == "" {
			return false
		}
		if slices.ContainsFunc(l.changeable, func(folder string) bool { return jail.Within(folder, link) }) {
			break
		}
		path = next
	}
	return true
}

// expose makes a file or folder readable, if it exists and is not hidden, and gives its real path.
func (l *layout) expose(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil || real == "/" || l.rules.denies(real) || real != path && l.mayBePlanted(path) {
		return ""
	}
	if !l.shows(real) {
		l.mount(jail.ReadOnly, real, real)
	}
	l.addAlias(path, real)
	return real
}

// addAlias lets a path that passes through a link lead to the same place in the sandbox.
func (l *layout) addAlias(path, real string) {
	path = filepath.Clean(path)
	if m := l.holder(path); path != real && real != "" && filepath.IsAbs(path) && (m.Path == "" || m.Kind == jail.Scratch && m.Path != path) && !l.holdsMount(path) {
		l.mount(jail.Link, path, real)
	}
}

// addOwnFolders adds the temporary folder, and a home folder in which every tool finds its usual cache.
func (l *layout) addOwnFolders() {
	if l.home = l.user; l.user == "" || l.shows(l.user) || l.user == "/tmp" {
		l.home = "/run/home"
	}
	// The cache is a mount of its own, as a home folder that holds the project is written through the warden.
	for path, source := range map[string]string{
		"/tmp": filepath.Join(l.spec.Temp, "tmp"), "/var/tmp": filepath.Join(l.spec.Temp, "var"),
		l.home: filepath.Join(l.store(), "home"), filepath.Join(l.home, ".cache"): filepath.Join(l.store(), "cache"),
	} {
		if !l.shows(path) {
			l.mount(jail.Scratch, path, source)
		}
	}
}

// isWritable reports whether the command may write at a path of the machine.
func (l *layout) isWritable(path string) bool {
	return filepath.IsAbs(path) && l.holder(filepath.Clean(path)).Kind == jail.Guarded
}

func (l *layout) short(path string) string {
	return strings.TrimPrefix(path, l.spec.Project+"/")
}
