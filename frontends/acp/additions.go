package acp

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/session"
)

// additions are what an editor adds to a thread as it opens it.
type additions struct {
	folders []string
	// instructions is nil if the editor sent none, which leaves those that the session has.
	instructions *string
}

// additionsOf checks them before anything is opened.
func additionsOf(folders []string, prompt *sdk.SystemPrompt) (additions, error) {
	for _, folder := range folders {
		if err := checkFolder("Each of additionalDirectories", folder); err != nil {
			return additions{}, err
		}
	}
	if prompt == nil {
		return additions{folders: folders}, nil
	}
	if prompt.Mode != sdk.SystemPromptModeAppend {
		return additions{}, rpcError(codeInvalidParams, `The mode of systemPrompt must be "append", not %q. To replace the instructions, use a chain of your own.`, prompt.Mode)
	}
	texts := make([]string, len(prompt.Content))
	for i, block := range prompt.Content {
		if block.Text == nil {
			return additions{}, rpcError(codeInvalidParams, "systemPrompt takes only text, and its block %d is not text.", i+1)
		}
		texts[i] = block.Text.Text
	}
	return additions{folders, new(strings.Join(texts, "\n\n"))}, nil
}

// applyTo replaces the session's folders even with none: the protocol has an editor send the whole list each time.
func (a additions) applyTo(s *session.Session) error {
	if err := s.SetFolders(a.folders); err != nil || a.instructions == nil {
		return err
	}
	return s.SetInstructions(*a.instructions)
}
