// Package markdown reads the Markdown files that extend an agent: skills, slash commands and agents.
package markdown

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/catena/catena/schemas"
)

const (
	maxFileBytes = 256 << 10
	// maxDescription is the Agent Skills format's limit, in characters.
	maxDescription = 1024
)

// A page is a Markdown file, with the keys of its front matter that were asked for, or with all if none was.
type page struct {
	fields  map[string]string
	entries map[string]entry
	body    string
}

// An entry is where a key stands, and its value as it was written.
type entry struct {
	line int
	raw  string
}

func problemAt(path string, line, col int, hint, format string, args ...any) *schemas.Diagnostic {
	return &schemas.Diagnostic{
		Pos: schemas.Pos{File: path, Line: line, Col: col}, Severity: schemas.Error, Message: fmt.Sprintf(format, args...), Hint: hint,
	}
}

func unreadable(path string, err error) *schemas.Diagnostic {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return problemAt(path, 0, 0, "", "cannot read it: %v", err)
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func readText(path string) (string, *schemas.Diagnostic) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", unreadable(path, err)
	case !info.Mode().IsRegular():
		return "", problemAt(path, 0, 0, "", "it is not a regular file")
	}
	data, err := schemas.ReadFile(path)
	if len(data) > maxFileBytes {
		return "", problemAt(path, 0, 0, "move the details to other files, and name them here", "the file is over %d KiB", maxFileBytes>>10)
	}
	if err == nil {
		data, err = schemas.DecodeText(data)
	}
	if err != nil {
		return "", unreadable(path, err)
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		before := data[:bytes.IndexFunc(data, func(r rune) bool { return r == utf8.RuneError || r == 0 })]
		col := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		return "", problemAt(path, bytes.Count(before, []byte("\n"))+1, col, "save it as UTF-8", "the file is not UTF-8 text")
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), nil
}

func (f Folder) readPage(path string, keys ...string) (page, *schemas.Diagnostic) {
	if err := f.Screen(path); err != nil {
		return page{}, problemAt(path, 0, 0, "", "the file is not read: %v", err)
	}
	text, problem := readText(path)
	if problem != nil {
		return page{}, problem
	}
	trimmed := strings.TrimLeftFunc(text, unicode.IsSpace)
	first, rest, _ := strings.Cut(trimmed, "\n")
	if !isFence(first) {
		return page{body: strings.TrimSpace(text)}, nil
	}
	opening := strings.Count(text[:len(text)-len(trimmed)], "\n") + 1
	var front []string
	for line := range strings.Lines(rest) {
		if rest = rest[len(line):]; isFence(line) {
			p, problem := readFront(path, front, opening+1, keys)
			p.body = strings.TrimSpace(rest)
			return p, problem
		}
		front = append(front, line)
	}
	return page{}, problemAt(path, opening, 1, "end it with a line of ---", "the front matter is not closed")
}

func isFence(line string) bool { return strings.TrimRightFunc(line, unicode.IsSpace) == "---" }

// readFront takes each key by itself, so what other agents put there cannot break the file.
func readFront(path string, lines []string, firstLine int, keys []string) (page, *schemas.Diagnostic) {
	p := page{fields: map[string]string{}, entries: map[string]entry{}}
	for i, end := 0, 0; i < len(lines); i = end {
		end = i + 1
		if line := strings.TrimSpace(lines[i]); line == "" || line[0] == '#' {
			continue
		}
		written, value, ok := strings.Cut(lines[i], ":")
		if !ok {
			return page{}, problemAt(path, firstLine+i, 1, "indent a line that continues the one above", `front matter is made of "key: value" lines`)
		}
		for end < len(lines) && continues(lines[end], indentOf(lines[i])) {
			end++
		}
		below := slices.DeleteFunc(slices.Clone(lines[i+1:end]), isUnindentedComment)
		key := strings.ToLower(strings.Trim(written, " \t\"'"))
		if keys != nil && !slices.Contains(keys, key) {
			continue
		}
		if _, repeated := p.fields[key]; repeated {
			return page{}, problemAt(path, firstLine+i, 1, "keep one of them", "%q is given twice", key)
		}
		p.entries[key] = entry{firstLine + i, value + strings.Join(below, "")}
		if p.fields[key], ok = readValue(p.entries[key].raw); !ok {
			col := utf8.RuneCountInString(written) + 2 + indentOf(value)
			return page{}, problemAt(path, firstLine+i, col, "close it, or leave the quotes out", "the quote in %q is not closed", key)
		}
	}
	return p, nil
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func continues(line string, indent int) bool {
	text := strings.TrimSpace(line)
	return indentOf(line) > indent || text == "" || text == "]" || isUnindentedComment(line) || strings.HasPrefix(line[indentOf(line):], "- ")
}

func isUnindentedComment(line string) bool { return strings.HasPrefix(line, "#") }

// readValue gives a value on one line. Only quotes and blocks are left to YAML,
// which would refuse "Use when: x" and "[a] [b]", and cut "Fix #12" short.
func readValue(raw string) (value string, ok bool) {
	value = strings.TrimSpace(raw)
	if value == "" {
		return "", true
	}
	if strings.IndexByte(`"'|>`, value[0]) >= 0 {
		var entry struct{ V string }
		if yaml.Unmarshal([]byte("v: "+value), &entry) == nil {
			return oneLine(entry.V), true
		}
		if isQuote := value[0] == '"' || value[0] == '\''; isQuote && !strings.Contains(value[1:], value[:1]) {
			return "", false
		}
	}
	var words []string
	for line := range strings.Lines(value) {
		line, _, _ = strings.Cut(" "+line, " # ")
		words = append(words, line)
	}
	return oneLine(strings.Join(words, " ")), true
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
