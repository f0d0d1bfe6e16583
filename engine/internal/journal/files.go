package journal

import "github.com/catena/catena/engine"

// FileChanging is stored before a file tool writes.
type FileChanging struct {
	engine.Place
	bookkeeping
	Path string `json:"path"`
	// Before is the digest of the blob that holds the file as it was. Only a
	// pass's first change to a file has one, and not if the file was TooLarge or, in format 1, HeldKey.
	Before   string `json:"before,omitempty"`
	TooLarge bool   `json:"too_large,omitempty"`
	HeldKey  bool   `json:"held_key,omitempty"`
	// From identifies what the file held, as After does what it will hold. It is
	// empty where a record only corrects the last one's After, and in format version 1.
	From  string `json:"from,omitempty"`
	After string `json:"after"`
}

// Undone says that one more turn's changes to files have been taken back.
type Undone struct {
	engine.Place
	bookkeeping
}

// FilesLeft lists the files that the [Undone] or [engine.Rewound] after it did not restore.
type FilesLeft struct {
	engine.Place
	bookkeeping
	Paths []string `json:"paths"`
}

func (FilesLeft) Type() string    { return "files_left" }
func (FileChanging) Type() string { return "file_changing" }
func (Undone) Type() string       { return "undone" }
