package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAProjectSuppliesNothingByNameUntilItIsTrusted(t *testing.T) {
	m := newWaryMachine(t)
	files := []string{".catena/default-run-chain.json", ".catena/hitl-policy-default.json", ".catena/chains/mine.json", ".contenox/agent.json", ".contenox/hitl-policy-ci.json"}
	for i, file := range files {
		m.put("p/" + file)
		files[i] = filepath.FromSlash(file)
	}
	m.put("p/.contenox/workspace.id")
	expectUntrusted := func() {
		t.Helper()
		m.expect("builtin:default")(m.FindPolicy("", m.project))
		m.expect("builtin:default")(m.FindPolicy("hitl-policy-default.json", m.project))
		m.expect("builtin:agent")(m.FindChain("", ForRun, m.project))
		m.expect("builtin:agent")(m.FindChain("agent", ForRun, m.project))
		for _, name := range []string{"mine", "chains/mine.json"} {
			m.expectMissing("catena trust")(m.FindChain(name, ForRun, m.project))
		}
		for _, name := range []string{"ci", "hitl-policy-ci", "hitl-policy-ci.json"} {
			m.expectMissing("catena trust")(m.FindPolicy(name, m.project))
		}
		m.expect("p/.catena/chains/mine.json")(m.FindChain(".catena/chains/mine.json", ForRun, m.project))
		if got := m.Skipped(m.project); !slices.Equal(got, files) || m.Trusted(m.project) {
			t.Errorf("skipped %q, want %q", got, files)
		}
	}
	expectUntrusted()

	_, err := m.Trust(m.project)
	must(t, err)
	m.expect("p/.catena/hitl-policy-default.json")(m.FindPolicy("", m.project))
	m.expect("p/.catena/chains/mine.json")(m.FindChain("mine", ForRun, m.project))
	if notice := m.SkippedNotice(m.project); notice != "" {
		t.Error(notice)
	}

	_, err = m.Revoke(m.project)
	must(t, err)
	expectUntrusted()
}

func TestTrustIsOfOneResolvedProject(t *testing.T) {
	m := newWaryMachine(t)
	for _, file := range []string{"p/.git/HEAD", "p/.catena/c.json", "p/src/a.go", "p/vendor/clone/.catena/c.json", "p2/.catena/c.json"} {
		m.put(file)
	}
	link := filepath.Join(m.user, "link")
	if err := os.Symlink(m.project, link); err != nil {
		t.Skip(err)
	}
	if project, err := m.Trust(filepath.Join(link, "src")); project != m.project || err != nil {
		t.Fatalf("trusted %q, %v", project, err)
	}
	must(t, os.Remove(link))
	must(t, os.Symlink(m.project+"2", link))
	for dir, want := range map[string]bool{"p": true, "p/src": true, "p/vendor/clone": false, "p2": false, "link": false, ".": false} {
		if got := m.Trusted(filepath.Join(m.user, dir)); got != want {
			t.Errorf("%s is trusted: %v", dir, got)
		}
	}
}

func TestAHomeInsideAProjectIsNotSkipped(t *testing.T) {
	m := newWaryMachine(t)
	m.Dir = filepath.Join(m.project, ".catena")
	m.put("p/.catena/c.json")
	m.expect("p/.catena/c.json")(m.FindChain("c", ForRun, m.project))
	if got := m.Skipped(m.project); got != nil {
		t.Errorf("skipped %q", got)
	}
}

func TestADamagedTrustListTrustsNothingAndIsKept(t *testing.T) {
	m := newMachine(t)
	path := m.put(".catena/" + trustFile)
	if _, err := m.Trust(m.project); m.Trusted(m.project) || err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	if data, _ := os.ReadFile(path); string(data) != ".catena/"+trustFile {
		t.Errorf("the file became %q", data)
	}
}
