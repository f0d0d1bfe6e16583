package schemas

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// An explainer words faults in the terms of the file's author.
type explainer struct {
	*Document
	schema *schema
	kind   Kind
	found  Diagnostics
	// misspelt holds the keys that were suggested, and so are not also missing.
	misspelt map[objectKey]bool
}

type objectKey struct {
	object *node
	key    string
}

func (e *explainer) report(offset int, hint, format string, args ...any) {
	e.found = append(e.found, e.errorf(offset, hint, format, args...))
}

func (e *explainer) explainAll(faults []fault) {
	e.misspelt = map[objectKey]bool{}
	for _, f := range faults {
		if f.keyword == "additionalProperties" {
			e.unknownKeys(f)
		}
	}
	for _, f := range faults {
		e.explain(f)
	}
}

func (e *explainer) explain(f fault) {
	n, s := f.node, f.schema
	switch f.keyword {
	case "additionalProperties":
	case "type":
		e.report(n.offset, e.typeHint(f), "%s must be %s, not %s", e.subject(n), typeNames(f.options), describe(n))
	case "required":
		e.missingKeys(f)
	case "dependentRequired", "dependencies":
		e.missingCompanions(f)
	case "enum":
		e.notAmong(n, s.Enum)
	case "const":
		e.notAmong(n, s.Constant)
	case "pattern", "format":
		e.report(n.offset, e.about(f), "%s is not a valid value for %s", describe(n), e.subject(n))
	case "propertyNames":
		e.report(n.keyOffset, s.Description, "%s cannot be used as a name here", quote(n.key))
	case "", "not":
		e.forbidden(f)
	case "oneOf":
		e.report(n.offset, e.about(f), "%s mixes forms that exclude each other", e.subject(n))
	default:
		e.report(n.offset, e.about(f), "%s %s", e.subject(n), demand(f))
	}
}

// demand words the keywords that set a bound.
func demand(f fault) string {
	s := f.schema
	number := func(relation string, bound *big.Rat) string {
		text := bound.RatString()
		if !bound.IsInt() {
			approximate, _ := bound.Float64()
			text = fmt.Sprint(approximate)
		}
		return fmt.Sprintf("must be %s %s, not %s", relation, text, describe(f.node))
	}
	switch f.keyword {
	case "minimum":
		return number("at least", s.Minimum)
	case "maximum":
		return number("at most", s.Maximum)
	case "exclusiveMinimum":
		return number("more than", s.ExclusiveMinimum)
	case "exclusiveMaximum":
		return number("less than", s.ExclusiveMaximum)
	case "minItems":
		return atLeast(s.MinItems, "items")
	case "minProperties":
		return atLeast(s.MinProperties, "keys")
	case "minLength":
		return atLeast(s.MinLength, "characters")
	case "maxItems":
		return fmt.Sprintf("has %d items, over the limit of %d", len(f.node.children), s.MaxItems)
	case "maxProperties":
		return fmt.Sprintf("has %d keys, over the limit of %d", len(f.node.children), s.MaxProperties)
	case "maxLength":
		return fmt.Sprintf("is longer than the limit of %d characters", s.MaxLength)
	case "uniqueItems":
		return "holds the same item twice"
	}
	return "is not valid: " + f.message
}

func atLeast(count int, things string) string {
	if count == 1 {
		return "must not be empty"
	}
	return fmt.Sprintf("must have at least %d %s", count, things)
}

func (e *explainer) unknownKeys(f fault) {
	keys := slices.Sorted(maps.Keys(f.schema.Properties))
	unused := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return f.node.child(key) != nil })
	for _, member := range f.node.children {
		if f.schema.Properties[member.key] != nil || matchesPattern(f.schema, member.key) {
			continue
		}
		var hint string
		if meant, ok := Nearest(member.key, unused); ok {
			hint, e.misspelt[objectKey{f.node, meant}] = didYouMean(meant), true
		} else {
			hint = cmp.Or(e.misplaced(f, member.key, keys), "the keys here are "+quotedList(keys, "and"))
		}
		e.report(member.keyOffset, hint, "unknown key %s", quote(member.key))
	}
}

// misplaced recognises a key that stands one level too high or too low.
func (e *explainer) misplaced(f fault, key string, siblings []string) string {
	for _, sibling := range siblings {
		if (shape{}).with(f.schema.Properties[sibling]).has(key) {
			return fmt.Sprintf("%s belongs inside %s", quote(key), quote(sibling))
		}
	}
	if parent := f.node.parent; parent != nil && e.shapeOf(parent).has(key) {
		return fmt.Sprintf("%s belongs one level up, beside %s", quote(key), quote(f.node.key))
	}
	return ""
}

