package acp

import (
	"cmp"
	"encoding/base64"
	"path"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/schemas"
)

func promptOf(blocks []sdk.ContentBlock) (engine.Prompt, error) {
	var prompt engine.Prompt
	for _, b := range blocks {
		part, err := partOf(b)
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

func partOf(b sdk.ContentBlock) (engine.Part, error) {
	switch {
	case b.Text != nil:
		return engine.Part{Text: b.Text.Text}, nil
	case b.Image != nil && b.Image.Data != "":
		data, err := decodeBase64(b.Image.Data)
		return engine.Part{Image: &llm.Image{MIMEType: b.Image.MimeType, Data: data}}, err
	case b.ResourceLink != nil && b.ResourceLink.Uri != "":
		return engine.Part{File: &engine.Attachment{URI: b.ResourceLink.Uri, Name: b.ResourceLink.Name, Link: true}}, nil
	case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
		file := b.Resource.Resource.TextResourceContents
		return engine.Part{File: &engine.Attachment{URI: file.Uri, Text: file.Text}}, nil
	case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
		file := b.Resource.Resource.BlobResourceContents
		data, err := decodeBase64(file.Blob)
		return blobPart(file.Uri, data), err
	}
	return engine.Part{}, rpcError(codeInvalidParams, "The prompt has an empty or unsupported block. Catena takes text, images, files and links.")
}

func decodeBase64(text string) ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, rpcError(codeInvalidParams, "The prompt has an image or a file that cannot be read: %v", err)
	}
	return data, nil
}

func blobPart(uri string, data []byte) engine.Part {
	if image := llm.ImageOf(data); image != nil {
		return engine.Part{Image: image}
	}
	text, err := schemas.ReadText(data)
	if err != nil { // a model cannot read it, but can be told where it is
		return engine.Part{File: &engine.Attachment{URI: uri, Link: true, LeftOut: err.Error()}}
	}
	return engine.Part{File: &engine.Attachment{URI: uri, Text: text}}
}

// blockOf gives a part back as the editor sent it, so that a mention regains its chip.
func blockOf(part engine.Part) sdk.ContentBlock {
	switch file := part.File; {
	case part.Image != nil:
		return imageBlock(*part.Image)
	case file == nil:
		return sdk.TextBlock(part.Text)
	case file.Link:
		return sdk.ResourceLinkBlock(cmp.Or(file.Name, path.Base(file.URI)), file.URI)
	default:
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &sdk.TextResourceContents{Uri: file.URI, Text: file.Text}})
	}
}

func imageBlock(image llm.Image) sdk.ContentBlock {
	return sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MIMEType)
}
