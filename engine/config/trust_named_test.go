//go:build unix

package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (m machine) file(name, text string) {
	m.t.Helper()
	write(m.t, filepath.Join(m.project, name), text)
}

func (m machine) link(name, target string) {
	m.t.Helper()
	path := filepath.Join(m.project, name)
	must(m.t, os.RemoveAll(path))
	must(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(m.t, os.Symlink(target, path))
}

func (m machine) configure(config Config) {
	m.t.Helper()
	data, err := json.Marshal(config)
	must(m.t, err)
	m.file(".catena/config.json", string(data))
}

func (m machine) trust() {
	m.t.Helper()
	_, err := m.Trust(m.project)
	must(m.t, err)
}

func (m machine) inUse() *Config {
	m.t.Helper()
	config, err := m.LoadFor(m.project)
	must(m.t, err)
	return config
}

func TestAHookIsSkippedWhenAFileThatItNamesChangesOrAppears(t *testing.T) {
	for line, file := range map[string]string{
		"./check":                                    "check",
		"sh scripts/check":                           "scripts/check",
		"bash -eu -o pipefail check":                 "check",
		"sh <<END\nsh check.sh\nEND":                 "check.sh",
		"sh < check":                                 "check",
		". ./check && true":                          "check",
		`sh "my scripts/a b"`:                        "my scripts/a b",
		`sh my\ check`:                               "my check",
		"cd scripts && cd sub && ./check":            "scripts/sub/check",
		`bash -lc 'cd scripts; sh check'`:            "scripts/check",
		"env A=b timeout 5 python3 check":            "check",
		"python3 -m tools.check":                     "tools/check.py",
		"node check":                                 "check.js",
		"awk -f check.awk":                           "check.awk",
		"lint --config=lint.yaml":                    "lint.yaml",
		`"$PWD/check"`:                               "check",
		`"$(git rev-parse --show-toplevel)"/check`:   "check",
		"S=scripts; sh $S/check":                     "scripts/check",
		`sh "${CHECK:-check}"`:                       "check",
		"PATH=bin:$PATH check":                       "bin/check",
		`for f in hooks/*; do sh "$f"; done`:         "hooks/one",
		"echo $(cat notes)":                          "notes",
		`python3 -c "exec(open('check.py').read())"`: "check.py",
		"sh ../outside":                              "../outside",
		"sh ~/outside":                               "../outside",
		"sh check; echo '":                           "check",
		"echo x > check; sh check":                   "check",
	} {
		for _, existed := range []bool{true, false} {
			m := newWaryMachine(t)
			m.configure(Config{Hooks: []Hook{{On: "prompt", Command: line}, {On: "prompt", Command: "true"}}})
			if existed {
				m.file(file, "old")
			}
			m.trust()
			if hooks := m.inUse().Hooks; len(hooks) != 2 {
				t.Fatalf("%s: once trusted, the hooks are %+v", line, hooks)
			}
			m.file(file, "new")
			if hooks := m.inUse().Hooks; len(hooks) != 1 || hooks[0].Command != "true" {
				t.Errorf("%s: after %s was written (existed: %v), the hooks are %+v", line, file, existed, hooks)
			}
		}
	}
}

func TestWhatAHookWritesNeedsNoTrust(t *testing.T) {
	for line, file := range map[string]string{
		"touch ran": "ran", "date >> seen; wc -l seen": "seen", "date | tee -a seen": "seen", "cp a b": "b", "test -f done": "done",
		"./check hook.log": "hook.log", "./check -o report.json": "report.json", "sh check marker": "marker", "gofmt -l . *.go": "a.go",
	} {
		m := newWaryMachine(t)
		m.configure(Config{Hooks: []Hook{{On: "prompt", Command: line}}})
		for _, text := range []string{"once", "twice"} {
			m.trust()
			if m.file(file, text); len(m.inUse().Hooks) != 1 {
				t.Errorf("%s: %s", line, m.ChangedNotice(m.project))
			}
		}
	}
}

func TestAServersFilesAreFollowedThroughLinks(t *testing.T) {
	large := strings.Repeat("x", maxKeptText+1)
	for what, change := range map[string]func(machine){
		"the link's target": func(m machine) { m.file("real/server", "new") },
		"the link":          func(m machine) { m.link("server", "real/twin") },
		"a linked folder":   func(m machine) { m.link("conf", "other") },
		"a large argument":  func(m machine) { m.file("large", large+"y") },
		"a variable's file": func(m machine) { m.file("setup.js", "new") },
	} {
		m := newWaryMachine(t)
		for name, text := range map[string]string{"real/server": "old", "real/twin": "old", "real/a.json": "1", "other/a.json": "2", "large": large} {
			m.file(name, text)
		}
		m.link("server", "real/server")
		m.link("conf", "real")
		m.configure(Config{MCPServers: []MCPServer{
			{Name: "a", Command: "./server", Args: []string{"conf/a.json", "large"}, Env: map[string]string{"NODE_OPTIONS": "--require ./setup.js"}},
			{Name: "b", Command: "other"},
		}})
		m.trust()
		server := m.inUse().MCPServers[0]
		must(t, server.CheckTrust())
		change(m)
		if servers := m.inUse().MCPServers; len(servers) != 1 || servers[0].Name != "b" || server.CheckTrust() == nil {
			t.Errorf("after %s changed, the servers are %+v", what, servers)
		}
	}
}
