package schemas

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"
)

const (
	// blockSize bounds the bytes read to find a column, however long the line.
	blockSize = 256
	// excerptReach is how many bytes of a long line are shown on each side.
	excerptReach = 80
)

// A source is a file's text, and turns byte offsets into positions.
type source struct {
	name string
	text []byte

	indexOnce   sync.Once
	lineStarts  []int
	charsBefore []int // for each block
}

func (s *source) index() {
	s.lineStarts = []int{0}
	chars := 0
	for i, c := range s.text {
		if i%blockSize == 0 {
			s.charsBefore = append(s.charsBefore, chars)
		}
		if utf8.RuneStart(c) {
			chars++
		}
		if c == '\n' {
			s.lineStarts = append(s.lineStarts, i+1)
		}
	}
	s.charsBefore = append(s.charsBefore, chars)
}

func (s *source) chars(offset int) int {
	block := offset / blockSize
	chars := s.charsBefore[block]
	for _, c := range s.text[block*blockSize : offset] {
		if utf8.RuneStart(c) {
			chars++
		}
	}
	return chars
}

func (s *source) pos(offset int) Pos {
	s.indexOnce.Do(s.index)
	line, _ := slices.BinarySearch(s.lineStarts, offset+1)
	return Pos{File: s.name, Line: line, Col: s.chars(offset) - s.chars(s.lineStarts[line-1]) + 1}
}

// offset is the inverse of pos, for a column counted in bytes.
func (s *source) offset(line, byteCol int) int {
	s.indexOnce.Do(s.index)
	return min(s.lineStarts[line-1]+byteCol-1, len(s.text))
}

func (s *source) errorf(offset int, hint, format string, args ...any) Diagnostic {
	return s.diagnostic(Error, offset, hint, fmt.Sprintf(format, args...))
}

func (s *source) diagnostic(severity Severity, offset int, hint, message string) Diagnostic {
	pos := s.pos(offset)
	before, after := s.excerpt(pos.Line, offset)
	return Diagnostic{
		Pos: pos, Severity: severity, Message: message, Hint: hint,
		Source: before + after, Caret: utf8.RuneCountInString(before),
	}
}

// excerpt returns what to show of a line on each side of offset.
func (s *source) excerpt(line, offset int) (before, after string) {
	start, end := s.lineStarts[line-1], len(s.text)
	if line < len(s.lineStarts) {
		end = s.lineStarts[line]
	}
	left, right := s.text[start:offset], s.text[offset:end]
	if len(left)+len(right) > 2*excerptReach {
		if len(left) > excerptReach {
			left, before = left[len(left)-excerptReach:], "…"
		}
		if len(right) > excerptReach {
			right, after = right[:excerptReach], "…"
		}
	}
	// A cut may have split a character.
	left, right = bytes.ToValidUTF8(left, nil), bytes.ToValidUTF8(right, nil)
	return before + string(left), string(bytes.TrimRight(right, "\r\n")) + after
}
