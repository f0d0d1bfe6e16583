package acp

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/catena/catena/engine/config"
)

const (
	fromEditor = "editor"
	fromAgent  = "agent"

	redacted = "[redacted]"
	// shortestSecret keeps values such as "1" or "none" from being blanked everywhere.
	shortestSecret = 8
	secretWords    = `api[_-]?key|access[_-]?key|private[_-]?key|secret|token|passw(?:or)?d|credentials?|authorization|cookie`
)

// secretName matches the name of a field or a variable that holds a credential.
var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:` + secretWords + `|[_-]key)$`)
})

// secretText matches a credential inside a text. The groups are what comes before it.
var secretText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:` + secretWords + `|[_?&-]key)\\?["']?\s*[=:]\s*\\?["']?(?:bearer |basic )?|bearer )[^\s"'&\\]+` +
		`|(://)[^/\s"@]+@` +
		`|\b(?:sk-|gh[pousr]_|github_pat_|xox[abp]-|AKIA|AIza)[\w-]{16,}` +
		`|(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$))`)
})

// A frameLog writes down the frames of both directions. A nil one does nothing.
type frameLog struct {
	known *strings.Replacer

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

func newFrameLog(w io.Writer, secrets []string) *frameLog {
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, redacted)
		}
	}
	l := &frameLog{known: strings.NewReplacer(pairs...), entries: json.NewEncoder(w)}
	l.entries.SetEscapeHTML(false)
	return l
}

// knownSecrets gives the backends' keys and the credentials in the environment,
// which a command or a server's error may repeat.
func knownSecrets(home config.Home) (secrets []string) {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); secretName().MatchString(name) {
			secrets = append(secrets, value)
		}
	}
	cfg, err := home.Load()
	if err != nil {
		return secrets // the first turn reports it
	}
	for _, backend := range cfg.Backends {
		if key, err := home.APIKey(backend); err == nil {
			secrets = append(secrets, key)
		}
	}
	return secrets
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
		if secretName().MatchString(name) {
			return redacted
		}
		return secretText().ReplaceAllString(l.known.Replace(v), "${1}${2}"+redacted)
	case []any:
		var previous string
		for i, item := range v {
			v[i] = l.redact(name, item)
			if strings.HasPrefix(previous, "-") && secretName().MatchString(previous) { // --token VALUE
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
