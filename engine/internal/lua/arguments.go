package lua

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	glua "github.com/yuin/gopher-lua"
)

// arguments say what may follow a command's name: any text if they are raw, or else words.
type arguments struct {
	raw, required bool
	positionals   []positional
}

type positional struct {
	name, kind         string
	choices            []string
	optional, variadic bool
}

func argumentsOf(command fields) (a arguments) {
	table, given := command.get("arguments", glua.LTTable).(*glua.LTable)
	if !given {
		return arguments{raw: true}
	}
	if table.RawGetString("raw") == glua.LTrue {
		return arguments{raw: true, required: fieldsOf(command.L, "raw arguments", table, "raw required").flag("required", false)}
	}
	for _, item := range command.list("arguments") {
		spec := fieldsOf(command.L, "an argument", item, "name type choices optional variadic")
		p := positional{name: spec.requiredText("name"), kind: spec.requiredText("type"), optional: spec.flag("optional", false), variadic: spec.flag("variadic", false)}
		for _, choice := range spec.list("choices") {
			p.choices = append(p.choices, clip(choice.String()))
		}
		switch {
		case !slices.Contains([]string{"string", "integer", "enum", "file", "directory"}, p.kind):
			spec.fail("type", "must be string, integer, enum, file or directory")
		case (p.kind == "enum") != (len(p.choices) > 0):
			spec.fail("choices", "goes with the type enum, which needs it")
		case slices.ContainsFunc(a.positionals, func(earlier positional) bool { return earlier.name == p.name }):
			spec.fail("name", "is that of an earlier one")
		case slices.ContainsFunc(a.positionals, func(earlier positional) bool { return earlier.variadic || earlier.optional && !p.optional }):
			command.fail("arguments", "must have the optional ones after the others, and a variadic one last")
		}
		a.positionals = append(a.positionals, p)
	}
	return a
}

func (a arguments) hint() string {
	if a.required {
		return "text"
	}
	var words []string
	for _, p := range a.positionals {
		word := p.name
		if p.choices != nil {
			word = strings.Join(p.choices, "|")
		}
		if p.variadic {
			word += "..."
		}
		if p.optional {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (a arguments) read(text string) (words []string, err error) {
	if a.required && text == "" {
		return nil, errors.New("needs some text after its name")
	}
	if a.raw {
		return nil, nil
	}
	if words, err = splitWords(text); err != nil {
		return nil, err
	}
	rest := words
	for _, p := range a.positionals {
		if len(rest) == 0 && !p.optional {
			return nil, fmt.Errorf("needs its %s", p.name)
		}
		var taken []string
		taken, rest = p.take(rest)
		for _, word := range taken {
			if _, err := p.value(word); err != nil {
				return nil, err
			}
		}
	}
	if len(rest) > 0 {
		return nil, fmt.Errorf("has no use for %q", rest[0])
	}
	return words, nil
}

// values names the words that [arguments.read] has accepted.
func (a arguments) values(L *glua.LState, words []string) *glua.LTable {
	values := L.NewTable()
	for _, p := range a.positionals {
		var taken []string
		taken, words = p.take(words)
		list := L.NewTable()
		for _, word := range taken {
			value, _ := p.value(word)
			list.Append(value)
		}
		if p.variadic {
			values.RawSetString(p.name, list)
		} else {
			values.RawSetString(p.name, list.RawGetInt(1))
		}
	}
	return values
}

func (p positional) take(words []string) (taken, rest []string) {
	if p.variadic || len(words) == 0 {
		return words, nil
	}
	return words[:1], words[1:]
}

func (p positional) value(word string) (glua.LValue, error) {
	const exactBits = 54 // of a float, with its sign
	switch {
	case p.kind == "integer":
		number, err := strconv.ParseInt(word, 10, exactBits)
		if err != nil {
			return nil, fmt.Errorf("needs a whole number as its %s, not %q", p.name, word)
		}
		return glua.LNumber(number), nil
	case p.kind == "enum" && !slices.Contains(p.choices, word):
		return nil, fmt.Errorf("cannot take %q as its %s", word, p.name)
	case p.kind != "string" && word == "":
		return nil, fmt.Errorf("needs its %s", p.name)
	}
	return glua.LString(word), nil
}

// splitWords follows Makima, not a shell: a backslash is itself, except before " or \ in double quotes.
func splitWords(text string) (words []string, _ error) {
	var (
		word   []rune
		inWord bool
		quote  rune
	)
	runes := []rune(text + " ")
	for i := 0; i < len(runes); i++ {
		switch r := runes[i]; {
		case quote == '"' && r == '\\' && (runes[i+1] == '"' || runes[i+1] == '\\'):
			i++
			word = append(word, runes[i])
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, inWord = r, true
		case quote != 0 || !unicode.IsSpace(r):
			word, inWord = append(word, r), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("has a %c that is not closed", quote)
	}
	return words, nil
}

// Join makes the command's arguments of the words of a command line.
func (c *Command) Join(words []string) string {
	if c.arguments.raw {
		return strings.Join(words, " ")
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, `"'`) || strings.ContainsFunc(word, unicode.IsSpace) {
			quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
		}
	}
	return strings.Join(quoted, " ")
}
