package shell

import (
	"path"
	"slices"
	"strings"
)

// A Search is a command that shows what the files under some folders hold.
type Search struct {
	Reading
	FollowsLinks   bool
	skipsDotFiles  bool
	skippedFolders []Word
}

// AsSearch knows a search whatever its other options are.
func AsSearch(words []Word) (Search, bool) {
	program, args := Base(words[0].Text), words[1:]
	var search Search
	switch program {
	case "grep", "egrep", "fgrep", "rgrep":
		search.FollowsLinks = hasFlag(args, "R", "dereference-recursive")
		if !search.FollowsLinks && program != "rgrep" && !hasFlag(args, "r", "recursive", "directories") {
			return search, false
		}
	case "rg", "ag":
		if hasFlag(args, "", "files") {
			return search, false
		}
		search.FollowsLinks = hasFlag(args, "L", "follow")
		search.skipsDotFiles = !hasFlag(args, "u.g", "hidden", "unrestricted", "glob", "iglob")
	default:
		return search, false
	}
	search.skippedFolders = valuesOf(args, "", "exclude-dir")
	if plain, ok := ReadOnly(words); ok {
		search.Reading = plain
		return search, true
	}
	// One operand is the pattern, and a word after an option may be its value.
	certain := 0
	for i, arg := range args {
		if strings.HasPrefix(arg.Text, "-") {
			continue
		}
		if len(search.Paths) == 0 || !strings.HasPrefix(args[i-1].Text, "-") {
			certain++
		}
		search.Paths = append(search.Paths, arg)
	}
	if certain < 2 {
		search.Paths = append(search.Paths, Word{Text: "."})
	}
	return search, true
}

func hasFlag(args []Word, letters string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg Word) bool {
		if long, isLong := strings.CutPrefix(arg.Text, "--"); isLong {
			name, _, _ := strings.Cut(long, "=")
			return slices.Contains(names, name)
		}
		return strings.HasPrefix(arg.Text, "-") && strings.ContainsAny(arg.Text, letters)
	})
}

// Passes reports whether a search surely passes over a file or folder of this name.
func (r *Search) Passes(name string, isFolder bool) bool {
	if r.skipsDotFiles && strings.HasPrefix(name, ".") {
		return true
	}
	if !isFolder {
		return r.Skips(name)
	}
	return slices.ContainsFunc(r.skippedFolders, func(pattern Word) bool {
		matches, _ := path.Match(pattern.Text, name) // a bad pattern skips nothing
		return matches
	})
}
