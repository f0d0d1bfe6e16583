package acp

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/catena/catena/engine/redact"
)

const (
	fromEditor = "editor"
	fromAgent  = "agent"
)

var redacted = redact.Mark(redact.Unnamed)

// A frameLog writes down the frames of both directions. A nil one does nothing.
type frameLog struct {
	redactor *redact.Redactor

	mu      sync.Mutex
	entries *json.Encoder
}

type logEntry struct {
	Time  time.Time `json:"time"`
	From  string    `json:"from"`
	Frame any       `json:"frame,omitempty"`
	// Skipped says why a line is left out: what cannot be parsed cannot be redacted.
	Skipped string `json:"skipped,omitempty"`
}

func newFrameLog(w io.Writer, secrets []redact.Secret) *frameLog {
	l := &frameLog{redactor: redact.New(secrets...), entries: json.NewEncoder(w)}
	l.entries.SetEscapeHTML(false)
	return l
}

func (l *frameLog) record(from string, lines []byte) {
	if l == nil {
		return
	}
	for line := range bytes.Lines(lines) {
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		var frame any
		if decoder.Decode(&frame) != nil {
			l.recordSkipped(from, "not JSON")
			continue
		}
		l.write(logEntry{From: from, Frame: l.redact("", frame)})
	}
}

func (l *frameLog) recordSkipped(from, why string) {
	if l != nil {
		l.write(logEntry{From: from, Skipped: why})
	}
}

func (l *frameLog) write(entry logEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry.Time = time.Now()
	_ = l.entries.Encode(entry) // a full disk must not end the conversation that is being debugged
}

// redact blanks the credentials in the value of the field called name.
func (l *frameLog) redact(name string, value any) any {
	holdsPairs := name == "env" || name == "headers"
	switch v := value.(type) {
	case string:
		if redact.IsSecretName(name) {
			return redacted
		}
		return l.redactor.Suspects(v)
	case []any:
		var previous string
		for i, item := range v {
			v[i] = l.redact(name, item)
			if strings.HasPrefix(previous, "-") && (redact.IsSecretName(previous) || strings.HasSuffix(previous, "-key")) { // --token VALUE
				v[i] = redacted
			}
			previous, _ = item.(string)
		}
	case map[string]any:
		for key, field := range v {
			if v[key] = l.redact(key, field); holdsPairs && key != "name" {
				v[key] = redacted
			}
		}
	}
	return value
}
