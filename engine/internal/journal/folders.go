package journal

import "github.com/catena/catena/engine"

// FolderEntered says that a body's folder is there and its worktree made, or why not. Its address is a part of the body's.
type FolderEntered struct {
	engine.Place
	bookkeeping
	// Dir starts from the project's folder, with links resolved.
	Dir      string `json:"dir,omitempty"`
	Isolated bool   `json:"isolated,omitempty"`
	// Top leads from the project's folder to the top of the repository that the worktree copies.
	Top   string `json:"top,omitempty"`
	Error string `json:"error,omitempty"`
}

// WorktreeLeft holds an isolated body's changes, or why they cannot be told. After it the worktree is not needed.
type WorktreeLeft struct {
	engine.Place
	bookkeeping
	engine.Changes
	Error string `json:"error,omitempty"`
}

func (FolderEntered) Type() string { return "folder_entered" }
func (WorktreeLeft) Type() string  { return "worktree_left" }
