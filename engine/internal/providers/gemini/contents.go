package gemini

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

const (
	modelRole = "model"
	// unsigned is the signature of a call that another model made.
	unsigned = "skip_thought_signature_validator"
)

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      string            `json:"text,omitempty"`
	Thought   bool              `json:"thought,omitempty"`
	Signature string            `json:"thoughtSignature,omitempty"`
	Image     *blob             `json:"inlineData,omitempty"`
	Call      *functionCall     `json:"functionCall,omitempty"`
	Response  *functionResponse `json:"functionResponse,omitempty"`
}

type blob struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

type functionCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type functionResponse struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output"`
	} `json:"response"`
	Parts []part `json:"parts,omitempty"`
}

// native holds a reply's signatures, each for the part that it came on.
type native struct {
	Host  string   `json:"host"`
	Text  string   `json:"text,omitempty"`
	Calls []string `json:"calls,omitempty"`
}

// addMessages gives turns that begin and end with the user's. The results of
// one turn's calls are one turn, with nothing else in it.
func (r *request) addMessages(history []*llm.Message, host string, replay, old bool) {
	var unanswered []llm.ToolCall
	var results, resultImages []part
	for _, m := range history {
		switch m.Role {
		case llm.System:
			r.System = &content{Parts: text(m.Content)}
		case llm.Assistant:
			var came native
			if !replay || m.Native == nil || m.Native.Protocol != protocolName || json.Unmarshal(m.Native.Data, &came) != nil || came.Host != host {
				came = native{}
			}
			r.add(modelRole, replyParts(m, came, old))
			unanswered = m.CallTools
		case llm.ToolRole:
			response := &functionResponse{ID: m.ToolCallID, Name: functionName(unanswered[0].Function.Name)}
			response.Response.Output, response.Parts = withImages(m)
			if old {
				resultImages, response.Parts = append(resultImages, response.Parts...), nil
			}
			results = append(results, part{Response: response})
			if unanswered = unanswered[1:]; len(unanswered) == 0 {
				r.add(llm.User, results)
				r.add(llm.User, resultImages)
				results, resultImages = nil, nil
			}
		default:
			words, images := withImages(m)
			r.add(llm.User, append(images, text(words)...))
		}
	}
	if len(r.Contents) == 0 || r.Contents[0].Role != llm.User {
		r.Contents = slices.Insert(r.Contents, 0, content{llm.User, text("Begin.")})
	}
	if r.Contents[len(r.Contents)-1].Role != llm.User {
		r.add(llm.User, text("Continue."))
	}
}

func (r *request) add(role string, parts []part) {
	if last := len(r.Contents) - 1; last >= 0 && role == modelRole && r.Contents[last].Role == role {
		r.Contents[last].Parts = append(r.Contents[last].Parts, parts...)
	} else if len(parts) > 0 {
		r.Contents = append(r.Contents, content{role, parts})
	}
}

func text(s string) []part {
	if s == "" {
		return nil
	}
	return []part{{Text: s}}
}

// withImages returns a message's text and images. One that the server refuses
// would fail every later request too, so it becomes a note.
func withImages(m *llm.Message) (words string, images []part) {
	words = m.Content
	for _, image := range m.Images {
		if slices.Contains([]string{"image/png", "image/jpeg", "image/webp", "image/heic", "image/heif"}, image.MIMEType) {
			images = append(images, part{Image: &blob{image.MIMEType, image.Data}})
		} else {
			words += fmt.Sprintf("\n[An image was left out: this model takes no %s.]", image.MIMEType)
		}
	}
	return words, images
}

func replyParts(m *llm.Message, came native, old bool) []part {
	parts := text(m.Content)
	if len(parts) > 0 {
		parts[0].Signature = came.Text
	}
	for i, call := range m.CallTools {
		p := part{Call: &functionCall{call.ID, functionName(call.Function.Name), wire.ObjectArguments(call.Function.Arguments)}}
		if i < len(came.Calls) {
			p.Signature = came.Calls[i]
		}
		if i == 0 && p.Signature == "" && !old { // of parallel calls, only the first is signed
			p.Signature = unsigned
		}
		parts = append(parts, p)
	}
	return parts
}
