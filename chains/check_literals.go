package chains

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A textRole is what a field that is no template does with its text.
type textRole int

const (
	asTyped textRole = iota
	withMacros
)

// checkLiterals reports templates in the fields that read none.
func (s *stepDraft) checkLiterals() {
	const (
		inArgs   = `compute the value in "args_expr", as in {path: input}`
		inNames  = `only "model" and "provider" take macros, such as {{var:NAME}}`
		inExpr   = `join the parts, as in "text " + input`
		inOthers = "write the value itself"
	)
	check := func(field string, role textRole, hint string) { s.checkLiteral(s.pointer+"/"+field, role, hint) }
	check("system_instruction", withMacros, `move it to "prompt_template", or for a variable write {{var:NAME}}`)
	check("tools/args", asTyped, inArgs)
	check("tools/tool_name", asTyped, inOthers)
	check("choices", asTyped, inOthers)
	check("output_schema", asTyped, `compute the schema in "schema_expr", as in {enum: vars.labels}`)
	check("execute_config/model", withMacros, "write a macro, such as {{var:NAME}}")
	check("execute_config/provider", withMacros, "write a macro, such as {{var:NAME}}")
	check("execute_config/models", asTyped, inNames)
	check("execute_config/providers", asTyped, inNames)
	check("execute_config/retry_policy/fallback_model_id", asTyped, inNames)
	check("execute_config/hide_tools", asTyped, inOthers)
	check("execute_config/tools_policies", asTyped, inOthers)
	for i := range s.file.Transition.Branches {
		check(item("transition/branches", i)+"/when", asTyped, `compare values in "if", as in output == vars.NAME`)
	}
	for _, at := range s.sites {
		// An expression that replaces or looks for a placeholder means it as text.
		if at.isExpr && !handlesPlaceholders().MatchString(s.doc.Text(at.pointer)) {
			s.checkLiteral(at.pointer, asTyped, inExpr)
		}
	}
}

var (
	handlesPlaceholders = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*\{\{|\b(replace|contains|split|indexOf|matches)\b`)
	})
	doubleBraces = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\{\{([^{}]*)\}\}`) })
	// dottedName finds the first name of each path in an action, as in .a.b or $.a.
	dottedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s(|$-])\.([\w-]+)`) })
)

// checkLiteral reports the first template in each string at or below pointer.
func (b *body) checkLiteral(pointer string, role textRole, hint string) {
	for _, key := range b.doc.Keys(pointer) {
		b.checkLiteral(member(pointer, key), role, hint)
	}
	for i := range b.doc.Len(pointer) {
		b.checkLiteral(item(pointer, i), role, hint)
	}
	text := b.doc.Text(pointer)
	if !strings.Contains(text, "{{") {
		return
	}
	for _, at := range doubleBraces().FindAllStringSubmatchIndex(text, -1) {
		isWorkflow := text[at[0]] == '$' && text[at[2]] == ' ' // as in GitHub's ${{ vars.NAME }}
		if action := text[at[2]:at[3]]; !isWorkflow && b.isMeantForUs(action, role) {
			b.problem(pointer, problem{offset: at[2] - len("{{"), warning: true, hint: hint,
				message: fmt.Sprintf("this field is not a template, so {{%.60s}} stays as typed", action)})
			return
		}
	}
}

// isMeantForUs reports whether what stands in double braces names something of
// this chain. Other braces may be for another program, as in `go list -f {{.Dir}}`.
func (b *body) isMeantForUs(action string, role textRole) bool {
	name, payload, _ := strings.Cut(action, ":")
	if scratch := (&site{chainVars: b}); scratch.knownMacro(name, strings.TrimSpace(payload), 0) != nil {
		return role != withMacros
	}
	isOurs := func(name string) bool {
		return slices.Contains(scopeNames(), name) || b.stores(name) || b.declaresVar(name)
	}
	if bare, _, _ := strings.Cut(strings.TrimSpace(action), "."); isOurs(bare) {
		return true
	}
	return slices.ContainsFunc(dottedName().FindAllStringSubmatch(action, -1), func(match []string) bool { return isOurs(match[1]) })
}
