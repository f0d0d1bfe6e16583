package chains

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// givesFullResponse reports whether the task's output is that of a web call with "full": true.
func (s *stepDraft) givesFullResponse() bool {
	if s.Handler != Tools || s.OutputTemplate != nil || schemas.CanonicalToolset(s.Tool.Toolset) != schemas.WebToolset {
		return false
	}
	at := s.siteAt("/tools/args_expr")
	return s.Tool.Args["full"] == true || at != nil && slices.ContainsFunc(at.keys.known, func(key reference) bool { return key.name == "full" })
}

// missingFromResponse reports reads that find nothing, which would end a loop over pages after the first.
func missingFromResponse(path []reference) []problem {
	fields := []string{"status", "headers", "body"}
	if first := path[0]; first.name != "" && !slices.Contains(fields, first.name) {
		return []problem{{offset: first.offset, warning: true, message: fmt.Sprintf("a full response has no field %q", first.name),
			word: first.name, candidates: fields, hint: "its fields are " + quoted(fields)}}
	}
	if len(path) < 2 || path[0].name != "headers" {
		return nil
	}
	header := path[1]
	if lower := strings.ToLower(header.name); lower != header.name {
		return []problem{{offset: header.offset, message: fmt.Sprintf("a full response has no header %q, since their names are in lower case", header.name),
			hint: fmt.Sprintf("write %q", lower)}}
	}
	return nil
}
