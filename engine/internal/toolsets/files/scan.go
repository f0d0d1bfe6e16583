package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

const (
	chunkBytes = 64 << 10
	// A line longer than maxLineBytes is searched in pieces.
	maxLineBytes = 16 << 20
	// Of a longer line than shownBytes, the part around the match is shown.
	shownBytes = 400
)

type hit struct {
	line int
	text string
}

// A scanner searches one file after another, a chunk of whole lines at a time.
type scanner struct {
	*matcher
	lines             lineRange
	maxHits, maxBytes int
	buffer, lowered   []byte

	hits     []hit
	hitBytes int
}

func (s *scanner) file(ctx context.Context, path string) ([]hit, error) {
	file, _, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return s.scan(ctx, file)
}

// scan returns a text's matching lines, and none of a binary file's. It stops
// once it has more than a result can hold.
func (s *scanner) scan(ctx context.Context, source io.Reader) ([]hit, error) {
	if s.buffer == nil {
		s.buffer = make([]byte, chunkBytes)
	}
	s.hits, s.hitBytes = nil, 0
	for line, held := 1, 0; !s.full() && ctx.Err() == nil; {
		n, err := io.ReadFull(source, s.buffer[held:])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return nil, err
		}
		if bytes.IndexByte(s.buffer[held:held+n], 0) >= 0 {
			return nil, nil
		}
		chunk := s.buffer[:held+n]
		if last {
			s.search(chunk, line)
			break
		}
		end := bytes.LastIndexByte(chunk, '\n') + 1
		if end == 0 && len(chunk) < maxLineBytes {
			s.buffer, held = slices.Grow(chunk, len(chunk))[:2*len(chunk)], len(chunk)
			continue
		}
		if end == 0 {
			end = len(chunk)
		}
		s.search(chunk[:end], line)
		line += bytes.Count(chunk[:end], []byte("\n"))
		held = copy(s.buffer, chunk[end:])
	}
	return s.hits, ctx.Err()
}

func (s *scanner) full() bool { return len(s.hits) > s.maxHits || s.hitBytes > s.maxBytes }

// search adds the matches in a chunk that starts at the given line.
func (s *scanner) search(chunk []byte, line int) {
	if line == 1 {
		chunk = bytes.TrimPrefix(chunk, []byte(bom))
	}
	sieve := s.newSieve(chunk)
	for from, counted := 0, 0; from < len(chunk) && !s.full(); {
		at := sieve.next(from)
		if at == len(chunk) {
			return
		}
		start := from + bytes.LastIndexByte(chunk[from:at], '\n') + 1
		text, _, _ := bytes.Cut(chunk[start:], []byte("\n"))
		from = start + len(text) + 1
		text = bytes.TrimSuffix(text, []byte("\r"))
		if !s.matches(text) {
			continue
		}
		line += bytes.Count(chunk[counted:start], []byte("\n"))
		counted = start
		if line >= s.lines.first && (s.lines.last == 0 || line <= s.lines.last) {
			shown := strings.ToValidUTF8(s.clip(text), "\uFFFD")
			s.hits, s.hitBytes = append(s.hits, hit{line, shown}), s.hitBytes+len(shown)
		}
	}
}

func (s *scanner) clip(line []byte) string {
	text := string(line)
	if len(text) <= shownBytes {
		return text
	}
	if skip := s.pattern.regexp.FindIndex(line)[0] - shownBytes/4; skip > 0 {
		text = "…" + toolkit.Tail(text, len(text)-skip)
	}
	if len(text) > shownBytes {
		text = toolkit.Head(text, shownBytes) + "…"
	}
	return strings.Clone(text)
}

// A sieve finds the places in a chunk where a match may be.
type sieve struct {
	text    []byte
	needles [][]byte
	ahead   [maxNeedles]int // where each needle was last found
}

func (s *scanner) newSieve(chunk []byte) sieve {
	switch {
	case !s.pattern.folded:
		return sieve{text: chunk, needles: s.pattern.needles}
	case foldsToASCII(chunk):
		return sieve{text: chunk}
	}
	s.lowered = lowerASCII(s.lowered, chunk)
	return sieve{text: s.lowered, needles: s.pattern.needles}
}

// next returns the first candidate at or after from, or the end of the text.
func (v *sieve) next(from int) int {
	if len(v.needles) == 0 {
		return from
	}
	first := len(v.text)
	for i, needle := range v.needles {
		if from == 0 || v.ahead[i] < from {
			v.ahead[i] = len(v.text)
			if at := bytes.Index(v.text[from:], needle); at >= 0 {
				v.ahead[i] = from + at
			}
		}
		first = min(first, v.ahead[i])
	}
	return first
}
