package policies

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/catena/catena/policies/internal/shell"
	"github.com/catena/catena/schemas"
)

func FuzzPolicy(f *testing.F) {
	for _, name := range PresetNames() {
		text, _ := PresetText(name)
		f.Add(string(text))
	}
	f.Add(`{"default_action": "allow", "rules": [` + commands(Deny, "rm *", "git {push,pull} 'a b' ?") + "," + paths(Allow, "{write_file,sed}", "src/**", "/[a-z]*") + `]}`)
	f.Add(`{"rules": [{"if": "args.url startsWith 'é' || path == line", "action": "deny", "reason": "no", "timeout_s": 3}]}`)
	f.Add(`{"rules": [` + ruleFor(Allow, "local_shell", "command", "command_prefix_allowlist", "git status,ls") + "," +
		ruleFor(Deny, "webtools.*", "url", "host", "a.example") + "," + ruleFor(Allow, "*.*", "path", "glob", "**") + `]}`)
	f.Fuzz(func(t *testing.T, text string) {
		policy, found := Parse("p.json", []byte(text))
		if (policy == nil) != (found.Err() != nil) {
			t.Fatalf("policy %v, found %v", policy, found)
		}
		decoded, _ := schemas.DecodeText([]byte(text))
		rows := strings.Split(string(decoded), "\n")
		for _, d := range found {
			if d.Line < 1 || d.Line > len(rows) || d.Col < 1 || d.Col > utf8.RuneCountInString(rows[d.Line-1])+1 {
				t.Fatalf("outside the file: %v", d)
			}
		}
		if policy == nil {
			return
		}
		for _, call := range []Call{read("a"), write("src/a"), get("https://a.example/"), run("git status && rm x > a"), callOf("github.merge")} {
			if d := policy.Decide(call); d.Action != Allow && d.Action != Approve && d.Action != Deny {
				t.Fatalf("%v: %+v", call, d)
			}
		}
		if d := policy.Decide(run("$X")); d.Action == Allow {
			t.Fatalf("a computed program is allowed: %+v", d)
		}
		if d := policy.In(Context{Home: root}).Decide(write("config.json")); d.Action != Deny {
			t.Fatalf("Catena's home may be written: %+v", d)
		}
	})
}

func FuzzShellVerdict(f *testing.F) {
	for _, line := range []string{
		"git status && ls -l | echo 'a;b' # c", "cd src; echo x >> a 2>&1", `for i in {1..3} *.go; do echo "$((i+1))" ${a:-$(ls)}; done`,
		"cat <<END\n$(ls)\nEND", "f() { ls; }; f", "sudo -u me env -S 'ls x' timeout 5 sh -c ls", `find . -exec ls {} \; | xargs -I{} ls`,
		"case a in a) ls;; esac", "alias rm=ls; trap ls EXIT", "a=(1 2); [[ $a =~ b ]]", `echo $'\x72' \`, "echo '", "sed -n 1,5p a; grep -r x .",
	} {
		f.Add(line)
	}
	policies := []*Policy{
		withRules(f, Approve, commands(Deny, "rm *"), commands(Allow, "ls *", "git status", "echo *"), `{"match": "local_shell.*", "read_only": true, "action": "allow"}`),
		withRules(f, Allow, commands(Deny, "rm *")),
		withRules(f, Allow, ruleFor(Deny, "local_shell", "command", "command_blacklist", "rm")),
	}
	f.Fuzz(func(t *testing.T, line string) {
		// In these forms no quote, comment or here-document in the line can swallow the command.
		joined := []string{"rm x; " + line, "rm x\n" + line, "rm x | " + line, "sh -c " + shell.Quote("rm x\n"+line), "eval " + shell.Quote(line) + "; rm x"}
		for _, policy := range policies {
			policy.Remember(run(line))
			for _, whole := range joined {
				if d := policy.Decide(run(whole)); d.Unattended().Action != Deny {
					t.Fatalf("%q: %+v", whole, d)
				}
			}
		}
	})
}
