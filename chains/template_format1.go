package chains

import (
	"fmt"
	"strings"
	"text/template"
)

// renderFormat1 repeats a step that was recorded in format 1, whose text Go's
// own executor made. The record goes on from that text: a branch matched it,
// or a person approved it as a command.
func (r *renderer) renderFormat1(data any) (string, error) {
	functions := template.FuncMap{}
	for _, name := range r.source.uses.functions {
		if functions[name] = r.scopedFunction(name); functions[name] == nil {
			functions[name] = pureFunction(name)
		}
	}
	parsed := template.New(r.source.name).Funcs(functions)
	for name, tree := range r.source.trees {
		if _, err := parsed.AddParseTree(name, tree); err != nil {
			return "", err
		}
	}
	var out strings.Builder
	if err := parsed.Execute(&out, data); err != nil {
		return "", err
	}
	return out.String(), nil
}

// format1Printf lets %.1f format a JSON number that happened to be whole.
func format1Printf(format string, args ...any) string {
	for i, arg := range args {
		if whole, ok := arg.(int); ok {
			args[i] = format1Whole(whole)
		}
	}
	return fmt.Sprintf(format, args...)
}

type format1Whole int

func (n format1Whole) Format(state fmt.State, verb rune) {
	var value any = int(n)
	if strings.ContainsRune("eEfFgG", verb) {
		value = float64(n)
	}
	_, _ = fmt.Fprintf(state, fmt.FormatString(state, verb), value) // it writes to memory
}
