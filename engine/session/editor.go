package session

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/redact"
)

// instructionsKey is the choice under which a session stores its frontend's instructions.
const instructionsKey = "instructions"

// SetFolders replaces the folders that count as the project beside its own, from the
// next turn. Tools reach them and the policy holds in them. They are not searched
// for chains, settings, hooks or servers. The list is stored with the session.
func (s *Session) SetFolders(paths []string) error {
	var folders []string
	for _, path := range paths {
		folder := effects.Canonical(path)
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return fmt.Errorf("%w: the folder %s does not exist", ErrBadChoice, path)
		}
		if folder != s.opts.Dir && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if slices.Equal(folders, s.folders()) {
		return nil
	}
	list, err := json.Marshal(folders)
	if err != nil {
		return err
	}
	return s.choose(map[string]string{archive.FoldersKey: string(list)})
}

func (s *Session) folders() []string { return archive.ReadFolders(s.chosen()[archive.FoldersKey]) }

// SetInstructions replaces the text that follows the chain's own system
// instruction, from the next turn. It is stored with the session, less its secrets.
func (s *Session) SetInstructions(text string) error {
	text = redact.New(s.secrets()...).Text(strings.TrimSpace(text))
	return s.choose(map[string]string{instructionsKey: text})
}

// instructions is all that the session adds to a run's system instruction.
func (s *Session) instructions(folders []string) string {
	text := s.chosen()[instructionsKey]
	if len(folders) > 0 {
		text = "These folders are part of the project too. Reach them by absolute path:\n- " + strings.Join(folders, "\n- ") + "\n\n" + text
	}
	return strings.TrimSpace(text)
}
