package redact

import (
	"strings"
	"unicode/utf8"
)

const (
	// contextBytes is enough of what was shown to hold a header's or a variable's name.
	contextBytes = 96
	// longestHeld bounds how long a header's line may keep a stream waiting.
	longestHeld = 16 << 10
)

// A Stream redacts a text that comes in pieces. It holds back an end that the
// next piece could turn into a secret. It is not safe for concurrent use.
type Stream struct {
	redactor *Redactor
	// text is the end of what was shown, up to shown, and then what is held back.
	text  string
	shown int
}

// Stream starts a text.
func (r *Redactor) Stream() *Stream { return &Stream{redactor: r} }

// Next takes a piece, and gives what is now safe to show.
func (s *Stream) Next(piece string) string {
	s.text += piece
	found := s.redactor.scan(s.text)
	safe := s.redactor.unfinishedAt(s.text, s.shown)
	if at := found.lastHeader; at >= 0 && len(s.text)-at < longestHeld {
		if line := strings.LastIndexByte(s.text, '\n') + 1; line <= at {
			safe = min(safe, max(line, s.shown))
		}
	}
	for _, secret := range merged(found.spans) {
		if secret.start < safe && safe < secret.end {
			safe = max(secret.start, s.shown)
		}
	}
	for safe > s.shown && safe < len(s.text) && !utf8.RuneStart(s.text[safe]) {
		safe--
	}
	out := marked(s.text, found.spans, s.shown, safe)
	dropped := max(safe-contextBytes, 0)
	s.text, s.shown = s.text[dropped:], safe-dropped
	return out
}

// End gives what was held back.
func (s *Stream) End() string {
	out := marked(s.text, s.redactor.scan(s.text).spans, s.shown, len(s.text))
	s.text, s.shown = "", 0
	return out
}

// unfinishedAt gives the first place, from one on, where the rest of a text is how a secret starts.
func (r *Redactor) unfinishedAt(text string, from int) int {
	if r == nil {
		return len(text)
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for at := max(from, len(text)-r.longest); at < len(text); at++ {
		for _, form := range r.byFirstByte[text[at]] {
			if strings.HasPrefix(form, text[at:]) {
				return at
			}
		}
	}
	return len(text)
}
