package tools

// A Note is the AGENTS.md of a folder inside the project. It comes with the
// result of a model's first call there.
type Note struct {
	// Path is from the working folder, with slashes.
	Path string `json:"path"`
	// Text is empty if the file may not be read.
	Text string `json:"text,omitempty"`
	// Remark tells the person what the model does not get of it.
	Remark string `json:"remark,omitempty"`
}

// Briefing is what a model knows of the project's notes.
type Briefing struct {
	// Has lists the paths of the notes that came with results in its history.
	Has []string `json:"has,omitempty"`
}
