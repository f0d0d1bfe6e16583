package effects

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/schemas"
)

// A filling puts secrets in place of their marks in one call's arguments, each spelt as data for the place where it stands.
type filling struct {
	values map[string]string // by key
	// encoded are the texts in Base64 that it has made, which are as secret as what they hold.
	encoded []redact.Secret
}

// A spelling gives a value as it must be written after some text.
type spelling func(before, value string) string

// arguments leaves those that have no mark as they are written. Unless only is empty, it fills that one alone.
func (f *filling) arguments(toolset string, args json.RawMessage, only string) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(args, &members); err != nil {
		return nil, err
	}
	for name, raw := range members {
		if _, marked := redact.FindMark(string(raw)); !marked || only != "" && name != only {
			continue
		}
		value, err := chains.DecodeStoredJSON(raw)
		if err == nil {
			value, err = f.argument(toolset, name, value, members)
		}
		if err == nil {
			members[name], err = plainjson.Marshal(value)
		}
		if err != nil {
			return nil, fmt.Errorf("argument %q: %w", name, err)
		}
	}
	return plainjson.Marshal(members)
}

func (f *filling) argument(toolset, name string, value any, all map[string]json.RawMessage) (any, error) {
	text, isText := value.(string)
	if toolset == schemas.ShellToolset {
		hasWords := !slices.Contains([]string{"", "null", "[]", `""`}, string(all["args"]))
		usesShell := strings.Trim(string(all["shell"]), `"`) == "true"
		switch {
		case name == "command" && (!hasWords || usesShell):
			return f.commandLine(text)
		case name == "stdin", name == "args" && !isText && !usesShell:
		default:
			return nil, errors.New(`a secret can stand in a command line, in "stdin", or in a list of "args" with no "shell"`)
		}
	}
	if toolset == schemas.WebToolset && isText && !json.Valid([]byte(text)) {
		isForm := strings.Contains(strings.ToLower(string(all["headers"])), "application/x-www-form-urlencoded")
		switch {
		case name == "url":
			return f.text(strings.TrimSpace(text), inURL), nil
		case name == "query", name == "body" && isForm:
			return f.text(text, inQuery), nil
		}
	}
	return f.value(value), nil
}

func (f *filling) value(value any) any {
	switch v := value.(type) {
	case string:
		return f.plain(v)
	case []any:
		for i := range v {
			v[i] = f.value(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = f.value(v[key])
		}
	}
	return value
}

func (f *filling) plain(text string) string {
	if json.Valid([]byte(text)) {
		return f.text(text, inJSONString)
	}
	return f.text(text, func(_, value string) string { return value })
}

func (f *filling) text(text string, spell spelling) string {
	var out strings.Builder
	f.split(text, func(own string) { out.WriteString(own) }, func(value string) { out.WriteString(spell(out.String(), value)) })
	return out.String()
}

func (f *filling) commandLine(text string) (string, error) {
	var line chains.CommandLine
	f.split(text, line.Write, line.WriteValue)
	quoted, err := line.Quoted()
	if err != nil { // which may quote the value
		return "", errors.New(`a secret cannot stay one word where it stands in the command line; set a shell variable to it first, or give it as "stdin"`)
	}
	return quoted, nil
}

var markOrBase64 = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[secret:([\w-]+)\]|[A-Za-z0-9+/]{12,}={0,2}`) })

// split hands over a text in order: its own parts, and what each mark stands for.
func (f *filling) split(text string, own, secret func(string)) {
	done := 0
	for _, match := range markOrBase64().FindAllStringSubmatchIndex(text, -1) {
		var value string
		var found bool
		if isMark := match[2] >= 0; isMark {
			value, found = f.values[text[match[2]:match[3]]]
		} else {
			value, found = f.inBase64(text[match[0]:match[1]])
		}
		if found {
			own(text[done:match[0]])
			secret(value)
			done = match[1]
		}
	}
	own(text[done:])
}

// inBase64 fills a text that the chain encoded with a mark in it, as for Basic authentication.
func (f *filling) inBase64(encoded string) (_ string, found bool) {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", false
	}
	for _, key := range slices.Sorted(maps.Keys(f.values)) {
		if strings.Contains(string(decoded), redact.Mark(key)) {
			filled := base64.StdEncoding.EncodeToString([]byte(f.plain(string(decoded))))
			f.encoded = append(f.encoded, redact.Secret{Name: key, Value: filled})
			return filled, true
		}
	}
	return "", false
}

// inURL takes a secret at the start for the address itself, as a webhook's is.
func inURL(before, value string) string {
	_, rest, _ := strings.Cut(before, "://")
	switch {
	case before == "":
		return value
	case strings.Contains(rest, "/") && !strings.ContainsAny(rest, "?#"):
		return url.PathEscape(value)
	}
	return inQuery(before, value)
}

func inQuery(_, value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

func inJSONString(_, value string) string {
	quoted, _ := plainjson.Marshal(value) // a string always encodes
	return string(quoted[1 : len(quoted)-1])
}
