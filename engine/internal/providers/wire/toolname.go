package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const maxToolName = 64

// ToolName spells "toolset.tool" in the alphabet that every provider accepts.
// The result depends on that name alone. It is "toolset__tool" where that is
// unambiguous; the rest end in three underscores, which that form never holds,
// and a hash.
func ToolName(name string) string {
	toolset, tool, dotted := strings.Cut(name, ".")
	if len(name) < maxToolName && name != "" {
		if !dotted && !strings.ContainsFunc(name, forbidden) {
			return name // one that a model made up
		}
		if plain(toolset) && plain(tool) {
			return toolset + "__" + tool
		}
	}
	readable := strings.Map(func(r rune) rune {
		if forbidden(r) {
			return '_'
		}
		return r
	}, name)
	sum := sha256.Sum256([]byte(name))
	suffix := "___" + hex.EncodeToString(sum[:6])
	return readable[:min(len(readable), maxToolName-len(suffix))] + suffix
}

func plain(part string) bool {
	return part != "" && part[0] != '_' && part[len(part)-1] != '_' &&
		!strings.Contains(part, "__") && !strings.ContainsFunc(part, forbidden)
}

func forbidden(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
