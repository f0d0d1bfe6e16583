// Package redact keeps secrets out of what leaves Catena: model requests,
// transcripts, pages, exports and logs. It says what counts as a secret, and
// puts a mark such as "[secret:GITHUB_TOKEN]" in its place. Apart from
// [Environment] it reads nothing, so a workflow may use it.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// anchorBytes is how much of a secret's start or end the scan looks for, and so the shortest that can be hidden.
const anchorBytes = 6

// A Redactor hides the secrets that it was given, in each way that they may be
// spelt. It is safe for concurrent use. A nil Redactor hides nothing.
type Redactor struct {
	headers bool

	mu      sync.RWMutex
	secrets []Secret
	known   map[string]bool // by value
	marks   []string        // that were made elsewhere
	// heads and tails hold the forms by their first and last bytes, and anchors says quickly where neither has any.
	heads, tails map[anchor][]form
	anchors      [1 << 10]uint64
	// These serve streams.
	byFirstByte map[byte][]string
	longest     int
}

// New returns a redactor of the secrets, and of the credential headers and logins in any text.
func New(secrets ...Secret) *Redactor {
	r := Only(secrets...)
	r.headers = true
	return r
}

// Only returns a redactor of nothing but the secrets.
func Only(secrets ...Secret) *Redactor {
	r := &Redactor{known: map[string]bool{}, heads: map[anchor][]form{}, tails: map[anchor][]form{}, byFirstByte: map[byte][]string{}}
	r.Add(secrets...)
	return r
}

// Add takes more secrets. A value that is known keeps its first name.
func (r *Redactor) Add(secrets ...Secret) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		if len(secret.Value) < anchorBytes || r.known[secret.Value] {
			continue
		}
		r.known[secret.Value] = true
		r.secrets = append(r.secrets, secret)
		for _, text := range formsOf(secret) {
			r.index(form{text, secret})
		}
	}
}

// Secrets lists what the redactor was given.
func (r *Redactor) Secrets() []Secret {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.secrets)
}

// An anchor is the latest bytes of a text, as a number.
type anchor uint64

func (a anchor) push(b byte) anchor { return (a<<8 | anchor(b)) & (1<<(8*anchorBytes) - 1) }

func anchorOf(text string) (a anchor) {
	for i := range len(text) {
		a = a.push(text[i])
	}
	return a
}

// bit gives the anchor's place in a table of 2^16 bits.
func (a anchor) bit() (word int, mask uint64) {
	const goldenRatio = 0x9E3779B97F4A7C15
	hash := uint64(a) * goldenRatio >> 48
	return int(hash / 64), 1 << (hash % 64)
}

func (r *Redactor) index(f form) {
	head, tail := anchorOf(f.text[:anchorBytes]), anchorOf(f.text[len(f.text)-anchorBytes:])
	r.heads[head] = append(r.heads[head], f)
	r.tails[tail] = append(r.tails[tail], f)
	r.byFirstByte[f.text[0]] = append(r.byFirstByte[f.text[0]], f.text)
	r.longest = max(r.longest, len(f.text))
	for _, a := range []anchor{head, tail} {
		word, mask := a.bit()
		r.anchors[word] |= mask
	}
}

// A span is the place of a secret in a text.
type span struct {
	start, end int
	secret     Secret
	form       string // the spelling that it is all or part of
	// guessed says that only its place gave it away, such as a header's name.
	guessed bool
	// inert says that it is the end of a word, and could mean nothing else to a shell.
	inert bool
}

// A scan is what one pass over a text found.
type scan struct {
	// spans may overlap.
	spans []span
	// lastHeader is where the value of the last credential header may start, or -1.
	lastHeader int
	// examined is the end of the last header value that was read. No byte is read for two headers, which keeps a scan linear.
	examined int
}

func (r *Redactor) scan(text string) scan {
	found := scan{lastHeader: -1}
	if r == nil {
		return found
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	if !r.headers && len(r.secrets) == 0 {
		return found
	}
	var latest anchor
	for i := range len(text) {
		latest = latest.push(text[i])
		if word, mask := latest.bit(); r.anchors[word]&mask != 0 && i+1 >= anchorBytes {
			found.spans = r.appendMatches(found.spans, text, i+1, latest)
		}
		if r.headers && (text[i] == ':' || latest == bearerAnchor) && i >= found.examined {
			found.addHeader(text, i+1)
		}
		if r.headers && text[i] == ':' && i >= found.examined {
			found.addLogin(text, i+1)
		}
		if r.headers && latest == passwordAnchor && i >= found.examined {
			found.addPasswordOption(text, i+1)
		}
	}
	return found
}

// appendMatches adds the forms that start or end with the anchor that lies before after.
func (r *Redactor) appendMatches(spans []span, text string, after int, a anchor) []span {
	start := after - anchorBytes
	for _, f := range r.heads[a] {
		if end, found := f.matchFrom(text, start); found {
			spans = append(spans, span{start: start, end: end, secret: f.secret, form: f.text})
		}
	}
	for _, f := range r.tails[a] {
		if start, found := f.restBefore(text, after); found {
			spans = append(spans, span{start: start, end: after, secret: f.secret, form: f.text})
		}
	}
	return spans
}

func inOrder(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) }

// merged puts spans in order, and joins those that overlap. A known secret lends its name before a header does.
func merged(spans []span) []span {
	slices.SortStableFunc(spans, inOrder)
	var joined []span
	for _, next := range spans {
		if len(joined) == 0 || next.start >= joined[len(joined)-1].end {
			joined = append(joined, next)
			continue
		}
		last := &joined[len(joined)-1]
		last.end = max(last.end, next.end)
		if last.guessed {
			last.secret, last.guessed = next.secret, next.guessed
		}
	}
	return joined
}

// Text returns the text with a mark in place of each secret.
func (r *Redactor) Text(text string) string {
	return marked(text, r.scan(text).spans, 0, len(text))
}

// marked gives text[from:to] with marks in place of the spans.
func marked(text string, spans []span, from, to int) string {
	if len(spans) == 0 {
		return text[from:to]
	}
	var out strings.Builder
	for _, s := range merged(spans) {
		if s.end <= from || s.start >= to {
			continue
		}
		out.WriteString(text[from:max(s.start, from)])
		out.WriteString(Mark(s.secret.Name))
		from = min(s.end, to)
	}
	out.WriteString(text[from:to])
	return out.String()
}

// Error returns an error with the same causes, whose message has no secret in it.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	if text := r.Text(err.Error()); text != err.Error() {
		return hiddenError{text, err}
	}
	return err
}

type hiddenError struct {
	text  string
	cause error
}

func (e hiddenError) Error() string { return e.text }
func (e hiddenError) Unwrap() error { return e.cause }
