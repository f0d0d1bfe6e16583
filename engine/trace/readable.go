package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A Passage is a part of a request as a person reads it.
type Passage struct {
	Heading string
	// Text is empty for what an earlier request held too, which the heading then names.
	Text string
}

// Passages gives the request for reading: its short settings together, its instruction, its messages
// by number, and last its tools and schema. Texts lose their JSON quoting, and images give way to their size.
func (a Abridged) Passages() (passages []Passage) {
	var settings []string
	var long []Passage
	for _, field := range a.Fields {
		value := gjson.ParseBytes(field.Value)
		switch {
		case field.SameAs != "":
			passages = append(passages, Passage{Heading: field.Name + ": as in " + field.SameAs})
		case isInstruction(field.Name):
			passages = append(passages, Passage{field.Name, readable(value)})
		case len(field.Value) < shortestRepeat:
			settings = append(settings, field.Name+": "+value.Raw)
		default:
			long = append(long, Passage{field.Name, itemLines(value)})
		}
	}
	passages = append([]Passage{{"settings", strings.Join(settings, "\n")}}, passages...)
	number := 1
	for _, part := range a.Messages {
		passages = append(passages, part.passage(number))
		number += part.To - part.From + 1
	}
	return append(passages, long...)
}

func isInstruction(field string) bool {
	return field == "system" || field == "instructions" || field == "systemInstruction"
}

func (p Part) passage(number int) Passage {
	switch {
	case p.SameAs == "":
		message := gjson.ParseBytes(p.Value)
		kind := cmp.Or(message.Get("role").Str, message.Get("type").Str)
		return Passage{fmt.Sprintf("%d %s", number, kind), cmp.Or(readable(message), "(empty)")}
	case p.From == p.To:
		return Passage{Heading: fmt.Sprintf("%d: as message %d of %s", number, p.From, p.SameAs)}
	}
	return Passage{Heading: fmt.Sprintf("%d-%d: as messages %d-%d of %s", number, number+p.To-p.From, p.From, p.To, p.SameAs)}
}

func itemLines(value gjson.Result) string {
	if !value.IsArray() {
		return value.Raw
	}
	var lines []string
	for _, item := range value.Array() {
		lines = append(lines, item.Raw)
	}
	return strings.Join(lines, "\n")
}

// readable gives the text of a message or of its content, and whatever else that holds as JSON.
func readable(value gjson.Result) string {
	if !value.IsObject() && !value.IsArray() {
		return value.String()
	}
	var lines []string
	for key, member := range value.ForEach {
		switch name := key.Str; {
		case name == "role", name == "type" && strings.HasSuffix(member.Str, "text"):
		case value.IsArray(), name == "content", name == "parts", name == "text":
			if text := readable(member); text != "" {
				lines = append(lines, text)
			}
		default:
			lines = append(lines, name+": "+withoutBase64(member.Raw))
		}
	}
	return strings.Join(lines, "\n")
}

var base64Text = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/]{512,}=*"`) })

func withoutBase64(text string) string {
	return base64Text().ReplaceAllStringFunc(text, func(data string) string {
		return fmt.Sprintf(`[%d characters of base64]"`, len(data)-len(`"`))
	})
}
