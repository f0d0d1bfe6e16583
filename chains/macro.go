package chains

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/catena/catena/schemas"
)

// A macro is one {{name}} or {{name:payload}}, and the bytes that it spans.
type macro struct {
	start, end int
	expand     expansion
}

type expansion func(*Scope) (string, error)

func constant(text string) expansion {
	return func(*Scope) (string, error) { return text, nil }
}

func (s *site) findMacros(text string) []macro {
	var found []macro
	brace := -1 // the next "}", kept so that a text full of "{{" is still read once
	for at := 0; ; {
		skip := strings.Index(text[at:], "{{")
		if skip < 0 {
			return found
		}
		start := at + skip
		at = start + 1
		if brace < start {
			distance := strings.IndexByte(text[start:], '}')
			if distance < 0 {
				return found
			}
			brace = start + distance
		}
		if !strings.HasPrefix(text[brace:], "}}") {
			continue
		}
		if expand := s.macro(text[start+2:brace], start); expand != nil {
			at = brace + 2
			found = append(found, macro{start, at, expand})
		}
	}
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// macro compiles what stands between the braces, or gives nil if it is no macro.
func (s *site) macro(body string, offset int) expansion {
	length := 0
	for length < len(body) && isWordByte(body[length]) {
		length++
	}
	name := body[:length]
	payload, hasPayload := strings.CutPrefix(body[length:], ":")
	if name == "" || payload != "" && !hasPayload {
		return nil
	}
	if expand := s.knownMacro(name, strings.TrimSpace(payload), offset); expand != nil || !hasPayload {
		return expand
	}
	s.checkUnknownMacro(name, body, offset)
	return constant("{{" + body + "}}")
}

func (s *site) knownMacro(name, payload string, offset int) expansion {
	switch {
	case name == "var" && payload != "":
		return s.variableMacro(payload, offset)
	case name == "now" && !s.instruction:
		return s.timeMacro(cmp.Or(payload, time.RFC3339))
	case name == "now", name == "date":
		return s.timeMacro(cmp.Or(payload, time.DateOnly))
	case name == "edge_count" && payload != "":
		s.edges = append(s.edges, reference{payload, offset})
		edge, _ := parseEdge(payload)
		return func(scope *Scope) (string, error) { return strconv.Itoa(scope.Edges[edge]), nil }
	case name == "toolservice" && strings.HasPrefix(payload, "tools "):
		toolset := strings.TrimSpace(strings.TrimPrefix(payload, "tools "))
		return s.reading(NeedTools, func(scope *Scope) string { return Text(toolsOf(scope, toolset)) })
	case payload == "":
		return s.fixedMacro(name)
	}
	return s.fixedMacro(name + ":" + payload)
}

func (s *site) fixedMacro(name string) expansion {
	switch name {
	case "chain:id":
		return constant(s.chainID)
	case "host":
		return s.reading(NeedSettings, func(scope *Scope) string {
			return Text(map[string]string{"os": scope.OS, "arch": scope.Arch})
		})
	case "host:os":
		return s.reading(NeedSettings, func(scope *Scope) string { return scope.OS })
	case "host:arch":
		return s.reading(NeedSettings, func(scope *Scope) string { return scope.Arch })
	case "project:dir":
		return s.reading(NeedProject, func(scope *Scope) string { return scope.ProjectDir })
	case "project:notes":
		s.readsNotes = true
		return s.reading(NeedProject, func(scope *Scope) string { return scope.ProjectNotes })
	case "project:skills":
		return s.reading(NeedProject, func(scope *Scope) string { return scope.ProjectSkills })
	case "tools", "toolservice:list":
		return s.reading(NeedTools, func(scope *Scope) string {
			if scope.Toolsets == nil {
				return "{}"
			}
			return Text(scope.Toolsets)
		})
	case "toolservice:tools":
		return s.reading(NeedTools, func(scope *Scope) string {
			return Text(append([]string{}, slices.Sorted(maps.Keys(scope.Toolsets))...))
		})
	}
	return nil
}

func (s *site) reading(need Needs, read func(*Scope) string) expansion {
	s.needs |= need
	return func(scope *Scope) (string, error) { return read(scope), nil }
}

func (s *site) timeMacro(layout string) expansion {
	return s.reading(NeedClock, func(scope *Scope) string { return scope.Started.Format(layout) })
}

// toolsOf lists the granted tools of a toolset, under any of its names.
func toolsOf(scope *Scope, toolset string) []string {
	names := append([]string{}, scope.Toolsets[toolset]...)
	if len(names) == 0 {
		canonical := schemas.CanonicalToolset(toolset)
		for _, tool := range scope.Toolsets[canonical] {
			if schemas.ToolsetCovers(toolset, canonical, tool) {
				names = append(names, tool)
			}
		}
	}
	return names
}

// checkUnknownMacro warns only of a near miss: other text in braces may be
// meant for the model.
func (s *site) checkUnknownMacro(name, body string, offset int) {
	hint := schemas.Suggest(body, []string{
		"chain:id", "host:os", "host:arch", "project:dir", "project:notes", "project:skills",
		"toolservice:list", "toolservice:tools",
	})
	if takePayload := []string{"var", "date", "now", "edge_count"}; hint == "" && !slices.Contains(takePayload, name) {
		hint = schemas.Suggest(name, takePayload)
	}
	if hint != "" {
		s.report(problem{offset: offset, warning: true, hint: hint,
			message: fmt.Sprintf("{{%s}} is not a macro, so it stays as typed", body)})
	}
}
