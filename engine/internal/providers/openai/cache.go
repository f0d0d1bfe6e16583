package openai

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// cacheCounts are the parts of the input that went through the prompt cache.
type cacheCounts struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

func (c cacheCounts) usage(input, output int) llm.Usage {
	return llm.Usage{Input: input, Output: output, CacheRead: c.Read, CacheWrite: c.Written}
}

// cacheKey steers the requests of one conversation to the machine that has its
// start cached. It comes from that start, so it outlives the process.
func cacheKey(req *wire.Request) string {
	hash := sha256.New()
	for _, m := range req.Messages {
		if hash.Write([]byte(m.Content)); m.Role != llm.System {
			break
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (r *request) askForCaching(req *wire.Request, q quirks) {
	if q.cacheKey {
		r.PromptCacheKey = cacheKey(req)
	}
	if !q.cacheMarks || len(r.Messages) == 0 {
		return
	}
	// The first mark serves other conversations too, and the last the next request of this one.
	if r.Messages[0].Role == llm.System {
		r.Messages[0].markForCache()
	}
	r.Messages[len(r.Messages)-1].markForCache()
}

func (m *message) markForCache() {
	if text, ok := m.Content.(*string); ok && *text != "" {
		m.Content = []part{{Type: "text", Text: *text}}
	}
	if parts, ok := m.Content.([]part); ok {
		parts[len(parts)-1].CacheControl = &tagged{"ephemeral"}
	}
}
