package tools

import "github.com/catena/catena/policies"

// A File is one of those that a diff touches.
type File = policies.File

// A FileDiff is one file's part of a [Change].
type FileDiff struct {
	// Path is absolute. Name is for people, and is empty if the call's title has it.
	Path string `json:"path"`
	Name string `json:"name"`
	// Note says what the lines do not show, such as "deleted".
	Note string `json:"note,omitempty"`
	Change
}

// Heading gives the name and the note.
func (d FileDiff) Heading() string {
	if d.Note == "" {
		return d.Name
	}
	return d.Name + " (" + d.Note + ")"
}

// ByFile gives the change to each file. path is the call's, if it changes only one.
func (c *Change) ByFile(path string) []FileDiff {
	if len(c.Files) > 0 {
		return c.Files
	}
	return []FileDiff{{Path: path, Change: *c}}
}
