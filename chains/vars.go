package chains

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/schemas"
)

// ErrVars is wrapped by the error for variables that a chain cannot take.
var ErrVars = errors.New("invalid variables")

// A Var is a variable that a chain declares.
type Var struct {
	Name        string
	Description string
	Schema      *Schema // nil takes any value
	// Default counts only if the variable is not Required.
	Default  any
	Required bool
	// A Secret variable holds a mark, and only a tool call gets its value. Env, if set, is the environment variable that has it.
	Secret bool
	Env    string
}

// Var finds a declared variable.
func (g *Graph) Var(name string) (Var, bool) {
	i := slices.IndexFunc(g.Vars, func(v Var) bool { return v.Name == name })
	if i < 0 {
		return Var{}, false
	}
	return g.Vars[i], true
}

// Read gives the value that a person means by a text: the text itself if the
// schema takes that, else the text as JSON.
func (s *Schema) Read(text string) (any, error) {
	if !utf8.ValidString(text) {
		return text, errNotUTF8
	}
	asText := s.Check(text)
	if asText == nil {
		return text, nil
	}
	value, err := DecodeJSON([]byte(text))
	if errors.Is(err, ErrUnfitValue) {
		return text, err
	}
	if err != nil {
		return text, asText
	}
	if err := s.Check(value); err != nil && strings.Contains(err.Error(), "expected string") {
		return text, asText
	} else if err != nil {
		return value, err
	}
	return value, nil
}

// Read is [Schema.Read] for a variable. It leaves a mismatch to [Graph.BindVars], which names all of them at once.
func (v Var) Read(text string) (any, error) {
	value, err := v.Schema.Read(text)
	if errors.Is(err, ErrUnfitValue) {
		return nil, fmt.Errorf("%w: %q: %w", ErrVars, v.Name, err)
	}
	return value, nil
}

// ReadVars is [Graph.BindVars] for values as they are typed on a command line.
func (g *Graph) ReadVars(typed map[string]string) (map[string]any, error) {
	given := make(map[string]any, len(typed))
	for name, text := range typed {
		if g.IsSecret(name) {
			continue
		}
		given[name] = text
		if v, ok := g.Var(name); ok {
			var err error
			if given[name], err = v.Read(text); err != nil {
				return nil, err
			}
		}
	}
	return g.BindVars(given)
}

// BindVars checks the given variables and adds the defaults of the others. The
// error names every variable that is missing, unknown or invalid. A secret one gets its mark, and its value is dropped.
func (g *Graph) BindVars(given map[string]any) (map[string]any, error) {
	bound := make(map[string]any, len(g.Vars))
	var problems, names []string
	for _, v := range g.Vars {
		names = append(names, v.Name)
		value, isGiven := given[v.Name]
		switch {
		case v.Secret:
			value = v.mark(value)
		case isGiven && v.Schema == nil:
		case isGiven:
			if err := v.Schema.Check(value); err != nil {
				problems = append(problems, fmt.Sprintf("%q cannot be %.100s: %v%s", v.Name, Text(value), err, v.aside()))
			}
		case v.Required:
			problems = append(problems, strings.TrimSuffix(fmt.Sprintf("%q is required: %s", v.Name, v.Description), ": "))
		default:
			value = v.Default
		}
		bound[v.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, declared := bound[name]; !declared {
			problems = append(problems, fmt.Sprintf("%q is not one of them; %s", name, hintAmong(name, names)))
		}
	}
	if problems != nil {
		return nil, fmt.Errorf("%w for %s:\n  %s", ErrVars, g.Source.Name, strings.Join(problems, "\n  "))
	}
	return bound, nil
}

func (v Var) aside() string {
	if v.Description == "" {
		return ""
	}
	return " (" + v.Description + ")"
}

func hintAmong(name string, declared []string) string {
	if len(declared) == 0 {
		return "the chain declares none"
	}
	if hint := schemas.Suggest(name, declared); hint != "" {
		return hint
	}
	return "the chain declares " + strings.Join(declared, ", ")
}
