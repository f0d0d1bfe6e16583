package session

import (
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/tools"
)

const maxLinkedBytes = 48 << 10

// withLinkedFiles reads the local files that the person linked to, and marks those that the model gets in whole.
func withLinkedFiles(prompt engine.Prompt) engine.Prompt {
	prompt = slices.Clone(prompt)
	for i, part := range prompt {
		if part.File != nil && part.File.Path() != "" {
			prompt[i].File = readAttachment(*part.File)
		}
	}
	return prompt
}

func readAttachment(file engine.Attachment) *engine.Attachment {
	path := file.Path()
	whole := !strings.Contains(file.URI, "#") // a fragment names a selection
	if file.Link {
		file.Text, _ = readText(path, maxLinkedBytes)
		info, err := os.Stat(path)
		whole = err == nil && info.Size() <= maxLinkedBytes
	}
	if whole && file.Text != "" {
		file.Saw = &tools.FileVersion{Path: canonical(path), Digest: files.Digest(file.Text)}
	}
	return &file
}
