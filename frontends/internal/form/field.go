package form

import (
	"encoding/json"
	"slices"
)

type field struct {
	Type        string          `json:"type,omitempty"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	// Choices with titles are a field's OneOf, and the AnyOf of its Items. EnumNames is an older way to give them.
	OneOf     []option    `json:"oneOf,omitempty"`
	AnyOf     []option    `json:"anyOf,omitempty"`
	EnumNames []string    `json:"enumNames,omitempty"`
	Format    string      `json:"format,omitempty"`
	Minimum   json.Number `json:"minimum,omitempty"`
	Maximum   json.Number `json:"maximum,omitempty"`
	MinLength json.Number `json:"minLength,omitempty"`
	MaxLength json.Number `json:"maxLength,omitempty"`
	MinItems  json.Number `json:"minItems,omitempty"`
	MaxItems  json.Number `json:"maxItems,omitempty"`
	Items     *field      `json:"items,omitempty"`
}

type option struct {
	Value any    `json:"const"`
	Title string `json:"title"`
}

// drawable also puts the field as a form needs it: a bare enum gets its type, and what a form does not know is left out.
func (f *field) drawable() bool {
	if !slices.Contains([]string{"email", "uri", "date", "date-time"}, f.Format) {
		f.Format = ""
	}
	titled := f.titledChoices()
	f.OneOf, f.AnyOf, f.EnumNames = titled, nil, nil
	if titled != nil {
		f.Enum = nil
	}
	if len(f.choices()) > 0 {
		f.Type = "string"
	}
	if f.Type != "array" {
		return slices.Contains([]string{"string", "number", "integer", "boolean"}, f.Type)
	}
	if f.Items == nil || !f.Items.drawable() {
		return false
	}
	if f.Items.OneOf != nil {
		f.Items = &field{AnyOf: f.Items.OneOf}
	}
	return len(f.Items.choices()) > 0
}

// titledChoices gives nil unless each alternative is one text with a title.
func (f *field) titledChoices() []option {
	options := slices.Concat(f.OneOf, f.AnyOf)
	if len(f.EnumNames) == len(f.Enum) {
		for i, value := range f.Enum {
			options = append(options, option{value, f.EnumNames[i]})
		}
	}
	for _, o := range options {
		if _, isText := o.Value.(string); !isText || o.Title == "" {
			return nil
		}
	}
	return options
}

func (f *field) choices() []option {
	options := slices.Concat(f.OneOf, f.AnyOf)
	for _, value := range f.Enum {
		options = append(options, option{value, value})
	}
	return options
}
