package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

const (
	chunkBytes = 64 << 10
	// A line longer than maxLineBytes is searched in pieces, which may part a match.
	maxLineBytes = 16 << 20
	// Of a longer line than shownBytes, a model is shown the part around the match.
	shownBytes = 400
	// A file's first sniffBytes tell whether it is text.
	sniffBytes = 8000
)

var (
	errBinary   = errors.New("is a binary file, not text")
	errNotUTF8  = errors.New("a line that may match is not UTF-8; convert the file with iconv")
	errLongLine = fmt.Errorf("a line is longer than the %d MiB that can be searched as one", maxLineBytes>>20)
)

type hit struct {
	line      int
	text      string
	isContext bool // it is near a match, and not one
}

// A scanner searches one file after another, a chunk of whole lines at a time.
type scanner struct {
	pattern           *regexp.Regexp
	lines             lineRange
	context           int
	maxHits, maxBytes int
	wholeLines        bool
	buffer            []byte
	head              [sniffBytes]byte

	hits     []hit
	hitBytes int
	before   []hit // the last lines that were not shown, as context for the next match
	after    int   // lines of context still owed to the last match
	garbled  bool  // a hit has replacement characters, or may have been missed
}

func (s *scanner) file(ctx context.Context, path string) ([]hit, error) {
	file, _, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	n, err := io.ReadFull(file, s.head[:])
	if err != nil && !isEnd(err) {
		return nil, err
	}
	head := s.head[:n]
	source := io.Reader(bytes.NewReader(head))
	if err == nil {
		source = io.MultiReader(source, file)
	}
	if wide := wideEncoding(string(head[:min(n, 4)])); wide != nil {
		source = wide.NewDecoder().Reader(source)
	} else if err := whyNotSearched(head); err != nil {
		return nil, err
	}
	return s.scan(ctx, source)
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// scan returns a text's matching lines. It stops once it has more than a result
// can hold. With [errLongLine] it gives those that it found.
func (s *scanner) scan(ctx context.Context, source io.Reader) (_ []hit, parted error) {
	if s.buffer == nil {
		s.buffer = make([]byte, chunkBytes)
	}
	s.hits, s.hitBytes, s.garbled = nil, 0, false
	s.before, s.after = nil, 0
	for line, held := 1, 0; !s.full() && ctx.Err() == nil; {
		n, err := io.ReadFull(source, s.buffer[held:])
		last := isEnd(err)
		if err != nil && !last {
			return nil, err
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
			end, parted = len(chunk), errLongLine
		}
		s.search(chunk[:end], line)
		line += bytes.Count(chunk[:end], []byte("\n"))
		held = copy(s.buffer, chunk[end:])
	}
	if s.garbled && s.wholeLines {
		return nil, errNotUTF8
	}
	return s.hits, cmp.Or(ctx.Err(), parted)
}

func (s *scanner) full() bool { return len(s.hits) > s.maxHits || s.hitBytes > s.maxBytes }

// search adds the matches in a chunk that starts at the given line.
func (s *scanner) search(chunk []byte, line int) {
	if line == 1 {
		chunk = bytes.TrimPrefix(chunk, []byte(bom))
	}
	// A letter of another encoding has other bytes, so it would be missed.
	s.garbled = s.garbled || s.wholeLines && !isASCII(s.pattern.String()) && !utf8.Valid(chunk)
	for text := range bytes.Lines(chunk) {
		if s.full() {
			return
		}
		text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
		wanted := line >= s.lines.first && (s.lines.last == 0 || line <= s.lines.last)
		switch {
		case wanted && s.pattern.Match(text):
			for _, h := range s.before {
				s.show(h)
			}
			s.show(hit{line: line, text: s.clip(text)})
			s.before, s.after = nil, s.context
		case s.after > 0:
			s.show(hit{line: line, text: s.clip(text), isContext: true})
			s.after--
		case s.context > 0:
			s.before = append(s.before[max(0, len(s.before)+1-s.context):], hit{line: line, text: s.clip(text), isContext: true})
		}
		line++
	}
}

func (s *scanner) show(h hit) {
	s.garbled = s.garbled || !utf8.ValidString(h.text)
	h.text = strings.ToValidUTF8(h.text, "\uFFFD")
	s.hits = append(s.hits, h)
	s.hitBytes += len(h.text)
}

func (s *scanner) clip(line []byte) string {
	text := string(line)
	if s.wholeLines || len(text) <= shownBytes {
		return text
	}
	if match := s.pattern.FindIndex(line); match != nil && match[0] > shownBytes/4 {
		text = "…" + toolkit.Tail(text, len(text)-match[0]+shownBytes/4)
	}
	if len(text) > shownBytes {
		text = toolkit.Head(text, shownBytes) + "…"
	}
	return strings.Clone(text)
}
