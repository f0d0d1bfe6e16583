//go:build unix

package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLayoutChainsAndOtherSettingsNeedNoNewTrust(t *testing.T) {
	m := newWaryMachine(t)
	m.file(".catena/config.json", `{"hooks":[{"on":"prompt","command":"a"},{"on":"prompt","chain":"./.catena/c.json"}],"mcp_servers":[{"name":"s","command":"s"}]}`)
	m.file(".catena/hitl-policy-default.json", `{"default_action":"deny","rules":[]}`)
	m.file(".catena/c.json", `{"tasks": []}`)
	m.trust()
	m.file(".catena/config.json", "\uFEFF{\r\n// Ours.\r\n"+`"settings": {"default-model": "m"}, "mcp_servers": [{"command": "s", "name": "s"}],
		"hooks": [{"chain": "./.catena/c.json", "on": "prompt"}, {"command": "a", "on": "prompt", "//": "why"}]}`)
	m.file(".catena/hitl-policy-default.json", "{\r\n  \"rules\": [], // None.\r\n  \"default_action\": \"deny\"\r\n}")
	m.file(".catena/c.json", `{"tasks": [{"id": "rules"}]}`)
	config := m.inUse()
	if notice := m.ChangedNotice(m.project); notice != "" || len(config.Hooks) != 2 || len(config.MCPServers) != 1 || config.Get(DefaultModel, "") != "m" {
		t.Errorf("%s\n%+v", notice, config)
	}
}

func TestAnEntryWithNoContentTakesWhatItsNextUseFinds(t *testing.T) {
	m := newWaryMachine(t)
	m.configure(Config{Hooks: []Hook{{On: "prompt", Command: "first"}}})
	write(t, filepath.Join(m.Dir, trustFile), fmt.Sprintf(`{"projects": ["/elsewhere", %q]}`, m.project))
	if hooks := m.inUse().Hooks; len(hooks) != 1 {
		t.Fatalf("the hooks are %+v", hooks)
	}
	m.configure(Config{Hooks: []Hook{{On: "prompt", Command: "second"}}})
	list, err := m.readTrust()
	if hooks := m.inUse().Hooks; len(hooks) != 0 || err != nil || len(list.Projects) != 2 || len(list.Recorded) != 1 {
		t.Errorf("the hooks are %+v, and the list is %+v, %v", hooks, list, err)
	}
}

func TestALostRecordIsNeverFilledInUnseen(t *testing.T) {
	m := newMachine(t)
	must(t, os.Remove(m.recordPath(m.project)))
	if _, err := m.LoadFor(m.project); err == nil || !strings.Contains(err.Error(), "catena trust") {
		t.Errorf("got %v", err)
	}
	m.trust()
	m.inUse()
}

func TestAGuardThatChangedOrWentRefusesWhatItCovered(t *testing.T) {
	for what, change := range map[string]func(machine){
		"narrowed": func(m machine) {
			m.configure(Config{Hooks: []Hook{{On: beforeTool, Match: "echo", Command: "sh guard"}}})
		},
		"rewritten":   func(m machine) { m.file("guard", "exit 0") },
		"removed":     func(m machine) { m.configure(Config{}) },
		"folder gone": func(m machine) { must(t, os.RemoveAll(filepath.Join(m.project, ".catena"))) },
	} {
		m := newWaryMachine(t)
		for _, name := range []string{".git/HEAD", "sub/file", "guard"} {
			m.file(name, "")
		}
		m.configure(Config{Hooks: []Hook{{On: beforeTool, Match: "local_shell", Command: "sh guard"}}})
		m.trust()
		change(m)
		config, err := m.LoadFor(filepath.Join(m.project, "sub"))
		if must(t, err); len(config.Hooks) != 1 || config.Hooks[0].Problem == nil || config.Hooks[0].Match != "local_shell" {
			t.Errorf("%s: the hooks are %+v", what, config.Hooks)
		}
	}
}

func TestNoSecretIsStoredOrShown(t *testing.T) {
	m := newWaryMachine(t)
	configure := func(secret string) {
		m.file(".env", "ANYTHING="+secret)
		m.link("plain", ".env")
		m.file("check.sh", "export API_TOKEN="+secret+"\ncurl -H 'Authorization: Bearer "+secret+"' x\ntoken=$(fetch-it)\n")
		m.configure(Config{
			Hooks: []Hook{{On: "prompt", Command: ". ./.env; . ./plain; PASSWORD=" + secret + " sh check.sh"}},
			MCPServers: []MCPServer{
				{Name: "a", Command: "a", Args: []string{"--api-key", secret}, Env: map[string]string{"GITHUB_TOKEN": secret}},
				{Name: "b", URL: "http://u:" + secret + "@localhost/?k=" + secret, Headers: map[string]string{"X-Any": secret}},
			},
		})
	}
	configure("hush-hush-1")
	m.trust()
	configure("hush-hush-2")
	stored, err := os.ReadFile(m.recordPath(m.project))
	must(t, err)
	changes := m.Changes(m.project)
	all := fmt.Sprintf("%s %#v", stored, changes)
	if strings.Contains(all, "hush") || !strings.Contains(all, "$(fetch-it)") || len(changes) != 3 {
		t.Errorf("got %s", all)
	}
}

func TestAcceptingTrustsWhatWasShownAndNoLaterChange(t *testing.T) {
	m := newWaryMachine(t)
	m.configure(Config{Hooks: []Hook{{On: "prompt", Command: "shown"}}})
	review, err := m.Review(m.project)
	must(t, err)
	m.configure(Config{Hooks: []Hook{{On: "prompt", Command: "swapped"}}})
	if must(t, review.Accept()); len(m.inUse().Hooks) > 0 {
		t.Error("the hook that was never shown is in use")
	}
}

func TestAFolderThatBecomesALinkToTheHomeLeavesItsPolicyBinding(t *testing.T) {
	const policy = `{"default_action": "deny"}`
	m := newWaryMachine(t)
	m.file(".catena/hitl-policy-default.json", policy)
	m.trust()
	m.link(".catena", m.Dir)
	if found, err := m.FindPolicies("", m.project); err != nil || found.Replaced == nil || string(found.Replaced.Data) != policy {
		t.Errorf("got %+v, %v", found, err)
	}
}
