package tools

import "io/fs"

// A FileChange is what must be known of a write to undo it.
type FileChange struct {
	Path string
	// Before is nil when the change only corrects After, for text that an editor tidied.
	Before *FileState
	// From identifies Before, as After would have if a file tool had written it.
	From string
	// After is a digest of the exact bytes written.
	After string
}

// A FileState is a file as it was at some moment.
type FileState struct {
	Data []byte      `json:"data,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	// Missing is set if there was no file, to the outermost part of its path that did not exist.
	Missing string `json:"missing,omitempty"`
}
