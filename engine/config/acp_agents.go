package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/schemas"
)

// An ACPAgent is a program that speaks the Agent Client Protocol, and that a chain may run as a step.
// Only the user's own config.json names one.
type ACPAgent struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
	// Env holds NAME for a variable that it inherits although that is a secret, and NAME=VALUE for one that is set.
	Env []string `json:"env,omitempty"`
	// In the sandbox it may call Hosts, write to State and read Reads. A path is absolute, or starts with "~/".
	Hosts []string `json:"hosts,omitempty"`
	State []string `json:"state,omitempty"`
	Reads []string `json:"reads,omitempty"`
	// Timeout is how long it may stay silent, as in "90s".
	Timeout string `json:"timeout,omitempty"`
}

// CommandLine gives the command and its arguments, for a person.
func (a ACPAgent) CommandLine() string {
	return strings.Join(append([]string{a.Command}, a.Args...), " ")
}

// Silence is how long the agent may send nothing before it is taken to hang.
func (a ACPAgent) Silence() time.Duration {
	limit, _ := time.ParseDuration(a.Timeout) // it was checked with the file
	return cmp.Or(limit, 10*time.Minute)
}

// Folders gives State and Reads by their absolute paths.
func (a ACPAgent) Folders() (state, reads []string, err error) {
	absolute := func(written []string) (paths []string) {
		for _, path := range written {
			if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
				home, noHome := os.UserHomeDir()
				path, err = filepath.Join(home, rest), cmp.Or(err, noHome)
			}
			paths = append(paths, path)
		}
		return paths
	}
	state, reads = absolute(a.State), absolute(a.Reads)
	return state, reads, err
}

// check returns the first invalid field. It quotes no value that may be a secret.
func (a ACPAgent) check() (field string, err error) {
	fault := func(field, problem string, args ...any) (string, error) {
		return field, fmt.Errorf("the agent %q %s", a.Name, fmt.Sprintf(problem, args...))
	}
	switch limit, badLimit := time.ParseDuration(a.Timeout); {
	case !schemas.IsAgentName(a.Name):
		return "name", fmt.Errorf("%q cannot name an agent; use letters, digits, - and _", a.Name)
	case strings.TrimSpace(a.Command) == "":
		return fault("command", "needs a command to start")
	case filepath.Base(a.Command) != a.Command && !isAbsolute(a.Command):
		return fault("command", "needs a program on the PATH or an absolute path, since each project could hold another %s", a.Command)
	case a.Timeout != "" && (badLimit != nil || limit <= 0):
		return fault("timeout", "cannot have the timeout %q; use a length of time such as 90s or 5m", a.Timeout)
	}
	for _, variable := range a.Env {
		switch name, value, _ := strings.Cut(variable, "="); {
		case name == "" || !isVariableName(name):
			return fault("env", "needs each variable as NAME or NAME=VALUE")
		case value != "" && redact.IsSecretName(name):
			return fault("env", "would store the secret %s in a plain file; give its name alone, and set it where Catena starts", name)
		}
	}
	for field, paths := range map[string][]string{"state": a.State, "reads": a.Reads} {
		for _, path := range paths {
			if !isAbsolute(path) && !strings.HasPrefix(path, "~/") {
				return fault(field, "needs an absolute path, or one that starts with ~/, and not %q", path)
			}
		}
	}
	for _, host := range a.Hosts {
		if host == "" || strings.ContainsAny(host, "/ ") {
			return fault("hosts", "cannot have the host %q; write it like api.example.com, *.example.com or localhost:11434", host)
		}
	}
	return "", nil
}

// isAbsolute also holds on Windows for a path that was written on another system.
func isAbsolute(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "/") }

func (c *Config) agentProblems() (found []problem) {
	for i, agent := range c.ACPAgents {
		field, err := agent.check()
		if err == nil && c.agentIndex(agent.Name) != i {
			field, err = "name", fmt.Errorf("there is already an agent named %q; remove it first, or choose another name", agent.Name)
		}
		if err != nil {
			found = append(found, problem{pointerTo([]string{"acp_agents", strconv.Itoa(i), field}), err})
		}
	}
	return found
}

func (c *Config) agentIndex(name string) int {
	return slices.IndexFunc(c.ACPAgents, func(a ACPAgent) bool { return a.Name == name })
}

// FindACPAgent gives the agent of a name, or says how to add it.
func (c *Config) FindACPAgent(name string) (ACPAgent, error) {
	if i := c.agentIndex(name); i >= 0 {
		return c.ACPAgents[i], nil
	}
	var names []string
	for _, agent := range c.ACPAgents {
		names = append(names, agent.Name)
	}
	hint := cmp.Or(schemas.Suggest(name, names), fmt.Sprintf("add it with `catena agent add %s -- COMMAND`", name))
	return ACPAgent{}, fmt.Errorf("there is no agent named %q: %s", name, hint)
}

// AddACPAgent stores an agent, unless its name is taken.
func (h Folder) AddACPAgent(agent ACPAgent) error {
	return h.Update(func(c *Config) error {
		c.ACPAgents = append(c.ACPAgents, agent)
		return nil
	})
}

// RemoveACPAgent forgets an agent. Its own files stay.
func (h Folder) RemoveACPAgent(name string) error {
	return h.Update(func(c *Config) error {
		_, err := c.FindACPAgent(name)
		c.ACPAgents = slices.DeleteFunc(c.ACPAgents, func(a ACPAgent) bool { return a.Name == name })
		return err
	})
}
