package policies

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestGlobRulesMatchToolsPathsAndArguments(t *testing.T) {
	policy := withRules(t, Approve,
		`{"match": "acp_term*.exec", "action": "deny", "reason": "No shell"}`, paths(Allow, "write_*", "**/*.go"),
		`{"match": "github.*", "if": "args.repo == 'acme/site' && args.n > 1", "action": "allow"}`)
	github := func(repo string, n any) Call {
		return Call{Toolset: "github", Tool: "a/b.c", Args: map[string]any{"repo": repo, "n": n}}
	}
	editor := write("a/b.go")
	editor.Toolset = "acp_fs"
	expect(t, policy, Allow, editor, github("acme/site", json.Number("2")))
	expect(t, policy, Approve, onFile("write_file", "out/b.go", "../b.go"), read("a.go"), github("other", nil))
	expect(t, policy, Deny, github("acme/site", "many"))
	if d, parts := policy.Explain(run("ls; pwd")); d.Reason != "No shell" || len(parts) != 2 || parts[1].Text != "pwd" || parts[1].Rule.Line != 1 {
		t.Errorf("%+v, %+v", d, parts)
	}
}

func TestHostsAreComparedWhole(t *testing.T) {
	policy := withRules(t, Deny, ruleFor(Allow, "webtools", "url", "host", "A.test, ::1, 2.1"))
	expect(t, policy, Allow, get("https://a.test/x"), get(" https://b.A.test.:8/"), get("http://[::1]"))
	expect(t, policy, Deny, get("https://ba.test"), get("https://a.test@b.test"), get("https://b.test/a.test"), get("http://192.0.2.1"))
}

func TestOnlyARuleThatNamesThePathLiftsTheFloor(t *testing.T) {
	risky := append(lines("cat .env", "cat < .env", "echo x > .git/hooks/a", "cp a .git/hooks/a"),
		read(".env"), read("a/.ENV.local"), read("k.pem"), onFile("read_file", "link", ".env"), write(".git/hooks/a"), write(".catena/a.json"))
	wide := paths(Allow, "*", "**", ".env.example")
	expect(t, withRules(t, Allow, wide), Approve, append(risky, write(".git/config"), write(".contenox/x"), read("id_rsa"), run("git show HEAD:.env"), run("f=.env; cat $f"))...)
	expect(t, withRules(t, Allow), Allow, read(".env.example"), read("id_rsa.pub"), read(".git/config"), write(".gitignore"), run("grep process.env a"))
	expect(t, withRules(t, Allow, wide, paths(Allow, "*", ".env", "**/.ENV.*", "*.pem", ".git/hooks/*", ".catena/"), commands(Allow, "cp a .git/hooks/a")), Allow, risky...)
	expect(t, withRules(t, Deny), Deny, risky...)
}

func TestCatenasOwnFilesAreClosed(t *testing.T) {
	policy := withRules(t, Allow, paths(Allow, "*", "home/**", "p.json")).In(Context{Home: filepath.Join(root, "home"), File: filepath.Join(root, "p.json")})
	expect(t, policy, Deny, read("home/config.json"), write("home/skills/a"), write("p.json"), read("p.json"), run("echo > p.json"))
	expect(t, policy, Allow, read("home/skills/a"), write("home/plans/a"), write("homework"))
	expect(t, policy, Approve, run("cp a p.json"))
}

func TestOnlyTheWorktreeThatCatenaWasStartedInIsOpen(t *testing.T) {
	const body = "home/sessions/s/worktrees/r/b"
	startedIn := func(folder string) *Policy {
		return withRules(t, Allow).In(Context{Home: filepath.Join(root, "home"), Root: filepath.Join(root, folder)})
	}
	inside := startedIn(body + "/copy/p")
	expect(t, inside, Allow, read(body+"/copy/p/a"), write(body+"/copy/p/a"))
	expect(t, inside, Approve, read(body+"/copy/p/.env"), write(body+"/copy/p/.git/config"))
	expect(t, inside, Deny, read("home/config.json"), write(body+"/ledger/config"), read(body+"2/copy/p/a"))
	for _, folder := range []string{"", "home", "home/sessions/s", body} {
		expect(t, startedIn(folder), Deny, read(body+"/copy/p/a"), write(body+"/ledger/config"))
	}
}

