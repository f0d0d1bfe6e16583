package engine

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// A Prompt is what a person sends to start a turn, kept in its parts so that an
// editor can show it again as it was.
type Prompt []Part

// A Part is one piece of a [Prompt]. One field is set.
type Part struct {
	Text  string      `json:"text,omitempty"`
	Image *llm.Image  `json:"image,omitempty"`
	File  *Attachment `json:"file,omitempty"`
	// Note is from Catena to the model, and is not shown as the person's.
	Note string `json:"note,omitempty"`
}

// An Attachment is a file, a selection or another resource in a prompt.
type Attachment struct {
	URI  string `json:"uri"`
	Name string `json:"name,omitempty"`
	Text string `json:"text,omitempty"`
	// Link marks one that came without its text. A session reads it if it is a local file.
	Link bool `json:"link,omitempty"`
	// Saw is set by a session when Text is the whole of a local file, which then counts as read.
	Saw *tools.FileVersion `json:"saw,omitempty"`
	// LeftOut says why the model gets only its name.
	LeftOut string `json:"left_out,omitempty"`
	// AsRead marks one from an earlier turn, which a session takes as it is.
	AsRead bool `json:"-"`
}

// Message returns the prompt as the model reads it: the words, with each
// attachment named in its place, and then the attachments' texts.
func (p Prompt) Message() *llm.Message {
	message := &llm.Message{Role: llm.User}
	var words, files strings.Builder
	for i, part := range p {
		switch {
		case part.Image != nil:
			message.Images = append(message.Images, *part.Image)
		case part.Note != "":
			files.WriteString("\n\n<note>" + part.Note + "</note>")
		case part.File != nil:
			words.WriteString("[" + part.File.location() + "]")
			if part.File.Text != "" {
				fmt.Fprintf(&files, "\n\n<attachment source=%q>\n%s\n</attachment>", part.File.location(), part.File.Text)
			}
			if part.File.LeftOut != "" {
				files.WriteString("\n\n<note>" + part.File.notice() + "</note>")
			}
			if saw := part.File.Saw; saw != nil {
				message.Saw = append(message.Saw, llm.FileVersion{Path: saw.Path, Digest: saw.Digest, Whole: true})
			}
		default:
			if i > 0 && p[i-1].Text != "" {
				words.WriteByte('\n')
			}
			words.WriteString(part.Text)
		}
	}
	message.Content = words.String() + files.String()
	return message
}

// Notices tells of each attachment that the model does not get.
func (p Prompt) Notices() (notices []string) {
	for _, part := range p {
		if part.File != nil && part.File.LeftOut != "" {
			notices = append(notices, part.File.notice())
		}
	}
	return notices
}

func (a *Attachment) notice() string {
	return "The attached " + a.location() + " was left out: " + a.LeftOut + "."
}

// Path returns the local file that the attachment names, or "".
func (a *Attachment) Path() string {
	u, err := url.Parse(a.URI)
	if err != nil || u.Scheme != "file" {
		return ""
	}
	path := u.Path
	if len(path) > 2 && path[2] == ':' { // "/C:/x"
		path = path[1:]
	}
	return filepath.FromSlash(path)
}

// location is the path that a model can hand to a file tool, where there is one.
func (a *Attachment) location() string {
	path := a.Path()
	if path == "" {
		return a.URI
	}
	if _, lines, ok := strings.Cut(a.URI, "#"); ok {
		return path + "#" + lines
	}
	return path
}