func (e *explainer) missingKeys(f fault) {
	if f.options != nil {
		if !slices.ContainsFunc(f.options, func(key string) bool { return e.misspelt[objectKey{f.node, key}] }) {
			e.report(f.node.offset, f.schema.Description, "%s needs %s", e.subject(f.node), quotedList(f.options, "or"))
		}
		return
	}
	for _, key := range f.schema.Required {
		e.missing(f.node, key)
	}
}

func (e *explainer) missingCompanions(f fault) {
	for _, member := range f.node.children {
		needed, _ := f.schema.Dependencies[member.key].([]string)
		for _, key := range slices.Concat(needed, f.schema.DependentRequired[member.key]) {
			e.missing(f.node, key)
		}
	}
}

func (e *explainer) missing(object *node, key string) {
	if object.child(key) != nil || e.misspelt[objectKey{object, key}] {
		return
	}
	hint := e.shapeOf(object).member(key).hint()
	for _, blank := range object.blank {
		if blank.key == key {
			e.report(blank.offset, hint, "%s needs a value", quote(key))
			return
		}
	}
	e.report(object.offset, hint, "%s is missing %s", e.subject(object), quote(key))
}

func (e *explainer) notAmong(n *node, allowed []any) {
	hint := "use " + valueList(allowed)
	if n.kind == stringNode {
		var words []string
		for _, value := range allowed {
			if word, ok := value.(string); ok {
				words = append(words, word)
			}
		}
		hint = cmp.Or(Suggest(n.text, words), hint)
	}
	e.report(n.offset, hint, "%s cannot be %s", e.subject(n), describe(n))
}

// forbidden words a false schema, and "not".
func (e *explainer) forbidden(f fault) {
	n, not := f.node, f.schema.Not
	if f.keyword == "not" && len(not.Required) > 0 && n.kind == objectNode {
		last := n.child(not.Required[len(not.Required)-1])
		if len(not.Required) == 1 {
			e.report(last.keyOffset, f.schema.Description, "%s is not allowed here", quote(last.key))
		} else {
			e.report(last.keyOffset, cmp.Or(not.Description, "keep one of them"), "%s cannot be used together", quotedList(not.Required, "and"))
		}
		return
	}
	if f.keyword == "not" && (len(not.Enum) > 0 || len(not.Constant) > 0 || not.Pattern != nil) {
		e.report(n.offset, e.about(f), "%s cannot be %s", e.subject(n), describe(n))
		return
	}
	e.report(cmp.Or(n.keyOffset, n.offset), e.about(f), "%s is not allowed here", e.subject(n))
}

func (e *explainer) typeHint(f fault) string {
	n := f.node
	wants := func(name string) bool { return slices.Contains(f.options, name) }
	isNumber := n.kind == stringNode && isJSONNumber(n.text)
	switch {
	case isNumber && (wants("number") || wants("integer")), wants("boolean") && (n.text == "true" || n.text == "false"):
		return "remove the quotes"
	case wants("array") && n.kind != nullNode && e.shapeOf(n).items().hasType(string(n.kind)):
		return "put it in a list: [ … ]"
	case wants("string") && (n.kind == numberNode || n.kind == booleanNode) && e.shapeOf(n).accepts(string(n.literal)):
		return "put it in quotes: " + quote(string(n.literal))
	}
	return e.about(f)
}

// about says what the schema knows of the faulty value.
func (e *explainer) about(f fault) string {
	return append(shape{f.schema}, e.shapeOf(f.node)...).hint()
}

func (e *explainer) shapeOf(n *node) shape {
	switch {
	case n.parent == nil:
		return shape{}.with(e.schema.root)
	case n.parent.kind == arrayNode:
		return e.shapeOf(n.parent).items()
	}
	return e.shapeOf(n.parent).member(n.key)
}

// subject names a value as its author would.
func (e *explainer) subject(n *node) string {
	switch {
	case n.parent == nil:
		return "the " + string(e.kind)
	case n.parent.kind == objectNode:
		return quote(n.key)
	}
	return "this item of " + e.subject(n.parent)
}

func (sh shape) accepts(value any) bool {
	return len(sh) > 0 && sh[0].Validate(value) == nil
}

// hint gives the allowed values, else examples, else the description.
func (sh shape) hint() string {
	for _, say := range []func(*jsonschema.Schema) string{
		func(s *jsonschema.Schema) string { return prefixed("use ", valueList(s.Enum)) },
		func(s *jsonschema.Schema) string { return prefixed("for example ", valueList(s.Examples)) },
		func(s *jsonschema.Schema) string { return s.Description },
	} {
		for _, s := range sh {
			if text := say(s); text != "" {
				return text
			}
		}
	}
	return ""
}
