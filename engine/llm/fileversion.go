package llm

// A FileVersion identifies a file's content at some moment, and says how much of it a message gave.
type FileVersion struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
	// Whole says that all of the text was read, or written.
	Whole bool `json:"whole,omitempty"`
	// Lines are those that a read of a part gave to their ends.
	Lines *LineRange `json:"lines,omitempty"`
	// From is the digest of the version that an edit made this one from.
	From string `json:"from,omitempty"`
}

// A LineRange is the lines First to Last, counted from 1, Of so many. It is empty if Last is less than First.
type LineRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
	Of    int `json:"of"`
}
