package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/recent"
	"github.com/catena/catena/engine/internal/sandbox/jail"
)

// A stamp differs once a file, or a folder's list of entries, has changed. No program can set it back.
type stamp struct {
	inode   uint64
	changed unix.Timespec
}

func stampOf(path string) (stamp, error) { return stampAt(unix.AT_FDCWD, path) }

func stampAt(dir int, path string) (stamp, error) {
	var stat unix.Stat_t
	err := unix.Fstatat(dir, path, &stat, 0)
	return stamp{stat.Ino, stat.Ctim}, err
}

// settled reports whether the file system's clock has moved on, so that a further change would show.
func (s stamp) settled() bool {
	tick := 20 * time.Millisecond
	if s.changed.Nsec == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(s.changed.Unix())) > tick
}

// A listing is what mattered of a folder's entries, by their paths, when it was last read.
type listing struct {
	folder string
	// stamp is zero while the folder has to be read again.
	stamp          stamp
	below          []listing
	hidden, guards []string
	isRepository   bool
}

// size estimates the bytes that a listing holds.
func (l *listing) size() int {
	const fixed = 128
	size := fixed + len(l.folder)
	for i := range l.below {
		size += l.below[i].size()
	}
	return size
}

// listings spare a command the reading of folders that have not changed. They are kept by the
// folder that a search starts in, and the rules that they were made under.
var listings = struct {
	sync.Mutex
	recent.Cache[listingKey, *listing]
}{Cache: recent.Cache[listingKey, *listing]{Limit: 32 << 20}}

type listingKey struct{ rules, folder string }

// findings are what a search has found.
type findings struct {
	repositories []string // their top folders
	hidden       []string
}

// A searcher finds what to hide and to freeze.
type searcher struct {
	*layout
	findings
	key string
	// starts are the folders that have a visit of their own.
	starts map[string]bool
}

// dependencies are folders of installed packages. They are large, and what they hold is public, keys for tests included.
var dependencies = []string{"node_modules", "site-packages"}

// gitData are the large folders of a git folder.
var gitData = []string{"objects", "refs", "logs", "lfs"}

func (r rules) key() string { return digest(fmt.Sprintf("%q", r)) }

// wasSearched reports whether a search of the project can draw on an earlier one, and so will be quick.
func (l *layout) wasSearched() bool {
	listings.Lock()
	defer listings.Unlock()
	_, known := listings.Get(listingKey{l.rules.key(), l.spec.Project})
	return known
}

func (l *layout) search() (findings, error) {
	s := searcher{layout: l, key: l.rules.key(), starts: map[string]bool{}}
	for _, own := range []string{l.spec.Home, l.spec.Temp} {
		s.hideOwn(own)
	}
	if l.user != "" && l.shows(l.user) {
		dotFiles, _ := filepath.Glob(literal(l.user) + "/.*")
		for _, path := range dotFiles {
			s.hide(path)
		}
		if l.isWritable(l.user) {
			l.guard.Globs = append(l.guard.Globs, literal(l.user)+"/.*")
		}
	}
	for _, glob := range l.rules.hidden {
		if start, _ := fixedStart(glob); l.shows(start) && resolved(start) == start { // else a twin of the glob has the real path
			l.searched = append(l.searched, start)
		}
	}
	listings.Lock()
	defer listings.Unlock()
	for _, folder := range l.searched {
		s.starts[folder] = true
	}
	for _, folder := range slices.Sorted(maps.Keys(s.starts)) {
		info, err := os.Lstat(folder)
		switch {
		case err != nil:
		case l.rules.denies(folder) && folder != l.spec.Project:
			s.hide(folder)
		case info.IsDir():
			if err := s.visitStart(folder, true); err != nil {
				return findings{}, err
			}
		}
	}
	for _, folder := range l.programs {
		if err := s.visitStart(folder, false); err != nil {
			return findings{}, err
		}
	}
	return s.findings, nil
}

func (s *searcher) hideOwn(folder string) {
	if s.isWritable(folder) && !s.holdsMount(folder) && s.mounts[folder].Path == "" {
		s.guard.Globs = append(s.guard.Globs, literal(folder))
	}
	s.hide(folder)
}

