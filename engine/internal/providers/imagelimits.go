package providers

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/catena/catena/engine/internal/providers/scale"
	"github.com/catena/catena/engine/llm"
)

// imageLimits are what a service takes in one request. Zero sets no limit.
type imageLimits struct {
	each         scale.Bounds
	count, bytes int
	// With more images than crowd, none may have a side longer than crowdSide.
	crowd, crowdSide int
}

// modestImage is tried on a server that refuses images for a reason unknown.
var modestImage = scale.Bounds{Side: 2000, Bytes: 700_000}

// imageLimits are the services' own. Limits on a whole request leave room for its text.
func (t target) imageLimits() imageLimits {
	encoded := base64.StdEncoding.DecodedLen
	switch name := t.kind.name; {
	case name == "anthropic", t.kind.gateway && strings.Contains(t.model, "claude"):
		limits := imageLimits{each: scale.Bounds{Side: 8000, Bytes: encoded(10 << 20)}, count: 100, bytes: encoded(28e6), crowd: 20, crowdSide: 2000}
		if t.kind.gateway { // which may pass it on to Bedrock or Vertex
			limits.each.Bytes = encoded(5 << 20)
		}
		return limits
	case name == "gemini":
		return imageLimits{count: 3000, bytes: encoded(18e6)}
	case name == "mistral":
		return imageLimits{each: scale.Bounds{Side: 8000, Bytes: 10e6}, count: 8}
	case name == "groq":
		return imageLimits{each: scale.Bounds{Pixels: 33e6}, count: 5, bytes: encoded(3.5e6)}
	case strings.HasPrefix(name, openaiType) && !t.local:
		return imageLimits{each: scale.Bounds{Pixels: 29e6}, count: 500, bytes: encoded(46e6)}
	}
	return imageLimits{}
}

// boundsFor is what each of a request's images must keep within.
func (l imageLimits) boundsFor(images []llm.Image, modest bool) scale.Bounds {
	bounds := l.each
	if modest {
		bounds.Side, bounds.Bytes = modestImage.Side, modestImage.Bytes
	}
	if l.crowd > 0 && len(images) > l.crowd {
		bounds.Side = min(bounds.Side, l.crowdSide)
	}
	// Halving keeps the bound, and so the scaled images and the server's cache, for many requests.
	for l.bytes > 0 && totalBytes(images, bounds.Bytes) > l.bytes {
		if bounds.Bytes == 0 {
			bounds.Bytes = l.bytes
		} else {
			bounds.Bytes /= 2
		}
	}
	return bounds
}

// totalBytes is the most that images take if none has more than each.
func totalBytes(images []llm.Image, each int) (total int) {
	for _, image := range images {
		total += min(len(image.Data), cmp.Or(each, len(image.Data)))
	}
	return total
}
