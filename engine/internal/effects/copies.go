package effects

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// MaxUndoBytes is the size of the largest file whose old content is kept.
const MaxUndoBytes = 8 << 20

// A copy of a file for /undo has the digest of each API key in the key's place,
// so that the journal holds no key and the file can still be put back.
const sealStart = "\x00catena key "

func sealOf(key string) []byte {
	return fmt.Appendf(nil, "%s%x", sealStart, sha256.Sum256([]byte(key)))
}

// Sealer gives the function that takes the keys out of a file's copy.
func (s *Setup) Sealer() func([]byte) []byte {
	keys := s.resources.keys(s.Settings)
	return func(data []byte) []byte {
		for _, key := range keys {
			if !key.Word && bytes.Contains(data, []byte(key.Value)) {
				data = bytes.ReplaceAll(data, []byte(key.Value), sealOf(key.Value))
			}
		}
		return data
	}
}

// Unseal gives a file back from its copy. A project may have named any variable as a key's.
func (r *Resources) Unseal(data []byte) ([]byte, error) {
	candidates := r.home.StoredSecrets()
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		candidates = append(candidates, redact.Credential(name, value)...)
	}
	for _, key := range candidates {
		if !bytes.Contains(data, []byte(sealStart)) {
			break
		}
		data = bytes.ReplaceAll(data, sealOf(key.Value), []byte(key.Value))
	}
	if bytes.Contains(data, []byte(sealStart)) {
		return nil, errors.New("it held an API key that Catena does not have here, and its copy is without that")
	}
	return data, nil
}

// unkept is [tools.Env.Unkept]. It foretells what the Host would do.
func (t *toolbox) unkept(content string) string {
	if len(content) > MaxUndoBytes {
		return fmt.Sprintf("it is too large to keep a copy of (over %d MiB)", MaxUndoBytes>>20)
	}
	return ""
}

// askIfUnkept leaves an overwrite that nothing could take back to the person, whatever the rules and the mode allow.
func askIfUnkept(verdict *engine.Verdict) {
	change := verdict.Action.Change
	if change == nil || change.Unkept == "" {
		return
	}
	verdict.Always = nil
	act := "Overwriting this file"
	if change.Files != nil {
		act = "Applying this diff"
	}
	verdict.Decision = policies.Decision{
		Action: policies.Approve, PersonOnly: true, Timeout: verdict.Decision.Timeout, Rule: schemas.Pos{File: "the limit on undo"},
		Reason: act + " cannot be undone: " + change.Unkept + ".",
	}
}
