package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// typedKept is how many lines come back. The file is trimmed when it has twice as many.
const typedKept = 1000

// A typedLine is a line of history.jsonl: something typed at the terminal's prompt.
type typedLine struct {
	// Session is empty in a line of format 1, which is a bare string.
	Session string `json:"session"`
	Text    string `json:"text"`
}

func readTypedLine(data []byte) (line typedLine, ok bool) {
	return line, json.Unmarshal(data, &line.Text) == nil || json.Unmarshal(data, &line) == nil
}

func (h *Home) typedPath() string { return filepath.Join(h.config.Dir, "history.jsonl") }

// withTypedLock keeps a chat from adding to the file while another process replaces it.
func (h *Home) withTypedLock(work func() error) error {
	locks := filepath.Join(h.config.Dir, "locks")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(locks, "history"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(work(), lock.Unlock())
}

// TypedBefore gives what was lately typed at a terminal's prompt in any session, oldest first.
func (s *Session) TypedBefore() (texts []string, err error) {
	data, _ := os.ReadFile(s.home.typedPath()) // a file that cannot be used is reported by KeepTyped
	lines := slices.Collect(bytes.Lines(data))
	for _, data := range latest(lines) {
		if line, ok := readTypedLine(data); ok {
			texts = append(texts, line.Text)
		}
	}
	if len(lines) > 2*typedKept {
		err = s.home.rewriteTyped(latest)
	}
	return texts, err
}

func latest(lines [][]byte) [][]byte { return lines[max(len(lines)-typedKept, 0):] }

// KeepTyped adds to what [Session.TypedBefore] gives, until this session is deleted.
func (s *Session) KeepTyped(text string) error {
	line := typedLine{s.id, redact.Only(s.home.Secrets()...).Text(text)}
	return s.home.withTypedLock(func() error {
		file, err := os.OpenFile(s.home.typedPath(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(json.NewEncoder(file).Encode(line), file.Close())
	})
}

func (h *Home) rewriteTyped(keep func(lines [][]byte) [][]byte) error {
	return h.withTypedLock(func() error {
		path, err := filepath.EvalSymlinks(h.typedPath())
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		before, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		after := bytes.Join(keep(slices.Collect(bytes.Lines(before))), nil)
		if len(after) == len(before) {
			return nil
		}
		if err := os.WriteFile(path+".new", after, 0o600); err != nil {
			return errors.Join(err, os.RemoveAll(path+".new"))
		}
		return os.Rename(path+".new", path)
	})
}

// forgetTyped removes a session's lines. One that names no session goes if the session holds what it says.
func (h *Home) forgetTyped(store *journal.Journal, id string) error {
	var sent []sentText
	types := []string{engine.RunStarted{}.Type(), engine.Commanded{}.Type(), engine.Answered{}.Type()}
	wanted := func(eventType string) bool { return slices.Contains(types, eventType) }
	// A damaged session must still be deletable, so what can be read has to do.
	_ = store.Read(journal.Selection{Session: id, Wanted: wanted}, func(r journal.Record) { sent = append(sent, sentIn(r.Event)) })
	return h.rewriteTyped(func(lines [][]byte) [][]byte {
		return slices.DeleteFunc(lines, func(data []byte) bool {
			line, ok := readTypedLine(data)
			if !ok || line.Session != "" {
				return line.Session == id
			}
			typed := singleSpaced(strings.ReplaceAll(line.Text, `\ `, " "))
			return slices.ContainsFunc(sent, func(text sentText) bool { return text.isWhatCameOf(typed) })
		})
	})
}

// A sentText is what a session holds of a typed line: single-spaced, and with
// a mark where the line held a key, or the "@" and the folder of a file.
type sentText string

var gap = redact.Mark("gap")

func sentIn(event engine.Event) sentText {
	var text string
	switch e := event.(type) {
	case engine.Commanded:
		text = e.Text
	case engine.Answered:
		if json.Unmarshal(e.Value, &text) != nil {
			text = string(e.Value)
		}
	case engine.RunStarted:
		if text = e.Typed; text != "" {
			e.Prompt = e.Prompt[min(1, len(e.Prompt)):]
		}
		for _, part := range e.Prompt {
			if text += part.Text; part.File != nil {
				text += gap + filepath.Base(part.File.Path())
			}
		}
	}
	return sentText(singleSpaced(strings.NewReplacer(effects.Format1Mark, gap, `\ `, " ").Replace(text)))
}

func (t sentText) isWhatCameOf(typed string) bool {
	unescaped := strings.TrimPrefix(typed, "/") // "//" starts a message with a slash
	return t != "" && (redact.Fits(string(t), typed) || redact.Fits(string(t), unescaped))
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }
