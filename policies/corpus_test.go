package policies

import (
	"os"
	"path/filepath"
	"testing"
)

func corpus(t *testing.T) map[string]*Policy {
	paths, _ := filepath.Glob("../../shared/corpus/contenox/policies/*.json")
	if len(paths) == 0 {
		t.Skip("no corpus")
	}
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
