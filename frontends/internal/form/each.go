package form

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
)

// A Part is one field as a question of its own, for where no form can be drawn.
type Part struct {
	engine.Question
	Name     string
	Required bool
	// Several says that the answer is any of the choices, parted by commas.
	Several bool
	// Default is how the value that an empty answer gives is shown, or "".
	Default string

	field   field
	options []option // one for each choice
}

// Parts gives the fields, the required ones first. A form whose fields are not the answer's own has none.
func (f Form) Parts() (parts []Part) {
	if !f.whole {
		return nil
	}
	for _, name := range slices.Concat(f.Required, slices.Sorted(maps.Keys(f.Fields))) {
		field, exists := f.Fields[name]
		if exists && !slices.ContainsFunc(parts, func(p Part) bool { return p.Name == name }) {
			parts = append(parts, newPart(name, field, slices.Contains(f.Required, name)))
		}
	}
	return parts
}

func newPart(name string, f field, required bool) Part {
	p := Part{Name: name, Required: required, field: f, options: f.choices()}
	p.Kind, p.Text = engine.Inquiry, cmp.Or(f.Title, name)
	if f.Description != "" {
		p.Text += ": " + f.Description
	}
	switch f.Type {
	case "boolean":
		p.options = []option{{true, "yes"}, {false, "no"}}
	case "array":
		p.options, p.Several = f.Items.choices(), true
	}
	for _, o := range p.options {
		label := o.Title
		if slices.Contains(p.Choices, label) {
			label = fmt.Sprintf("%s (%v)", label, o.Value)
		}
		p.Choices = append(p.Choices, label)
	}
	var preset any
	if json.Unmarshal(f.Default, &preset) == nil && preset != nil {
		p.Default = p.show(preset)
	}
	return p
}

func (p Part) show(value any) string {
	if list, isList := value.([]any); isList {
		shown := make([]string, len(list))
		for i, item := range list {
			shown[i] = p.show(item)
		}
		return strings.Join(shown, ", ")
	}
	if i := slices.IndexFunc(p.options, func(o option) bool { return o.Value == value }); i >= 0 {
		return p.Choices[i]
	}
	return fmt.Sprint(value)
}

// Value turns what a person typed into the field's value, or says why it is none. It is nil for a field that is left out.
func (p Part) Value(text string) (json.RawMessage, error) {
	switch isEmpty := strings.TrimSpace(text) == ""; {
	case isEmpty && p.Default != "":
		return p.field.Default, nil
	case isEmpty && p.Required:
		return nil, errors.New("this one needs an answer")
	case isEmpty:
		return nil, nil
	}
	schema, err := json.Marshal(p.field)
	if err != nil {
		return nil, err
	}
	typed := engine.Question{Kind: engine.Inquiry, Schema: schema}
	if len(p.Choices) == 0 {
		answer, err := typed.Read(text)
		return answer.Value, err
	}
	value, err := p.chosen(text)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(value)
	return encoded, cmp.Or(err, typed.Check(engine.Answer{Approved: true, Value: encoded}))
}

func (p Part) chosen(text string) (any, error) {
	if !p.Several {
		return p.choice(text)
	}
	if one, err := p.choice(text); err == nil { // it may have a comma of its own
		return []any{one}, nil
	}
	var values []any
	for word := range strings.SplitSeq(text, ",") {
		value, err := p.choice(word)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (p Part) choice(text string) (any, error) {
	answer, err := p.Read(text)
	if err != nil {
		return nil, err
	}
	var label string
	if err := json.Unmarshal(answer.Value, &label); err != nil {
		return nil, err
	}
	return p.options[slices.Index(p.Choices, label)].Value, nil
}
