package chains

import (
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// secretReads are the reads of secret variables in one expression or template.
type secretReads struct {
	// carried reach the result as text, alone or joined to other text. computed are all others.
	carried, computed []string
	// whole says that "vars" is read other than by a literal name.
	whole bool
}

func (r *secretReads) add(name string, isCarried bool) {
	if isCarried {
		r.carried = append(r.carried, name)
	} else {
		r.computed = append(r.computed, name)
	}
}

// A carriage says what may still be done to a secret on its way to a call.
type carriage struct {
	carries bool
	// quotes holds in a command line. Elsewhere nothing would quote the value as it quoted the mark.
	quotes bool
	// encoded holds within Base64, where texts can only be joined.
	encoded bool
}

// checkSecrets keeps secret variables to tool calls, and notes which of them the task's call uses.
func (s *stepDraft) checkSecrets() {
	if slices.ContainsFunc(s.graph.Vars, func(v Var) bool { return v.Secret }) {
		for _, at := range s.sites {
			s.checkSecretsAt(at)
		}
	}
	s.checkBodySecrets()
}

func (s *stepDraft) checkSecretsAt(at *site) {
	field := strings.TrimPrefix(at.pointer, s.pointer)
	var reads secretReads
	switch {
	case field == "/vars":
		reads = s.secretsHandedOn(at.expr)
	case at.isExpr:
		reads = exprSecrets(s.graph, at.expr, s.startsShell())
	default:
		reads = templateSecrets(s.graph, at, s.TakesCommandLine())
	}
	refuse := func(name, hint, why string) {
		offset := 0
		if i := slices.IndexFunc(at.vars, func(read *access) bool { return read.name == name }); i >= 0 {
			offset = at.vars[i].offset
		}
		s.problem(at.pointer, problem{offset: offset, hint: hint, message: fmt.Sprintf("the secret variable %q %s", name, why)})
	}
	if reads.whole {
		s.problem(at.pointer, problem{message: `"vars" holds a secret, so it cannot be read whole or by a computed name`, hint: "name each variable, as in vars.NAME"})
	}
	all := slices.Concat(reads.computed, reads.carried)
	toolset := schemas.CanonicalToolset(s.Tool.Toolset)
	isCall := s.Handler == Tools && (field == "/tools/args_expr" || field == "/prompt_template" && s.Tool.ArgsExpr == nil)
	switch {
	case len(all) == 0:
	case field == "/vars":
		refuse(all[0], "give it as it is to a secret variable of a named chain, as in {token: vars.token}; a body written in place has it already", "cannot be handed on in this way")
	case !isCall:
		refuse(all[0], `read it in the "args_expr" or "prompt_template" of the tools task that sends it`, "can reach only a tool call: no prompt, print, test or result")
	case !TakesSecrets(toolset):
		refuse(all[0], "give it to a web call, a command or an MCP server", "cannot be given to "+toolset+", which would store or show it")
	case len(reads.computed) > 0:
		refuse(all[0], "join it to other text, in Base64 if need be, right where the argument is written; let a command do anything else",
			"cannot be computed on, since the chain never sees its value")
	case field == "/prompt_template" && s.InputMaxBytes > 0:
		refuse(all[0], `remove "input_max_bytes"`, "could be cut short")
	case at.isExpr:
		at.expr.secrets = reads.carried
	default:
		at.template.secrets = reads.carried
	}
}

// TakesSecrets reports whether a toolset, by its canonical name, may be given a secret variable.
func TakesSecrets(toolset string) bool {
	return !slices.Contains([]string{schemas.FilesToolset, schemas.EchoToolset, schemas.PrintToolset, schemas.AgentToolset}, toolset)
}

// checkBodySecrets lets nothing but a secret become the value of a body's secret variable.
func (s *stepDraft) checkBodySecrets() {
	for _, body := range s.Bodies() {
		chain := body.Chain
		if chain == nil {
			chain = s.graph
		}
		for _, v := range chain.Vars {
			switch {
			case !v.Secret || slices.Contains(s.bodySecrets(), v.Name):
			case s.given.open:
				s.errorf(s.pointer+"/vars", "write the object out, as in {NAME: …}", "this could set the body's secret variable %q", v.Name)
			case s.given.has(v.Name):
				s.errorf(s.pointer+"/vars", fmt.Sprintf("declare a secret variable in this chain, and give a named chain {%s: vars.NAME}", v.Name),
					"the body's variable %q is secret, and takes only another secret", v.Name)
			}
		}
	}
}
