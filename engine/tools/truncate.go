package tools

import (
	"fmt"
	"unicode/utf8"
)

// Truncate cuts text to about maxBytes, keeping its head and its tail and
// saying how much is missing between them. A maxBytes of 0 means no limit.
func Truncate(text string, maxBytes int) string {
	if maxBytes <= 0 || len(text) <= maxBytes {
		return text
	}
	const noteBytes = 64
	keep := max(maxBytes-noteBytes, 0) / 2
	head, tail := keep, len(text)-keep
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return fmt.Sprintf("%s\n[truncated: %d of %d bytes omitted]\n%s", text[:head], tail-head, len(text), text[tail:])
}
