package schemas

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// Validate returns every way in which the document breaks the schema of its
// kind, in file order.
//
// It first brings the document into the schema's spelling, which later calls
// see. Comment keys go, and so does a member that is null or "" where the
// schema takes no such value. In a chain or a policy, a key that differs from a
// property only by case becomes that property, as Contenox reads it.
func (d *Document) Validate(kind Kind) Diagnostics {
	s, err := schemaOf(kind)
	if err != nil {
		return Diagnostics{d.errorf(0, "", "cannot load the %s schema: %v", kind, err)}
	}
	return d.normalize(s, kind).validate()
}

func (d *Document) normalize(s *schema, kind Kind) *explainer {
	z := normalizer{source: d.source, foldCase: kind == Chain || kind == Policy}
	z.normalize(d.root, shape{}.with(s.root))
	return &explainer{Document: d, schema: s, kind: kind, found: z.found}
}

func (e *explainer) validate() Diagnostics {
	var invalid *jsonschema.ValidationError
	if err := e.schema.root.Validate(e.root.value()); errors.As(err, &invalid) {
		e.explainAll(e.faults(nil, invalid))
	} else if err != nil {
		e.report(0, "", "%v", err)
	}
	// The validator visits keys in no fixed order, and two parts of a schema may say the same.
	slices.SortFunc(e.found, func(a, b Diagnostic) int { return strings.Compare(a.Message, b.Message) })
	e.found.Sort()
	return slices.CompactFunc(e.found, func(a, b Diagnostic) bool { return a.Pos == b.Pos && a.Message == b.Message })
}

// A fault is one keyword of a schema that one value breaks.
type fault struct {
	node    *node
	schema  *jsonschema.Schema
	keyword string
	// options are the types or keys of which any one would have done.
	options []string
	// message is the validator's, for keywords that have no wording here.
	message string
}

// faults appends the leaves of the validator's tree of errors.
func (e *explainer) faults(list []fault, err *jsonschema.ValidationError) []fault {
	isChoice := strings.HasSuffix(err.KeywordLocation, "/anyOf") || strings.HasSuffix(err.KeywordLocation, "/oneOf")
	switch {
	case len(err.Causes) == 0:
		return append(list, e.fault(err))
	case isChoice:
		return append(list, e.likeliest(e.fault(err), err.Causes)...)
	}
	for _, cause := range err.Causes {
		list = e.faults(list, cause)
	}
	return list
}

func (e *explainer) fault(err *jsonschema.ValidationError) fault {
	pointer, unescapeErr := url.PathUnescape(err.InstanceLocation)
	if unescapeErr != nil {
		pointer = err.InstanceLocation
	}
	f := fault{message: err.Message, schema: e.schema.root}
	f.node, _ = e.root.find(pointer)
	for location := err.AbsoluteKeywordLocation; ; {
		if part := e.schema.parts[location]; part != nil {
			f.schema = part
			break
		}
		cut := strings.LastIndexByte(location, '/')
		if cut < 0 {
			break
		}
		location, f.keyword = location[:cut], location[cut+1:]
	}
	switch {
	case strings.Contains(err.KeywordLocation, "/propertyNames"):
		f.keyword = "propertyNames"
	case f.keyword == "type":
		f.options = f.schema.Types
	}
	return f
}

// likeliest reports on the one alternative that the author seems to have meant.
func (e *explainer) likeliest(choice fault, alternatives []*jsonschema.ValidationError) []fault {
	var best []fault
	var types, keys []string
	for _, alternative := range alternatives {
		faults := e.faults(nil, alternative)
		first := faults[0]
		if first.node == choice.node && first.keyword == "type" {
			types = append(types, first.options...)
			continue
		}
		if first.node == choice.node && first.keyword == "required" && len(faults) == 1 && len(first.schema.Required) == 1 {
			keys = append(keys, first.schema.Required...)
		}
		if best == nil || len(faults) < len(best) {
			best = faults
		}
	}
	switch {
	case best == nil:
		choice.keyword, choice.options = "type", types
	case len(keys) == len(alternatives):
		choice.keyword, choice.options = "required", keys
	default:
		return best
	}
	return []fault{choice}
}
