package mcpclient

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
)

const (
	// maxResultBytes is the room for a result that no model's window limits.
	maxResultBytes = 8 << 20
	maxImages      = 8
)

var errResultTooLarge = fmt.Errorf("its result is larger than %d MiB", maxResultBytes>>20)

func (s *Server) resultOf(answer *mcp.CallToolResult, call tools.Call) (tools.Result, error) {
	text, images := flatten(answer.Content)
	data, err := unwrap(answer.StructuredContent)
	if err != nil {
		return tools.Result{}, s.failure(fmt.Errorf("its structured result: %w", err))
	}
	marks := s.secrets.MarksFor([]any{text, data})
	if data != nil {
		encoded, err := encode(redact.Value(s.secrets, data))
		forTask := call.ID == "" && !answer.IsError
		switch {
		case err != nil:
			return tools.Result{}, s.failure(err)
		case forTask && len(encoded) > maxResultBytes:
			return tools.Result{}, s.failure(errResultTooLarge)
		case forTask:
			return tools.Result{Text: encoded, Format: tools.JSON, Images: images, Marks: marks}, nil
		case !repeats(text, data):
			text = strings.TrimPrefix(text+"\n"+encoded, "\n")
		}
	}
	if call.ID == "" && !answer.IsError && len(text) > maxResultBytes {
		return tools.Result{}, s.failure(errResultTooLarge)
	}
	text = s.clean(text, cmp.Or(call.MaxBytes, maxResultBytes))
	if answer.IsError {
		if len(images) > 0 {
			text += "\n[The images of a failed call are left out.]"
		}
		return tools.Result{}, errors.New(cmp.Or(text, "the tool failed, and gave no reason"))
	}
	return tools.Result{Text: text, Images: images, Marks: marks}, nil
}

// repeats reports whether a result's text already says what its structured data does.
func repeats(text string, data any) bool {
	if object, ok := data.(map[string]any); ok && len(object) == 1 {
		for _, only := range object {
			if only == any(text) {
				return true
			}
		}
	}
	decoded, err := chains.DecodeJSON([]byte(text))
	return err == nil && reflect.DeepEqual(decoded, data)
}

// flatten returns content as text and images. The text names whatever is left out.
func flatten(content []mcp.Content) (string, []llm.Image) {
	var lines []string
	var images []llm.Image
	binary := func(kind string, data []byte) string {
		// A provider would refuse every later request over an image that is not what it claims.
		image := llm.ImageOf(data)
		if image == nil || len(images) == maxImages {
			return fmt.Sprintf("[left out: %d bytes of %.80s]", len(data), cmp.Or(kind, "binary data"))
		}
		images = append(images, *image)
		return fmt.Sprintf("[image %d: %s]", len(images), image.MIMEType)
	}
	for _, block := range content {
		switch b := block.(type) {
		case *mcp.TextContent:
			lines = append(lines, b.Text)
		case *mcp.ImageContent:
			lines = append(lines, binary(b.MIMEType, b.Data))
		case *mcp.AudioContent:
			lines = append(lines, binary(b.MIMEType, b.Data))
		case *mcp.ResourceLink:
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", b.Name, b.URI, b.Description)))
		case *mcp.EmbeddedResource:
			r := b.Resource
			if r == nil {
				continue
			}
			if text, isText := textOf(r); isText {
				lines = append(lines, r.URI+":\n"+text)
			} else {
				lines = append(lines, r.URI+": "+binary(r.MIMEType, r.Blob))
			}
		}
	}
	return strings.Join(lines, "\n"), images
}

func encode(value any) (string, error) {
	data, err := plainjson.Marshal(value)
	return string(data), err
}