func TestSearchLeavesOutWhatIsSingledOut(t *testing.T) {
	policy := withRules(t, Approve, paths(Deny, "read_file", "denied"), paths(Approve, "*", "asked"), paths(Deny, "grep", "unsearched"), ruleFor(Approve, "local_fs"))
	for name, want := range map[string]bool{"denied": false, "asked": false, "unsearched": false, ".env": false, "plain": true} {
		if got := policy.MayReveal(root, filepath.Join(root, name)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestASavedRuleIsNarrowAndNeverBeatsADeny(t *testing.T) {
	policy := withRules(t, Approve)
	private := get("http://localhost:81/a")
	private.Private = true
	for _, c := range []struct {
		call   Call
		rules  string
		others []Call
	}{
		{run("git  status"), "[local_shell.local_shell command: git status]", lines("git push", "git status -s", "git status; make", "./git status")},
		{run(`rm '*' "it's"`), `[local_shell.local_shell command: rm '*' 'it'\''s']`, lines(`rm a "it's"`, `rm * "it's"`)},
		{run("rm *.o"), `[local_shell.local_shell if: line == "rm *.o"]`, lines("rm a.o", "rm *.o b")},
		{run("python3 <<< 1"), `[local_shell.local_shell if: line == "python3 <<< 1"]`, lines("python3 <<< 2")},
		{run("cat .env"), "[local_shell.local_shell command: cat .env]", []Call{read(".env")}},
		{run("ls > a"), "[local_shell.local_shell command: ls local_fs.{write_file,edit_file,sed} path: a]", lines("ls > b")},
		{write("[id]*.ts"), `[local_fs.{write_file,edit_file,sed} path: \[id\]\*.ts]`, []Call{write("i.ts"), write("[id]x.ts")}},
		{read(".env"), "[local_fs.{read_file,read_file_range} path: .env]", []Call{read("a/.env"), write(".env")}},
		{private, `[webtools.web_get if: args.url == "http://localhost:81/a"]`, []Call{get("http://localhost:81/b")}},
		{callOf("github.list"), "[github.list]", []Call{callOf("github.merge")}},
	} {
		rules := policy.Remember(c.call)
		if fmt.Sprint(rules) != c.rules {
			t.Errorf("got %v, want %s", rules, c.rules)
		}
		saved := func(action Action) (context Context) {
			for _, r := range rules {
				r.Action = action
				context.Saved = append(context.Saved, SavedRule{ID: "7", Rule: r})
			}
			return context
		}
		if d := policy.In(saved(Allow)).Decide(c.call); d.Action != Allow || d.Rule.File != "saved:7" {
			t.Errorf("%s: %+v", c.rules, d)
		}
		expect(t, policy.In(saved(Allow)), Approve, c.others...)
		expect(t, withRules(t, Deny).In(saved(Allow)), Deny, c.call)
		expect(t, withRules(t, Allow).In(saved(Deny)), Deny, c.call)
	}
	if rules := policy.Remember(run("$X")); rules != nil {
		t.Errorf("an unclear line gave %v", rules)
	}
}

func TestARuleThatCannotMatchGetsAWarning(t *testing.T) {
	const hidden = "hidden by the earlier one on line 1"
	for _, c := range []struct{ first, second, want string }{
		{ruleFor(Allow, "local_shell.local_shell"), commands(Deny, "rm *"), hidden},
		{commands(Allow, "git *"), commands(Deny, "git push *"), hidden},
		{paths(Allow, "*", "src/**"), paths(Deny, "write_file", "src/a/*.go"), hidden},
		{paths(Allow, "*", "src/*.go"), paths(Deny, "write_file", "src/*.go"), hidden},
		{commands(Allow, "git p*"), commands(Deny, "git p*"), hidden},
		{ruleFor(Allow, "github.push", "repo", "eq", "site"), ruleFor(Deny, "github.push", "repo", "eq", "site"), hidden},
		{commands(Deny, "git push *"), commands(Allow, "git *"), ""},
		{paths(Allow, "sed", "**"), paths(Deny, "*", "a"), ""},
		{ruleFor(Allow, "local_fs"), paths(Allow, "*", ".env"), ""},
	} {
		_, found := Parse("p.json", []byte(`{"rules": [`+c.first+",\n"+c.second+"]}"))
		if (len(found) == 0) != (c.want == "") || !strings.Contains(found.Error(), c.want) {
			t.Errorf("%s after %s: %v", c.second, c.first, found)
		}
	}
}

func TestPresets(t *testing.T) {
	looks := lines("git status", "git --no-pager diff --stat HEAD~1 -- a", "git log --oneline -n 5", "ls -la src | head -3", "cd src && cat a", "grep -n /api/ a",
		"sed -n 1,5p a", `find . -name '*.go'`, "git branch -a", "wc -l < a 2>/dev/null")
	acts := lines("make", "git -c a=b status", "git diff --output=a", "git diff --outp a", "git diff --ext-diff", "git branch x", "git push", `find . -exec ls {} +`, "find . -delete",
		"sort -o a b", "sort -uoa b", "uniq a b", "rg --pre x y", "sed -i 1p a", "sed -n 'w x' a", "grep -f/etc/x a", "cat .env", "git show HEAD:.env", "cat /etc/passwd", "cat ../a",
		"cat < ../a", "cat ~/a", "cat $F", "cd .. && ls", "./ls", "PATH=. ls", "ls > ../a", "env", "echo $KEY", "ls '")
	for name, verdicts := range map[string][5]Action{ // looks, acts, a read, a write, a GET
		"default":  {Approve, Approve, Allow, Approve, Allow},
		"strict":   {Approve, Approve, Allow, Approve, Approve},
		"readonly": {Allow, Deny, Allow, Deny, Allow},
		"dev":      {Allow, Approve, Allow, Allow, Allow},
	} {
		t.Run(name, func(t *testing.T) {
			policy, _ := Preset(name)
			for i, calls := range [][]Call{looks, acts, {read("a")}, {write("a"), onFile("edit_file", "a", "a"), run("ls > a")}, {get("https://a.test")}} {
				expect(t, policy, verdicts[i], calls...)
			}
		})
	}
}
