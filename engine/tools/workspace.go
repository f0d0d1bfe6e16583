package tools

import (
	"context"
	"encoding/json"
	"io"
)

// An Env is the setting of one call.
type Env struct {
	// Root confines the file tools, and Dir is where relative paths start.
	// Both are absolute, with links resolved.
	Root, Dir string
	// Folders count as the project too, and the file tools reach them as they do Root.
	Folders []string
	// Outside lists the files and folders beyond Root that the file tools may
	// reach too, such as the plan. They are never reached through the editor.
	Outside   []string
	Workspace Workspace
	// NoDisk makes [Tool.Describe] take paths as they are written, for a call that will not run.
	NoDisk bool
	// ForeignChain says that the chain is not the user's own, so its limits open nothing that is closed by default.
	ForeignChain bool
	// Approved is what the call was shown and allowed to do. It is set for [Tool.Run],
	// with a Change only if a person approved that.
	Approved Action
	// Card identifies the call to the frontend.
	Card string
	// MayRead says whether a search or listing may reveal this absolute path.
	MayRead func(path string) bool
	// Reach says whether a web call may follow a redirect to this URL, and
	// whether its host may be on this machine or a private network.
	Reach func(url string) (follow, private bool)
	// LastSeen gives the digest of the version of a file that this session last
	// read or wrote, or "". It is fed by [Result.Saw] and outlives the process.
	LastSeen func(path string) string
	// Output shows a command's output while it runs.
	Output func(text string)
	// Ask puts a question to the person, one at a time and only while [Tool.Run] runs. It is nil where there is nobody.
	Ask func(context.Context, Inquiry) (json.RawMessage, error)
	// Changing is told of each write to a file before it is made. An error stops the write.
	Changing func(FileChange) error
	// Unkept says why no copy would be kept of a file with this content, or gives "".
	Unkept func(content string) string
	// Stopping is closed once the process has been told to stop, where that lets calls run on. It may be nil.
	Stopping <-chan struct{}
	// SecretNames are the environment variables that a child process must not inherit.
	SecretNames []string
	// Variables, as NAME=VALUE, replace those that a child process would inherit.
	Variables []string
	// Sandboxed says that the run's commands are confined, unless a person lets one out.
	Sandboxed bool
	// Confine, unless it is nil, must prepare the process that [Tool.Run] starts. env lists its variables as NAME=VALUE.
	Confine func(words, env []string) (Confined, error)
	// Jobs is nil where there is no session.
	Jobs Jobs
}

// A Workspace is what an editor does in Catena's place. A nil part means that
// Catena uses the disk, or starts the process, itself.
type Workspace struct {
	Reader   FileReader
	Writer   FileWriter
	Terminal Terminal
}

// A FileReader reads a text file by its absolute path, unsaved changes included.
// A missing file is [io/fs.ErrNotExist], or with some editors an empty text.
type FileReader interface {
	ReadFile(ctx context.Context, path string) (string, error)
}

// A FileWriter writes a text file by its absolute path. It may tidy the text as it saves.
type FileWriter interface {
	WriteFile(ctx context.Context, path, text string) error
}

// A Terminal runs a command to its end. When ctx ends it kills the command,
// writes the output so far and returns ctx's error.
type Terminal interface {
	Execute(ctx context.Context, cmd Command) (Exit, error)
}

// A Command is a shell line for a [Terminal].
type Command struct {
	Card   string // the call that runs it
	Line   string
	Dir    string
	Output io.Writer
	// Env lists variables to set, as NAME=VALUE.
	Env []string
	// Without lists the environment variables that it must not get.
	Without []string
	// Sandboxed says that Line only starts the sandbox. It must be given to /bin/sh, and not
	// to a shell found on PATH, where a confined command may have put another program.
	Sandboxed bool
	// MaxBytes is the most output worth keeping.
	MaxBytes int
}

// Exit says how a command ended.
type Exit struct {
	Code      int // -1 after a signal
	Signal    string
	Truncated bool
}
