package mcpclient

import (
	"context"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/llm"
)

const maxPromptBytes = 1 << 20

// A Prompt is a message that a server writes from arguments.
type Prompt struct {
	Name, Description string
	Arguments         []Argument
}

// An Argument is one of a [Prompt]'s.
type Argument struct {
	Name     string
	Required bool
}

func newPrompt(s *Server, given *mcp.Prompt) Prompt {
	p := Prompt{Name: given.Name, Description: s.clean(strings.Join(strings.Fields(given.Description), " "), maxReasonBytes)}
	for _, argument := range given.Arguments {
		if argument != nil {
			p.Arguments = append(p.Arguments, Argument{argument.Name, argument.Required})
		}
	}
	return p
}

// Expand has the server write a prompt, and returns its messages as one.
func (s *Server) Expand(ctx context.Context, name string, args map[string]string) (string, []llm.Image, error) {
	answer, err := request(ctx, s, &caller{show: func(string) {}}, func(ctx context.Context, session *mcp.ClientSession, _ mcp.Meta) (_ *mcp.GetPromptResult, err error) {
		defer survive(&err)
		return session.GetPrompt(ctx, &mcp.GetPromptParams{Name: name, Arguments: args})
	})
	if err != nil {
		return "", nil, err
	}
	var content []mcp.Content
	speaker := mcp.Role(llm.User)
	for _, message := range answer.Messages {
		if message == nil {
			continue
		}
		if message.Role != speaker {
			speaker = message.Role
			content = append(content, &mcp.TextContent{Text: "\n" + string(speaker) + ":"})
		}
		content = append(content, message.Content)
	}
	text, images := flatten(content)
	if strings.TrimSpace(text) == "" {
		return "", nil, s.failure(errors.New("its prompt is empty"))
	}
	return s.clean(text, maxPromptBytes), images, nil
}
