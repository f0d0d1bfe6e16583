package shell

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

const outsideArgument = "outside_sandbox"

// InSandbox gives a list of tools as a sandboxed run offers it: with the shell's limits, and its way past them.
func InSandbox(specs []tools.Spec) []tools.Spec {
	i := slices.IndexFunc(specs, func(spec tools.Spec) bool { return spec.Toolset == schemas.ShellToolset })
	if i < 0 {
		return specs
	}
	specs = slices.Clone(specs)
	specs[i].Description += " It runs in a sandbox: it writes only in the project and /tmp, reads no secrets, and has no network but allowed hosts " +
		"and its own loopback. Set " + outsideArgument + " only after it has failed for that; the user is asked."
	const last = `"background":{"type":"boolean"}`
	specs[i].Parameters = json.RawMessage(strings.Replace(string(specs[i].Parameters), last, last+`,"`+outsideArgument+`":{"type":"boolean"}`, 1))
	return specs
}

// confine makes the command one that starts in the sandbox, if its call is to run there.
func (c *command) confine(env *tools.Env) error {
	if env.Confine == nil {
		return nil
	}
	confined, err := env.Confine(c.program(), environment(c.dir, env.Variables, env.SecretNames))
	if err != nil {
		return fmt.Errorf("the command did not start: %w", err)
	}
	c.words, c.script, c.explain = confined.Words, "exec "+quoteWords(confined.Words), confined.Explain
	return nil
}

// explainLimit adds to a command's output which limit of the sandbox it met. A model's
// pipeline may hide the failure of its first command, so for a model stderr always counts.
func (c *command) explainLimit(out *output, failed, forModel bool) {
	if c.explain == nil || !failed && (!forModel || out.stderr.total == 0) {
		return
	}
	said := out.stderr.text(c.room)
	if failed {
		said = out.stdout.text(c.room) + "\n" + said
	}
	_, _ = keeper{&out.stderr}.Write([]byte(limitNote(c.explain, said)))
}

func limitNote(explain func(string) string, output string) string {
	if limit := explain(output); limit != "" {
		return "\n[" + limit + "]\n"
	}
	return ""
}

// explainJob has the end of a job that fails say which limit of the sandbox it met.
func (js *Jobs) explainJob(id int, explain func(string) string) {
	if j, err := js.find(id); err == nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.explain = explain
	}
}
