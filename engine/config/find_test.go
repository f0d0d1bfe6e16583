package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/schemas"
)

// A machine is a user's folder, with a project in it.
type machine struct {
	Folder
	t             *testing.T
	user, project string
}

// newMachine gives one whose project is trusted.
func newMachine(t *testing.T) machine {
	m := newWaryMachine(t)
	_, err := m.Trust(m.project)
	must(t, err)
	return m
}

func newWaryMachine(t *testing.T) machine {
	user := realPath(t.TempDir())
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	t.Setenv("CATENA_ACP_CHAIN_PATH", "")
	t.Setenv("CONTENOX_ACP_CHAIN_PATH", "")
	return machine{Folder{Dir: filepath.Join(user, ".catena")}, t, user, filepath.Join(user, "p")}
}

// put writes a file that holds its own name.
func (m machine) put(name string) string {
	path := filepath.Join(m.user, name)
	write(m.t, path, name)
	return path
}

func (m machine) expect(want string) func(File, error) {
	return func(file File, err error) {
		m.t.Helper()
		got := string(file.Data)
		if file.Builtin && len(file.Data) > 0 {
			got = "builtin:" + file.Name
		}
		if err != nil || got != want {
			m.t.Errorf("found %q, %v; want %s", got, err, want)
		}
	}
}

func (m machine) expectMissing(want string) func(File, error) {
	return func(_ File, err error) {
		m.t.Helper()
		if !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), want) {
			m.t.Errorf("got %v; want %s", err, want)
		}
	}
}

func TestTheNearestChainOfANameWins(t *testing.T) {
	m := newMachine(t)
	m.expect("builtin:agent")(m.FindChain("agent", ForRun, m.project))
	for _, name := range []string{
		".contenox/agent.json", ".catena/chains/agent.json", ".catena/agent.json",
		"p/.contenox/agent.json", "p/.catena/chains/agent.json", "p/.catena/agent.json",
	} {
		m.put(name)
		m.expect(name)(m.FindChain("agent", ForRun, m.project))
	}
	m.expect("builtin:agent")(m.FindChain("builtin:agent", ForRun, m.project))
	m.expect("p/.catena/agent.json")(m.FindChain("agent.json", ForRun, m.project))
	m.expectMissing("agent.json")(m.FindChain("./agent.json", ForRun, m.project))
	m.put("p/agent.json")
	m.expect("p/agent.json")(m.FindChain("agent.json", ForRun, m.project))
	m.expect("p/agent.json")(m.FindChain("~/p/agent.json", ForRun, ""))
}

func TestEachPurposeHasItsDefault(t *testing.T) {
	m := newMachine(t)
	for purpose, names := range map[Purpose][]string{
		ForRun:    {".contenox/default-run-chain.json"},
		ForChat:   {".contenox/chain-agent-chat.json", ".contenox/default-chain.json"},
		ForEditor: {".contenox/chain-agent-acp.json", ".contenox/default-acp-chain.json", "p/.catena/default-acp-chain.json"},
	} {
		m.expect("builtin:agent")(m.FindChain("", purpose, m.project))
		for _, name := range names {
			m.put(name)
			m.expect(name)(m.FindChain("", purpose, m.project))
		}
	}
	m.put("p/mine.json")
	set(t, m.Folder, DefaultChain, "mine.json", m.project)
	m.expect("p/mine.json")(m.FindChain("", ForChat, filepath.Join(m.project, "sub")))
	m.expect(".contenox/default-run-chain.json")(m.FindChain("", ForRun, m.project))
	for _, variable := range []string{"CONTENOX_ACP_CHAIN_PATH", "CATENA_ACP_CHAIN_PATH"} {
		t.Setenv(variable, m.put(variable))
		m.expect(variable)(m.FindChain("", ForEditor, m.project))
	}
	m.expect("builtin:agent")(m.FindChain("agent", ForEditor, m.project))
}

func TestAProjectsFilesReachItsSubfoldersWithinARepository(t *testing.T) {
	m := newMachine(t)
	sub := filepath.Join(m.project, "a", "b")
	m.put("p/.catena/c.json")
	m.expect("p/.catena/c.json")(m.FindChain("c", ForRun, sub))
	m.put("p/.catena/local.db") // another home, which no repository claims
	m.expectMissing(`"c"`)(m.FindChain("c", ForRun, sub))
	m.put("p/.git/HEAD")
	m.expect("p/.catena/c.json")(m.FindChain("c", ForRun, sub))
	m.put("p/a/.git/HEAD")
	m.expectMissing(`"c"`)(m.FindChain("c", ForRun, sub))
}

func TestPoliciesAreFoundByNameOrByFileName(t *testing.T) {
	m := newMachine(t)
	for _, name := range []string{"", "default", "hitl-policy-default.json"} {
		m.expect("builtin:default")(m.FindPolicy(name, m.project))
	}
	m.put(".contenox/hitl-policy-default.json")
	m.expect(".contenox/hitl-policy-default.json")(m.FindPolicy("", m.project))
	m.put("p/.contenox/hitl-policy-ci.json")
	_, err := m.Trust(m.project)
	must(t, err)
	for _, name := range []string{"ci", "hitl-policy-ci", "hitl-policy-ci.json"} {
		set(t, m.Folder, PolicyName, name, m.project)
		m.expect("p/.contenox/hitl-policy-ci.json")(m.FindPolicy("", m.project))
	}
}

func TestAMissingFileNeverFallsBack(t *testing.T) {
	m := newMachine(t)
	m.put(".catena/chains/triage.json")
	m.put("p/local.json")
	m.expectMissing(`did you mean "triage"?`)(m.FindChain("traige", ForRun, m.project))
	m.expectMissing(`did you mean the file "local.json"?`)(m.FindChain("local", ForRun, m.project))
	m.expectMissing(`did you mean "local.json"?`)(m.FindChain("locl.json", ForRun, m.project))
	m.expectMissing(m.Dir)(m.FindPolicy("gone", m.project))
	set(t, m.Folder, PolicyName, "gone", "")
	m.expectMissing("catena config set hitl-policy-name")(m.FindPolicy("", m.project))
	m.expectMissing(`"config"`)(m.FindChain("config", ForRun, m.project))
	t.Setenv("CONTENOX_ACP_CHAIN_PATH", "gone.json")
	m.expectMissing("CONTENOX_ACP_CHAIN_PATH")(m.FindChain("", ForEditor, m.project))
}

func TestAnUnreadableFileNeverFallsBack(t *testing.T) {
	m := newMachine(t)
	must(t, m.Create())
	if err := os.Symlink("gone", filepath.Join(m.Dir, "hitl-policy-default.json")); err != nil {
		t.Skip(err)
	}
	var found schemas.Diagnostics
	if _, err := m.FindPolicy("", m.project); !errors.As(err, &found) || !strings.Contains(err.Error(), "cannot read the policy") {
		t.Errorf("got %v", err)
	}
}

func TestReadsStopJustPastTheLimit(t *testing.T) {
	m := newMachine(t)
	path := m.put("big.json")
	must(t, os.Truncate(path, 4*schemas.MaxFileBytes))
	if file, err := m.FindChain(path, ForRun, ""); err != nil || len(file.Data) != schemas.MaxFileBytes+1 {
		t.Errorf("read %d bytes, %v", len(file.Data), err)
	}
}
