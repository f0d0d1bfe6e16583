package policies

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
)

// mostEntries bounds what one glob or one recursive search makes a decision look at.
const mostEntries = 10_000

// resolve follows a name as the system does: a link first, and then the ".." after it.
func (c *Call) resolve(dir, name string) (string, bool) {
	if name = filepath.ToSlash(name); !path.IsAbs(name) && !filepath.IsAbs(name) {
		name = filepath.ToSlash(dir) + "/" + name
	}
	if c.Disk == nil {
		return path.Clean(name), true
	}
	for name += "/"; ; {
		before, after, climbs := strings.Cut(name, "/../")
		resolved, err := c.Disk.Resolve(filepath.Clean(before + "/"))
		if err != nil {
			return path.Clean(name), false
		}
		if !climbs {
			return filepath.ToSlash(resolved), true
		}
		name = filepath.ToSlash(filepath.Dir(resolved)) + "/" + after
	}
}

// files lists the files that a word of a command may lead to, and says whether that is all of them.
func (s *subject) files(word shell.Word, tool string) (files []*subject, complete bool) {
	name, dirs := word.Text, s.step.Dirs
	complete = true
	if word.Form == shell.Computed {
		return nil, false
	}
	if word.Form != shell.Literal && strings.HasPrefix(name, "~") {
		name, complete = filepath.ToSlash(s.call.UserHome)+name[1:], s.call.UserHome != "" && !s.step.Altered
	}
	if path.IsAbs(name) || filepath.IsAbs(name) {
		dirs = []string{""}
	} else if dirs == nil {
		dirs, complete = []string{s.real.onDisk}, false
		if s.line.GoesHome && s.call.UserHome != "" {
			dirs = append(dirs, filepath.ToSlash(s.call.UserHome))
		}
	}
	for _, dir := range dirs {
		names := []string{name}
		if dir != "" {
			names[0] = dir + "/" + name
		}
		if word.Form == shell.Glob {
			matches, ok := s.call.expand(dir, name)
			names, complete = append(matches, names...), complete && ok
		}
		for _, written := range names {
			resolved, ok := s.call.resolve(dir, written)
			file := fileSubject(s.call, tool, resolved, written)
			file.line, file.step = s.line, s.step
			files, complete = append(files, file), complete && ok
		}
	}
	return files, complete
}

// expand lists the names that a shell's glob matches.
func (c *Call) expand(dir, pattern string) (names []string, complete bool) {
	if c.Disk == nil {
		return nil, false
	}
	// Quotes are gone by now, so brackets and backslashes may not mean what they seem to.
	names, complete = []string{dir}, !strings.ContainsAny(pattern, `[\`)
	budget := mostEntries
	for segment := range strings.SplitSeq(strings.TrimPrefix(pattern, "/"), "/") {
		var next []string
		for _, parent := range names {
			if !strings.ContainsAny(segment, "*?[") {
				next = append(next, parent+"/"+segment)
				continue
			}
			complete = complete && !strings.HasPrefix(segment, ".*") && !strings.HasPrefix(segment, ".?") // these can match ".."
			entries, _ := c.Disk.ReadDir(parent + "/")                                                    // what cannot be listed matches nothing
			if budget -= len(entries); budget < 0 {
				return nil, false
			}
			for _, entry := range entries {
				matches, _ := path.Match(strings.ReplaceAll(segment, "[!", "[^"), entry.Name())
				if matches && (entry.Name()[0] != '.' || segment[0] == '.') {
					next = append(next, parent+"/"+entry.Name())
				}
			}
		}
		names = next
	}
	return names, complete
}

// mayRevealAll reports whether all that a command reads under a folder may be shown.
func (s *subject) mayRevealAll(dir string, how *shell.Reading, budget *int) bool {
	if s.call.Disk == nil {
		return false
	}
	entries, _ := s.call.Disk.ReadDir(dir) // a file has none
	if *budget -= len(entries); *budget < 0 {
		return false
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && how.Skips(entry.Name()) {
			continue
		}
		name := dir + "/" + entry.Name()
		if entry.Type()&fs.ModeSymlink != 0 {
			target, ok := s.call.resolve(dir, name)
			if !ok || s.call.place(target).rel == "" || !s.mayReveal(target) {
				return false
			}
		}
		if !s.mayReveal(name) || entry.IsDir() && entry.Name() != ".git" && !s.mayRevealAll(name, how, budget) {
			return false
		}
	}
	return true
}
