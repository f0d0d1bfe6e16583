// Package attach reads the files and images that come with a prompt.
package attach

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

const maxLinkedBytes = 48 << 10

// Read reads the local files that the person linked to, and marks those that the model gets in whole.
// It gives each image the type of its bytes. What is neither text nor an image is left out, with the reason.
func Read(prompt engine.Prompt) (read engine.Prompt) {
	for _, part := range prompt {
		switch {
		case part.Image != nil:
			read = append(read, imagePart(part.Image.Data))
		case part.File != nil && !part.File.AsRead && part.File.Path() != "":
			read = append(read, readAttachment(*part.File)...)
		default:
			read = append(read, part)
		}
	}
	return read
}

func imagePart(data []byte) engine.Part {
	if image := llm.ImageOf(data); image != nil {
		return engine.Part{Image: image}
	}
	return engine.Part{File: &engine.Attachment{URI: "image", Link: true, LeftOut: "it is not a PNG, JPEG, GIF or WebP image: convert it to one"}}
}

// readAttachment gives the file's part, and after it the image that it may be.
func readAttachment(file engine.Attachment) []engine.Part {
	path := file.Path()
	whole := !strings.Contains(file.URI, "#") // a fragment names a selection
	if file.Link && file.LeftOut == "" {
		linked, err := readLinked(path)
		if err != nil {
			file.LeftOut = err.Error()
		}
		if linked.image != nil {
			return []engine.Part{{File: &file}, {Image: linked.image}}
		}
		file.Text, whole = linked.text, !linked.cut
	}
	if whole && file.Text != "" {
		file.Saw = &tools.FileVersion{Path: effects.Canonical(path), Digest: files.Digest(file.Text)}
	}
	return []engine.Part{{File: &file}}
}

type linkedFile struct {
	text  string
	cut   bool
	image *llm.Image
}

// readLinked gives nothing for a folder or the like, whose name is all that the model needs.
func readLinked(path string) (linkedFile, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return linkedFile{}, nil //nolint:nilerr // a link may name a file that is yet to be made
	}
	data, err := readStart(path, maxLinkedBytes+utf8.UTFMax)
	if err == nil && llm.ImageOf(data) != nil {
		data, err = readStart(path, llm.MaxImageBytes+1)
		if len(data) > llm.MaxImageBytes {
			return linkedFile{}, errors.New("it is an image larger than 20 MiB: scale it down")
		}
		if err == nil {
			return linkedFile{image: llm.ImageOf(data)}, nil
		}
	}
	if err != nil {
		return linkedFile{}, fmt.Errorf("it cannot be read: %w", err)
	}
	if len(data) <= maxLinkedBytes {
		text, err := schemas.ReadText(data)
		return linkedFile{text: text}, err
	}
	// The limit may fall inside a character, which then goes with the rest.
	var first error
	for back := range utf8.UTFMax {
		text, err := schemas.ReadText(data[:maxLinkedBytes-back])
		if err == nil {
			return linkedFile{text: text + "\n[truncated: the file goes on]", cut: true}, nil
		}
		first = cmp.Or(first, err)
	}
	return linkedFile{}, first
}

func readStart(path string, maxBytes int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes))
}
