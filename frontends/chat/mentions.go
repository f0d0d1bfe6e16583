package chat

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

var mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s(])(@(?:\\ |\S)+)`) })

// compose makes a prompt of what the person typed, in which each @file is
// attached, and of data that follows it, which is only text.
func compose(typed, data, dir string) (prompt engine.Prompt, attached []string, _ error) {
	if text := typed + data; !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return nil, nil, errors.New("the message is not UTF-8 text: set the terminal to UTF-8, or save what is piped in as UTF-8")
	}
	done := 0
	for _, match := range mention().FindAllStringSubmatchIndex(typed, -1) {
		start := match[2]
		word, path, size := findMentioned(typed[start:match[3]], dir)
		if word == "" {
			continue
		}
		part, err := attach(path, size)
		if err != nil {
			return nil, nil, err
		}
		if part.Image != nil {
			start += len(word) // an image has no name but the one in the text
		}
		if start > done {
			prompt = append(prompt, engine.Part{Text: typed[done:start]})
		}
		prompt, attached, done = append(prompt, part), append(attached, word[1:]), match[2]+len(word)
	}
	if rest := typed[done:] + data; rest != "" {
		prompt = append(prompt, engine.Part{Text: rest})
	}
	return prompt, attached, nil
}

// findMentioned gives the part of a word that names a file, without the punctuation after it, or "".
func findMentioned(word, dir string) (_, path string, size int64) {
	for _, word := range []string{word, strings.TrimRight(word, ".,;:!?)")} {
		path := resolve(strings.ReplaceAll(word[1:], `\ `, " "), dir)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return word, path, info.Size()
		}
	}
	return "", "", 0
}

func resolve(name, dir string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, rest)
		}
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func attach(path string, size int64) (engine.Part, error) {
	image := isImage(path)
	if size > llm.MaxImageBytes && (image || strings.HasPrefix(mime.TypeByExtension(filepath.Ext(path)), "image/")) {
		return engine.Part{}, fmt.Errorf("%s is larger than %d MiB: scale it down", path, llm.MaxImageBytes>>20)
	}
	if image {
		data, err := os.ReadFile(path)
		return engine.Part{Image: llm.ImageOf(data)}, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return engine.Part{File: &engine.Attachment{URI: uri.String(), Name: filepath.Base(path), Link: true}}, nil
}

// isImage goes by a file's first bytes. The session reports a file that cannot be read.
func isImage(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 512)
	n, _ := io.ReadFull(file, start)
	return llm.ImageOf(start[:n]) != nil
}
