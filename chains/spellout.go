package chains

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/schemas"
)

// SpellOut gives a chain as a person reads it to approve it: a heading for each task,
// and below that its fields. It goes by the file's keys, so it leaves none out, and it marks
// each line of a longer text, so that no text can pass for a field. Control characters stay.
func (g *Graph) SpellOut() string {
	s := speller{doc: g.Bundle().document()}
	s.members("", "", "", "tasks")
	s.tasks("/tasks", "")
	return strings.TrimSuffix(s.out.String(), "\n")
}

type speller struct {
	doc *schemas.Document
	out strings.Builder
}

func (s *speller) tasks(list, indent string) {
	for i := range s.doc.Len(list) {
		task, inner := item(list, i), indent+"   "
		fmt.Fprintf(&s.out, "%s%d. %s (%s)\n", indent, i+1, quotedIfOdd(s.doc.Text(task+"/id")), s.doc.Text(task+"/handler"))
		s.members(task, "", inner, "id", "handler", "run")
		s.tasks(task+"/run", inner)
		s.text("run", s.doc.Text(task+"/run"), inner)
		for _, lane := range s.doc.Keys(task + "/run") {
			fmt.Fprintf(&s.out, "%slane %s\n", inner, quotedIfOdd(lane))
			s.tasks(member(task+"/run", lane), inner+"   ")
			s.text("run", s.doc.Text(member(task+"/run", lane)), inner+"   ")
		}
	}
}

// members writes an object's fields, but for some, each under its path from the task.
func (s *speller) members(object, path, indent string, except ...string) {
	for _, key := range s.doc.Keys(object) {
		if slices.Contains(except, key) {
			continue
		}
		at, name := member(object, key), path+quotedIfOdd(key)
		switch {
		case path == "" && (key == "execute_config" || key == "transition"):
			s.members(at, "", indent)
		case path == "" && key == "tools" && s.doc.Text(at+"/name") != "":
			s.text("call", strings.TrimSuffix(s.doc.Text(at+"/name")+"."+s.doc.Text(at+"/tool_name"), "."), indent)
			s.members(at, "", indent, "name", "tool_name")
		case path == "" && key == "branches":
			for i := range s.doc.Len(at) {
				fmt.Fprintf(&s.out, "%sbranch %d\n", indent, i+1)
				s.members(item(at, i), "", indent+"   ")
			}
		case path == "" && key == "args":
			s.members(at, "args.", indent)
		case s.doc.Text(at) != "":
			s.text(name, s.doc.Text(at), indent)
		default:
			var value json.RawMessage
			_ = s.doc.DecodeAt(at, &value) // any JSON fits
			s.text(name, string(value), indent)
		}
	}
}

func (s *speller) text(name, text, indent string) {
	switch {
	case text == "":
	case strings.Contains(text, "\n"):
		margin := "\n" + indent + "│ "
		fmt.Fprintf(&s.out, "%s%s:%s%s\n", indent, name, margin, strings.ReplaceAll(text, "\n", margin))
	default:
		fmt.Fprintf(&s.out, "%s%s: %s\n", indent, name, text)
	}
}

// quotedIfOdd quotes a name that is more than a plain word.
func quotedIfOdd(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r > '~' || r != '-' && !isWordByte(byte(r)) }) {
		return strconv.Quote(name)
	}
	return name
}