// hide masks what a path leads to, but for what is mounted below it.
func (s *searcher) hide(path string) {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || !s.shows(real) || real == s.spec.Project {
		return
	}
	if info, err := os.Stat(real); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return // such as a link to /dev/null
	}
	if !s.holdsMount(real) {
		s.mount(jail.Mask, real, "")
		s.hidden = append(s.hidden, real)
		return
	}
	entries, _ := os.ReadDir(real)
	for _, entry := range entries {
		if below := filepath.Join(real, entry.Name()); s.mounts[below].Path == "" && entry.Type()&fs.ModeSymlink == 0 {
			s.hide(below)
		}
	}
}

func (s *searcher) visitStart(folder string, deep bool) error {
	key := listingKey{s.key, folder}
	list, known := listings.Get(key)
	if !known {
		list = &listing{folder: folder}
	}
	before := list.size()
	err := s.visit(unix.AT_FDCWD, folder, list, deep)
	if size := list.size(); !known || size > before {
		listings.Put(key, list, size)
	}
	return err
}

// visit searches a folder, which has a shorter name in an open one above it. Most of a search's time goes to looking names up.
func (s *searcher) visit(above int, name string, list *listing, deep bool) error {
	folder := list.folder
	if s.mounts[folder].Kind == jail.Mask {
		return nil
	}
	err := s.update(above, name, list)
	switch {
	case err == nil:
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENOTDIR):
		return nil
	case errors.Is(err, fs.ErrPermission):
		// A command may have closed it, to open it again unmasked.
		if s.isWritable(folder) || unix.Access(folder, unix.X_OK) == nil {
			s.hide(folder)
		}
		return nil
	default:
		return fmt.Errorf("look for secrets in %s: %w", folder, err)
	}
	for _, path := range list.hidden {
		s.hide(path)
	}
	for _, path := range list.guards {
		s.freeze(path)
	}
	if list.isRepository {
		s.repositories = append(s.repositories, folder)
	}
	if !deep || len(list.below) == 0 {
		return nil
	}
	dir, err := unix.Openat(above, name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("look for secrets in %s: %w", folder, err)
	}
	for i := range list.below {
		if below := &list.below[i]; !s.starts[below.folder] {
			err = cmp.Or(err, s.visit(dir, below.folder[len(folder)+1:], below, true))
		}
	}
	return errors.Join(err, unix.Close(dir))
}

// update reads a folder if it has changed. It keeps what is known of the folders below, which have stamps of their own.
func (s *searcher) update(above int, name string, list *listing) error {
	if now, err := stampAt(above, name); err != nil || now == list.stamp && now != (stamp{}) {
		return err
	}
	// This takes the right to enter the folder. An unchanged one still grants that, since a new mode gives a new stamp.
	now, err := stampAt(above, name+"/.")
	if err != nil {
		return err
	}
	if !now.settled() {
		now = stamp{}
	}
	folder := list.folder
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	known := map[string]listing{}
	for _, below := range list.below {
		known[below.folder] = below
	}
	*list = listing{folder: folder, stamp: now}
	inGit := filepath.Base(folder) == ".git" || strings.Contains(folder, "/.git/modules/") || folder == s.repository.common
	for _, entry := range entries {
		name, path := entry.Name(), folder+"/"+entry.Name()
		list.isRepository = list.isRepository || name == ".git"
		if slices.Contains(guardedNames, name) || inGit && (name == "hooks" || name == "config") {
			list.guards = append(list.guards, path)
		}
		switch {
		case s.rules.hides(path, entry.IsDir()) && (entry.Type()&fs.ModeSymlink == 0 || s.rules.hides(path, isFolder(path))):
			list.hidden = append(list.hidden, path)
		case entry.IsDir() && !slices.Contains(dependencies, name) && !slices.Contains(certificates, path) && (!inGit || !slices.Contains(gitData, name)):
			below := known[path]
			below.folder = path
			list.below = append(list.below, below)
		}
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
