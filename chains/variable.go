package chains

import (
	"fmt"
	"slices"
	"strings"
)

func runVariables() []string {
	return []string{"model", "provider", "default_model", "default_provider", "alt_model", "alt_provider", "think", "max_tokens", "chain"}
}

// variableMacro compiles the payload of {{var:n}}, {{var:n|text}} or {{var:n|var:m}}.
func (s *site) variableMacro(payload string, offset int) expansion {
	name, fallback, hasFallback := strings.Cut(payload, "|")
	if !hasFallback {
		return s.requiredVariable(name, offset, true)
	}
	first := s.variable(name)
	fallback = strings.TrimSpace(fallback)
	second := constant(fallback)
	if other, ok := strings.CutPrefix(fallback, "var:"); ok {
		second = s.requiredVariable(other, offset, first == nil)
	}
	if first == nil {
		return second
	}
	return func(scope *Scope) (string, error) {
		if value := first(scope); value != "" {
			return value, nil
		}
		return second(scope)
	}
}

func variableName(written string) string {
	return strings.ReplaceAll(strings.TrimSpace(written), "-", "_")
}

// requiredVariable reads a variable that has no fallback. It is always read
// unless it is itself the fallback of another.
func (s *site) requiredVariable(written string, offset int, alwaysRead bool) expansion {
	name := variableName(written)
	read := s.variable(written)
	if read == nil {
		s.report(problem{offset: offset, word: name, candidates: append(runVariables(), s.chainVars.varNames()...),
			message: fmt.Sprintf("unknown run variable %q", strings.TrimSpace(written)),
			hint:    `declare it in the chain's "vars"; the built-in ones are ` + strings.Join(runVariables(), ", ")})
		return constant("")
	}
	if declared, own := s.chainVariable(written); own {
		return func(scope *Scope) (string, error) {
			if _, set := scope.Vars[declared]; !set && !scope.Format1 {
				return "", fmt.Errorf("no variable is called %q: set it in \"vars\", or give a fallback, as in {{var:%[1]s|text}}", declared)
			}
			return read(scope), nil
		}
	}
	optional := name == "alt_model" || name == "alt_provider" || name == "max_tokens"
	if optional && alwaysRead {
		s.required = append(s.required, name)
	}
	mayBeEmpty := name == "think" || name == "chain"
	return func(scope *Scope) (string, error) {
		value := read(scope)
		if value == "" && !mayBeEmpty {
			return "", fmt.Errorf("the run variable %q is not set: see `catena config list`, or give a fallback, as in {{var:%s|text}}", name, name)
		}
		return value, nil
	}
}

// chainVariable finds a variable of the chain's own, which hides a built-in one.
func (s *site) chainVariable(written string) (name string, found bool) {
	for _, name := range []string{strings.TrimSpace(written), variableName(written), strings.ReplaceAll(variableName(written), "_", "-")} {
		if s.chainVars.declaresVar(name) {
			return name, true
		}
	}
	return strings.TrimSpace(written), s.chainVars.varsAreOpen() && !slices.Contains(runVariables(), variableName(written))
}

// variable gives the reader of a run variable, or nil if there is no such variable.
func (s *site) variable(written string) func(*Scope) string {
	if name, own := s.chainVariable(written); own {
		s.macroVars = append(s.macroVars, name)
		return func(scope *Scope) string { return Text(scope.Vars[name]) }
	}
	name := variableName(written)
	switch name {
	case "chain":
		id := s.chainID
		return func(*Scope) string { return id }
	case "model", "provider", "default_model", "default_provider":
		s.needs |= NeedModel
	case "alt_model", "alt_provider", "think", "max_tokens":
		s.needs |= NeedSettings
	default:
		return nil
	}
	return func(scope *Scope) string { return scope.Settings[name] }
}
