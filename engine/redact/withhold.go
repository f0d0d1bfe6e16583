package redact

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Withheld is a text without its secrets, which a redactor that knows them can restore.
type Withheld []Piece

// A Piece is some plain text, and then a secret or what a cut left of one.
type Piece struct {
	Text string `json:"text,omitempty"`
	Name string `json:"name,omitempty"`
	// Digest is that of the whole secret as it was spelt, since a short part could be guessed from its own.
	Digest string `json:"digest,omitempty"`
	From   int    `json:"from,omitempty"`
	To     int    `json:"to,omitempty"`
}

func digestOf(form string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(form))) }

// Withhold takes the redactor's own secrets out of a text. It gives nil if the text has none.
func (r *Redactor) Withhold(text string) (pieces Withheld) {
	spans := slices.DeleteFunc(r.scan(text).spans, func(s span) bool { return s.guessed })
	if len(spans) == 0 {
		return nil
	}
	slices.SortFunc(spans, inOrder)
	done := 0
	for _, s := range spans {
		if s.end <= done {
			continue
		}
		start := max(s.start, done)
		from := strings.Index(s.form, text[start:s.end])
		pieces = append(pieces, Piece{text[done:start], s.secret.Name, digestOf(s.form), from, from + s.end - start})
		done = s.end
	}
	return append(pieces, Piece{Text: text[done:]})
}

// Restore gives a text back. Its error names a secret that the redactor does not have as it was.
func (r *Redactor) Restore(pieces Withheld) (string, error) {
	forms := map[string]string{}
	for _, secret := range r.Secrets() {
		for _, form := range formsOf(secret) {
			forms[digestOf(form)] = form
		}
	}
	var text strings.Builder
	for _, piece := range pieces {
		form, known := forms[piece.Digest]
		if piece.Digest != "" && !known || piece.From < 0 || piece.From > piece.To || piece.To > len(form) {
			return "", fmt.Errorf("the secret %s is not set here, or has changed", piece.Name)
		}
		text.WriteString(piece.Text)
		text.WriteString(form[piece.From:piece.To])
	}
	return text.String(), nil
}
