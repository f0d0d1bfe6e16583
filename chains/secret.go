package chains

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A chain never holds the value of a secret variable. The variable holds a mark, and
// a task's call names the secrets whose marks are replaced as it runs. The checker
// lets the mark go only where that replacement gives what the value itself would have.

const markStart, markEnd = "[secret:", "]"

// SecretKey is what a run knows a secret variable's value by: its environment variable, or else its name.
func (v Var) SecretKey() string {
	if v.Env != "" {
		return v.Env
	}
	return v.Name
}

// mark gives what a secret variable holds: its own mark, unless a caller has handed on another.
func (v Var) mark(given any) string {
	if key, isMark := secretKeyOf(given); isMark {
		return markStart + key + markEnd
	}
	return markStart + v.SecretKey() + markEnd
}

var secretKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]+$`) })

func secretKeyOf(value any) (key string, isMark bool) {
	text, _ := value.(string)
	key, starts := strings.CutPrefix(text, markStart)
	key, ends := strings.CutSuffix(key, markEnd)
	return key, starts && ends && secretKey().MatchString(key)
}

// A SecretVar is a secret variable, and the chain that declares it.
type SecretVar struct {
	Var
	Chain *Graph
}

// Secrets lists the secret variables that a run needs values for: the chain's own,
// and those of its named bodies that their callers do not give.
func (g *Graph) Secrets() (secrets []SecretVar) {
	add := func(chain *Graph, given []string) {
		for _, v := range chain.Vars {
			if v.Secret && !slices.Contains(given, v.Name) {
				secrets = append(secrets, SecretVar{v, chain})
			}
		}
	}
	add(g, nil)
	for task := range Walk(g.Tasks...) {
		for _, body := range task.Bodies() {
			if body.Chain != nil {
				add(body.Chain, task.bodySecrets())
			}
		}
	}
	return secrets
}

// IsSecret reports whether the chain declares a secret variable of this name.
func (g *Graph) IsSecret(name string) bool {
	v, _ := g.Var(name)
	return v.Secret
}

// callSecrets lists the secret variables that the task's call is made with.
func (t *Task) callSecrets() []string {
	switch {
	case t.Tool.ArgsExpr != nil:
		return t.Tool.ArgsExpr.secrets
	case t.Prompt != nil:
		return t.Prompt.secrets
	}
	return nil
}

// bodySecrets lists the variables of the task's named bodies that it sets to secrets.
func (t *Task) bodySecrets() []string {
	if t.BodyVars == nil {
		return nil
	}
	return t.BodyVars.secrets
}

// SecretsInCall gives the keys of the secrets that the task's call is made with, and
// a scope that has none of their marks. A mark in a call made from that scope is someone's text.
func (t *Task) SecretsInCall(s *Scope) (keys []string, without *Scope) {
	if len(t.callSecrets()) == 0 {
		return nil, s
	}
	without = new(*s)
	without.Vars = maps.Clone(s.Vars)
	for _, name := range t.callSecrets() {
		if key, isMark := secretKeyOf(s.Vars[name]); isMark {
			keys, without.Vars[name] = append(keys, key), "?"
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), without
}

// compileSecret reads the keys "secret" and "env" of a variable.
func (c *compiler) compileSecret(v *Var, pointer string, fields map[string]any) {
	if c.ignoresSecrets {
		return
	}
	v.Secret, _ = fields["secret"].(bool)
	env, _ := fields["env"].(string)
	if !v.Secret {
		if env != "" {
			c.warnf(pointer+"/env", `add "secret": true, or give the value with --var`, `"env" has no effect on a variable that is not secret`)
		}
		return
	}
	v.Env, v.Required = env, env == ""
	c.hasSecrets = true
	if !secretKey().MatchString(v.SecretKey()) {
		c.errorf(pointer, `use letters, digits and _, as in "env": "API_TOKEN"`, "%q cannot name a secret", v.SecretKey())
	}
	if kind, has := fields["type"]; has && kind != "string" {
		c.errorf(pointer+"/type", `write "string", or leave "type" out`, "a secret variable is text")
	}
	for _, key := range []string{"default", "enum", "const"} {
		if _, has := fields[key]; has {
			c.errorf(pointer+"/"+key, `remove it, and give the value with "env", --var or --var-file`,
				"a secret variable has no %q, since the chain is stored with each run", key)
		}
	}
}
