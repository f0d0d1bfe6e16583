package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// A request is one call's place and bounds.
type request struct {
	env      *tools.Env
	fromTask bool
	// fromModel says that a model wrote the call: its own, or a task of its workflow.
	fromModel bool
	seen      []tools.FileVersion
	limits
	root string // the environment's, narrowed by _allowed_dir
	dir  string // where relative paths start
	path string // absolute, with links resolved
	name string // path, as the caller would write it
}

type limits struct {
	room, readBytes        int
	listDepth, listScan    int
	findDepth, findResults int
	grepMatches            int
	deniedParts, skipDirs  []string
	extensions             [][]string
	useGitignore           bool
}

func readLimits(l *toolkit.Limits, fromTask bool) limits {
	results, levels, entries := 500, 6, 100_000
	if fromTask { // only the room bounds what it gets
		results, levels, entries = toolkit.Unlimited, toolkit.Unlimited, toolkit.Unlimited
	}
	room := l.Room()
	if tokens := l.Max("_model_context_tokens", toolkit.Unlimited); tokens != toolkit.Unlimited && !l.Has("_max_output_bytes") {
		room = min(room, tokens) // at four bytes a token, a quarter of the window
	}
	return limits{
		room:         room,
		readBytes:    l.Max("_max_read_bytes", 1<<20),
		listDepth:    l.Max("_max_list_depth", levels),
		listScan:     l.Max("_max_list_scan", entries),
		findDepth:    l.Max("_max_find_depth", toolkit.Unlimited),
		findResults:  l.Max(findResultsKey, results),
		grepMatches:  l.Max(grepMatchesKey, results),
		deniedParts:  l.Union("_denied_path_substrings"),
		skipDirs:     l.Union("_skip_dir_names"),
		extensions:   l.Lists("_list_extensions"),
		useGitignore: l.Any("_use_gitignore", true),
	}
}

func newRequest(env *tools.Env, call tools.Call, path string) (*request, error) {
	if err := toolkit.CheckProject(env); err != nil {
		return nil, err
	}
	given := toolkit.ReadLimits(call)
	r := &request{env: env, fromTask: toolkit.FromTask(call), fromModel: !toolkit.FromUsersTask(call), seen: call.Seen, root: env.Root, dir: env.Dir}
	r.limits = readLimits(given, r.fromTask)
	if err := given.Err(); err != nil {
		return nil, err
	}
	for _, dir := range given.Values("_allowed_dir") {
		if err := r.narrow(dir); err != nil {
			return nil, err
		}
	}
	return r, r.locate(path)
}

func (r *request) narrow(allowed string) error {
	dir, err := toolkit.Locate(r.env, r.env.Root, allowed)
	switch {
	case err != nil:
		return fmt.Errorf("tools_policies: _allowed_dir %w", err)
	case toolkit.Within(r.root, dir):
		r.root = dir
		if !toolkit.Within(dir, r.dir) {
			r.dir = dir
		}
	case !toolkit.Within(dir, r.root):
		return fmt.Errorf("tools_policies: _allowed_dir %q lies outside %s; it can only narrow the root", allowed, r.root)
	}
	return nil
}

func (r *request) locate(path string) (err error) {
	if r.path, err = toolkit.Locate(r.env, r.dir, path); err != nil {
		return err
	}
	if err := r.enterFolder(); err != nil {
		return err
	}
	for _, outside := range r.env.Outside {
		if toolkit.Within(outside, r.path) && !toolkit.Within(r.root, r.path) {
			onDisk := *r.env
			onDisk.Workspace = tools.Workspace{}
			r.env, r.root, r.name = &onDisk, outside, r.path
			return nil
		}
	}
	if !toolkit.Within(r.root, r.path) {
		return fmt.Errorf("%s leads outside %s, which the file tools are confined to; use a path inside it", path, r.bounds())
	}
	r.name = relative(r.dir, r.path)
	if len(r.deniedParts) == 0 {
		return nil
	}
	info, err := os.Stat(r.path)
	isDir := err == nil && info.IsDir()
	for _, spelling := range []string{r.path, toolkit.Abs(r.dir, path)} {
		if part := r.deniedPart(spelling, isDir); part != "" {
			return errDeniedPart(path, part)
		}
	}
	return nil
}

func errDeniedPart(path, part string) error {
	return fmt.Errorf("%s is denied: its path contains %q, which is in _denied_path_substrings", path, part)
}

// isNarrowed reports whether _allowed_dir has left only a part of the root, and so none of the other folders.
func (r *request) isNarrowed() bool { return r.root != r.env.Root }

// enterFolder makes one of the project's other folders the root, if the path lies there.
func (r *request) enterFolder() error {
	folder, found := toolkit.FolderOf(r.env, r.path)
	if !found || folder == r.env.Root || r.isNarrowed() {
		return nil
	}
	there := *r.env
	there.Root = folder
	r.env, r.root = &there, folder
	return toolkit.CheckProject(r.env)
}

// bounds names the folders that the request may reach.
func (r *request) bounds() string {
	if r.isNarrowed() {
		return r.root
	}
	return strings.Join(append([]string{r.root}, r.env.Folders...), " and ")
}

// deniedPart returns the entry of _denied_path_substrings that a path contains, or "".
func (r *request) deniedPart(path string, isDir bool) string {
	if len(r.deniedParts) == 0 {
		return ""
	}
	rel := relative(r.env.Root, path)
	if isDir {
		rel += "/"
	}
	for _, part := range r.deniedParts {
		if strings.Contains(rel, part) {
			return part
		}
	}
	return ""
}

// homeSpellings are what a shell would have replaced with the home folder.
var homeSpellings = []string{"~", "$HOME", "${HOME}", "%USERPROFILE%"}

// checkNewFolders refuses to make a folder or file by such a name, which is never meant and is dangerous to remove.
func (r *request) checkNewFolders() error {
	for path := r.path; filepath.Dir(path) != path && isMissing(path); path = filepath.Dir(path) {
		if name := filepath.Base(path); slices.Contains(homeSpellings, name) {
			return fmt.Errorf("%s would make something named %s; write the path out", r.name, name)
		}
	}
	return nil
}

func (r *request) mayReveal(path string) bool { return r.env.MayRead == nil || r.env.MayRead(path) }

func (r *request) stat() (os.FileInfo, error) {
	info, err := os.Stat(r.path)
	if os.IsNotExist(err) {
		return nil, r.missing()
	}
	if err != nil {
		return nil, toolkit.PathError(r.name, err)
	}
	return info, nil
}

func (r *request) missing() error {
	return fmt.Errorf("%s: %w; list_dir and find_files show what is there", r.name, os.ErrNotExist)
}

// relative returns path as seen from dir, with forward slashes.
func relative(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, dir+string(filepath.Separator)); ok {
		return filepath.ToSlash(rest)
	}
	if rel, err := filepath.Rel(dir, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}
