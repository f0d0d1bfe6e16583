package policies

import (
	"os"
	"path/filepath"
	"testing"
)

// corpus gives Contenox's own files, which lie beside a developer's checkout.
func corpus(t *testing.T) map[string]*Policy {
	loaded := policiesIn(t, "../../shared/corpus/contenox/policies")
	if len(loaded) == 0 {
		t.Skip("no corpus")
	}
	return loaded
}

func policiesIn(t *testing.T, dir string) map[string]*Policy {
	paths, _ := filepath.Glob(dir + "/*.json")
	loaded := map[string]*Policy{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		policy, found := Parse(path, data)
		if policy == nil {
			t.Fatal(found)
		}
		for _, warning := range found {
			t.Log(warning.Pos, warning.Message)
		}
		loaded[filepath.Base(path)] = policy
	}
	return loaded
}

func TestPoliciesInBothOfContenoxsDialects(t *testing.T) {
	loaded := policiesIn(t, "testdata/contenox")
	early, late := loaded["0.19.json"], loaded["1.0.json"]
	expect(t, early, Allow, read("a"), write("scratch/a"))
	expect(t, early, Approve, write("a"), run("ls"))
	expect(t, early, Deny, run("shutdown"))
	expect(t, late, Allow, read("a"), run("ls -l"), run("go test ./..."))
	expect(t, late, Approve, write("a"), run("go run ."), run("ls; rm a"))
	expect(t, late, Deny, read("hr/payroll/may.csv"), run("ls && reboot"))
}

func TestContenoxPoliciesGiveTheVerdictsTheirAuthorsMeant(t *testing.T) {
	loaded := corpus(t)
	for name, verdicts := range map[string]map[Action][]Call{
		"0.11.0-hitl-policy-default.json": {Allow: {read("a")}, Approve: {write("a"), run("ls"), read(".env")}},
		"0.19.0-hitl-policy-dev.json":     {Allow: {write("a"), run("rm $X > a")}, Approve: {read(".env"), write(".git/hooks/pre-commit")}},
		"0.36.0-hitl-policy-acpx.json": {
			Allow: {read("a")},
			Deny:  {read(".env"), write("a"), run("ls"), run("$X"), get("https://a.test"), callOf("github.merge")},
		},
		"0.36.0-hitl-policy-strict.json": {
			Allow:   {read("a"), get("https://a.test")},
			Approve: {read("k.pem"), write("a"), run("rm x"), run("ls")},
			Deny:    {read(".aws/credentials"), write(".bashrc"), run("sudo shred x"), run("echo x >> .bashrc"), callOf("github.merge")},
		},
		"1.0.0-hitl-policy-default.json": {
			Allow:   append(lines("go test ./...", "ls && pwd", "cat a | wc -l", "/usr/bin/ls -l", "python -m pytest -q"), read("a"), program("go", "vet")),
			Approve: append(lines("git status", "go run .", "ls; rm x", "echo $(ls)", "./ls", "PATH=. ls", "env ls", "ls > a", "cat .env"), read(".env"), write("a")),
			Deny:    append(lines("ls | xargs shred", "/sbin/mkfs x", "echo 'wipefs x' | sh", "cat .ssh/id_rsa"), write(".git/config"), read("x/.ssh/config")),
		},
		"1.0.0-hitl-policy-dev.json":        {Allow: {write("a")}, Approve: lines("ls", "rm x"), Deny: lines("eval fdisk")},
		"1.0.0-hitl-policy-oracle.json":     {Allow: {callOf("oracle.submit_verdict")}, Deny: {read("a"), run("ls")}},
		"1.0.0-doc-mission-agent-12.json":   {Allow: {run("ls -l"), write("vault/a")}, Deny: {run("ls; pwd"), run("ls > a"), write("a")}},
		"1.0.0-doc-trusted-binaries-6.json": {Approve: lines("go test", "git status")},
	} {
		t.Run(name, func(t *testing.T) {
			for want, calls := range verdicts {
				expect(t, loaded[name], want, calls...)
			}
		})
	}
}
