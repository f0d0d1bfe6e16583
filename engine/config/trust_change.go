package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Change is one difference between a project and what it was trusted with. Its texts may hold control characters.
type Change struct {
	// Part is such as `the MCP server "db"`, and How is "was added", "has changed" or "was removed".
	Part, How string
	// Edits are those of the part itself and of the files that it names.
	Edits []Edit
}

// An Edit is a text before and after, with its secrets masked. Note says what the texts cannot show.
type Edit struct {
	// File is "" for a part's own definition.
	File, Old, New, Note string
}

func (c Change) String() string {
	var files []string
	for _, edit := range c.Edits {
		files = append(files, edit.File)
	}
	if slices.Contains(files, "") {
		return c.Part + " " + c.How
	}
	return fmt.Sprintf("%s %s (%s)", c.Part, c.How, strings.Join(files, ", "))
}

// changesFrom pairs each part that is new with one that has gone, where it can.
func (c content) changesFrom(was content) (changes []Change) {
	gone := slices.DeleteFunc(slices.Clone(was), c.holds)
	for _, p := range c {
		if was.holds(p) {
			continue
		}
		i := slices.IndexFunc(gone, func(old part) bool { return old.Kind == p.Kind && old.Name == p.Name })
		if i < 0 && p.Kind == hookPart {
			i = slices.IndexFunc(gone, func(old part) bool { return old.On == p.On })
		}
		if i < 0 {
			changes = append(changes, Change{p.String(), "was added", editsBetween(part{}, p)})
			continue
		}
		changes = append(changes, Change{p.String(), "has changed", editsBetween(gone[i], p)})
		gone = slices.Delete(gone, i, i+1)
	}
	for _, old := range slices.DeleteFunc(gone, part.grantsOnly) {
		changes = append(changes, Change{old.String(), "was removed", []Edit{{Old: old.Text}}})
	}
	return changes
}

const hiddenChange = "what differs is not shown, since it may be a secret"

func editsBetween(old, now part) (edits []Edit) {
	if old.Kind == "" || old.Digest != now.Digest {
		edit := Edit{Old: old.Text, New: now.Text}
		if edit.Old == edit.New {
			edit.Note = hiddenChange
		}
		edits = append(edits, edit)
	}
	before := map[string]namedFile{}
	for _, file := range old.Files {
		before[file.Path] = file
	}
	for _, file := range now.Files {
		if earlier := before[file.Path]; earlier.identity() != file.identity() {
			edits = append(edits, Edit{File: file.Path, Old: earlier.Text, New: file.Text, Note: file.noteAfter(earlier)})
		}
		delete(before, file.Path)
	}
	if old.Command == now.Command {
		for _, path := range slices.Sorted(maps.Keys(before)) {
			edits = append(edits, Edit{File: path, Old: before[path].Text, Note: "it has gone"})
		}
	}
	return edits
}

func (f namedFile) noteAfter(earlier namedFile) string {
	var notes []string
	if f.Target != earlier.Target {
		notes = append(notes, "it leads to "+cmp.Or(f.Target, "itself"))
	}
	if f.Note != "" {
		notes = append(notes, "its text is not shown: "+f.Note)
	} else if f.Text == earlier.Text && f.Digest != earlier.Digest && earlier.Path != "" {
		notes = append(notes, hiddenChange)
	}
	return strings.Join(notes, "; ")
}
