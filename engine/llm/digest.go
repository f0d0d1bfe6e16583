package llm

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/catena/catena/chains"
)

// A Digest stands for a whole request. Requests that share one may share a reply of the same model.
type Digest [sha256.Size]byte

// Digest covers all that shapes the reply, and nothing that only says what to do when there is
// none. A request may leave the model to the settings, so whoever keeps replies by their digest
// must also compare [Reply.Model]. It reads every message, and no ordinary turn calls it.
func (r Request) Digest() (Digest, error) {
	r.Retry = chains.RetryPolicy{}
	r.NeedsImages, r.NeedsPrice, r.ShiftIfRefused, r.Earlier = false, false, false, 0
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(r)
	return Digest(hash.Sum(nil)), err
}
