package acp

import (
	"cmp"
	"path"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/schemas"
)

type promptRequest struct {
	SessionID sdk.SessionId `json:"sessionId"`
	Prompt    []block       `json:"prompt"`
}

// A block is a content block. The SDK's union type scans and copies an image many times over.
type block struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	Data     []byte    `json:"data,omitempty"`
	MIMEType string    `json:"mimeType,omitempty"`
	URI      string    `json:"uri,omitempty"`
	Name     string    `json:"name,omitempty"`
	Resource *resource `json:"resource,omitempty"`
}

type resource struct {
	URI      string `json:"uri"`
	Text     string `json:"text"`
	Blob     []byte `json:"blob,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
}

func (r promptRequest) parts() (engine.Prompt, error) {
	var prompt engine.Prompt
	for _, b := range r.Prompt {
		part, err := b.part()
		if err != nil {
			return nil, err
		}
		if part != (engine.Part{}) {
			prompt = append(prompt, part)
		}
	}
	if len(prompt) == 0 {
		return nil, rpcError(codeInvalidParams, "The prompt is empty.")
	}
	return prompt, nil
}

func (b block) part() (engine.Part, error) {
	switch {
	case b.Type == "text":
		return engine.Part{Text: b.Text}, nil
	case b.Type == "image" && len(b.Data) > 0:
		return engine.Part{Image: &llm.Image{MIMEType: b.MIMEType, Data: b.Data}}, nil
	case b.Type == "resource_link" && b.URI != "":
		return engine.Part{File: &engine.Attachment{URI: b.URI, Name: b.Name, Link: true}}, nil
	case b.Type == "resource" && b.Resource != nil:
		return b.Resource.part(), nil
	}
	return engine.Part{}, rpcError(codeInvalidParams,
		"The prompt has an empty or unsupported block of type %q. Catena takes text, images, files and links.", b.Type)
}

func (r *resource) part() engine.Part {
	if len(r.Blob) == 0 {
		return engine.Part{File: &engine.Attachment{URI: r.URI, Text: r.Text}}
	}
	if image := llm.ImageOf(r.Blob); image != nil {
		return engine.Part{Image: image}
	}
	text, err := schemas.ReadText(r.Blob)
	if err != nil { // a model cannot read it, but can be told where it is
		return engine.Part{File: &engine.Attachment{URI: r.URI, Link: true, LeftOut: err.Error()}}
	}
	return engine.Part{File: &engine.Attachment{URI: r.URI, Text: text}}
}

// blockOf gives a part back as the editor sent it, so that a mention regains its chip.
func blockOf(part engine.Part) block {
	switch file := part.File; {
	case part.Image != nil:
		return block{Type: "image", MIMEType: part.Image.MIMEType, Data: part.Image.Data}
	case file == nil:
		return block{Type: "text", Text: part.Text}
	case file.Link:
		return block{Type: "resource_link", URI: file.URI, Name: cmp.Or(file.Name, path.Base(file.URI))}
	default:
		return block{Type: "resource", Resource: &resource{URI: file.URI, Text: file.Text}}
	}
}
