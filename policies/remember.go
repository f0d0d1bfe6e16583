package policies

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/policies/internal/shell"
	"github.com/catena/catena/schemas"
)

// Remember returns the narrow rules, with no Action, that an answer of "always"
// would save. It returns nil if the call does not ask, or if no saved rule could
// spare it the question.
func (p *Policy) Remember(call Call) []Rule {
	var rules []Rule
	possible := true
	p.eachPart(call, func(f finding) {
		if f.Action == Allow {
			return
		}
		r, ok := narrowRule(f)
		possible = possible && ok && f.Action == Approve
		if !slices.ContainsFunc(rules, func(other Rule) bool { return other.String() == r.String() }) {
			rules = append(rules, r)
		}
	})
	if !possible || len(rules) == 0 {
		return nil
	}
	trial := p.context
	trial.Saved = slices.Clone(trial.Saved)
	for _, r := range rules {
		r.Action = Allow
		trial.Saved = append(trial.Saved, SavedRule{Rule: r})
	}
	if p.In(trial).Decide(call).Action != Allow {
		return nil
	}
	return rules
}

func narrowRule(f finding) (Rule, bool) {
	s := f.subject
	r := Rule{Match: escapeGlob(s.toolset + "." + s.tool)}
	switch {
	case s.isCommand(), s.passive && f.Rule.File == "floor":
		return commandRule(s)
	case s.toolset == schemas.FilesToolset:
		if isWrite(s.tool) {
			r.Match = s.toolset + ".{write_file,edit_file,sed}"
		} else if strings.HasPrefix(s.tool, "read_file") {
			r.Match = s.toolset + ".{read_file,read_file_range}"
		}
		r.Path = []string{escapeGlob(s.real.telling(s.floored.text))}
		return r, s.real.abs != ""
	case s.call.Composed:
		return hostRule(s), true
	case s.toolset == schemas.WebToolset:
		r.If = "args.url == " + strconv.Quote(text(s.args["url"]))
	case f.narrow: // the policy tells this tool's calls apart, so the answer is for these arguments
		var ok bool
		r.If, ok = sameArguments(s.args)
		return r, ok
	}
	return r, true
}

// commandRule names one command or, where its words do not say all that it does, the whole line.
func commandRule(s *subject) (Rule, bool) {
	toolset, tool := schemas.CanonicalTool(s.call.Toolset, s.call.Tool)
	r := Rule{Match: escapeGlob(toolset + "." + tool)}
	known := !slices.ContainsFunc(s.step.Words, func(w shell.Word) bool { return !w.Known() })
	if known && s.step.Kind != shell.Names && s.isPlain() && !s.line.Pipes {
		words := make([]string, len(s.step.Words))
		for i, word := range s.step.Words {
			words[i] = shell.Quote(word.Text)
		}
		r.Command = []string{strings.Join(words, " ")}
	} else {
		r.If = wholeLine + strconv.Quote(s.line.text)
	}
	stdin, _ := s.call.Args["stdin"].(string)
	// A relative program is another file in another folder.
	elsewhere := len(s.step.Words) > 0 && hasFolder(s.step.Words[0].Text) && !s.isPlain() && !s.step.Altered
	if elsewhere {
		r.If += " && path == " + strconv.Quote(s.real.short())
	}
	return r, stdin == "" && (!elsewhere || s.step.Dirs != nil)
}

func sameArguments(args map[string]any) (condition string, ok bool) {
	tests := []string{"len(args) == " + strconv.Itoa(len(args))}
	for _, key := range slices.Sorted(maps.Keys(args)) {
		value := text(args[key])
		switch args[key].(type) {
		case string:
			value = strconv.Quote(value)
		case bool, json.Number:
		default:
			return "", false
		}
		tests = append(tests, "args["+strconv.Quote(key)+"] == "+value)
	}
	return strings.Join(tests, " && "), true
}
