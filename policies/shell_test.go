package policies

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/catena/catena/policies/internal/shell"
)

func read(name string) Call {
	call := onFile("read_file", name, name)
	call.ReadOnly = true
	return call
}

func write(name string) Call { return onFile("write_file", name, name) }

func get(url string) Call {
	call := callOf("webtools.web_get")
	call.Args, call.ReadOnly = map[string]any{"url": url}, true
	return call
}

func lines(texts ...string) (calls []Call) {
	for _, text := range texts {
		calls = append(calls, run(text))
	}
	return calls
}

// program is a call with "args", whose words need no quotes.
func program(name, args string) Call {
	call := run(name + " " + args)
	call.Args = map[string]any{"command": name, "args": args}
	return call
}

func commands(action Action, patterns ...string) string {
	return fmt.Sprintf(`{"match": "local_shell.*", "command": [%s], "action": %q}`, quotedList(patterns), action)
}

func paths(action Action, tool string, patterns ...string) string {
	return fmt.Sprintf(`{"match": "local_fs.%s", "path": [%s], "action": %q}`, tool, quotedList(patterns), action)
}

func quotedList(items []string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", items), "[]"), `" "`, `", "`)
}

func TestEachPartOfALineIsJudged(t *testing.T) {
	policy := withRules(t, Approve, commands(Deny, "rm *", "git push *"), commands(Allow, "git status", "go test *", "echo *", "./gradlew *"),
		paths(Deny, "write_file", "vendor/**"), paths(Allow, "write_file", "src/**"))
	expect(t, policy, Allow, lines(
		"git status", `"git"  st\atus # rm x`, "go test", "go test ./... && git status", "echo 'a; rm x' \"b | c\"", "echo $(git status)",
		"git status 2>&1 >/dev/null", "git status > src/a", "cd src && echo x > a", "sh -c 'git status'", "timeout 5 env go test",
		"CGO_ENABLED=0 go test", "for p in a b; do go test $p; done", "./gradlew build", "echo .env > src/.gitignore",
	)...)
	expect(t, policy, Approve, lines(
		"git status -s", "git statuses", "git status; make", "./git status", "/tmp/git status", "PATH=. git status", "PATH=.; git status",
		"export PATH=.; git status", "env PATH=. git status", "GIT_PAGER=x git status", "for PATH in .; do git status; done", "git $X",
		"git() { echo; }; git status", "git status > a", "git status > $F", "git status >& a", "cd src; echo x > a", "cd /tmp && git status",
		"echo x > src/../a", "git status '", "sudo git status", "./env git status", "cd src && ./gradlew", "echo $(make)", "> src/a", "x=1", "",
		"go test .env", "git status\r", "echo 'git status' | sh",
	)...)
	expect(t, policy, Deny, lines(
		"rm", "/bin/rm x", "./RM x", `r\m x`, `'r'"m" x`, `$'\x72m' x`, "git -C . push", "echo x > vendor/a", "cd vendor && echo x >> a",
		"sudo -u me rm x", "env -S 'rm x'", "xargs -I{} rm {}", `find . -exec rm {} \;`, "bash -euo pipefail -c 'rm x'", "trap 'rm x' EXIT",
		"rm x\n'", "alias l='rm x'", "su -c 'rm x'", "echo ${a:-$(rm x)}", "a=($(rm x))", "export a=$(rm x)", "echo ${a:$(rm x)}", "time rm x",
	)...)
	fed := run("sh")
	fed.Args["stdin"] = "rm x"
	expect(t, policy, Deny, fed)
}

func TestALineThatMayHideADeniedCommandIsNeverGrantedAutomatically(t *testing.T) {
	for _, deny := range []string{commands(Deny, "git push *"), ruleFor(Deny, "local_shell", "command", "glob", "git push*"), `{"if": "command startsWith 'git push'", "action": "deny"}`} {
		policy := withRules(t, Allow, deny)
		for _, call := range lines(
			"x=git; $x push", "git $(echo push)", "{git,push}", "/usr/bin/gi? push", `f() { "$@"; }; f git push`, "cat a | sh", `eval "$x"`, "echo push | xargs git",
			"x='a[$(git push)]'; echo $((x))", "echo ${x@P}", "source <(cat a)", "hash -p /usr/bin/git g", "echo '", "BASH_ENV=a bash -c true", strings.Repeat("(", 1<<20), strings.Repeat("(", 120_000),
		) {
			if d := policy.Decide(call); d.Action != Approve || d.Unattended().Action != Deny || policy.Remember(call) != nil && !strings.Contains(call.Command, "git ") && !strings.Contains(call.Command, "xargs") {
				t.Errorf("%s, %.40s: %+v", deny, call.Command, d)
			}
		}
	}
	blanket := withRules(t, Allow, commands(Deny, "git push *"))
	expect(t, blanket, Allow, lines("echo $HOME", `git commit -m "$m"`, "for i in {1..3}; do echo $((i+1)) *; done", "A=1 ./run", "while read -r l; do echo $l; done")...)
	if d := withRules(t, Allow).Decide(run("$X")); d.Action != Approve || d.PersonOnly {
		t.Errorf("with nothing denied: %+v", d)
	}
	expect(t, withRules(t, Deny, commands(Allow, "ls *")), Deny, lines("$X", "ls '", "ls > $X")...)
}

func TestJoiningADeniedCommandToAnAllowedLineAlwaysDenies(t *testing.T) {
	joins := []string{
		"A; D", "D; A", "A && D", "A || D", "A | D", "A |& D", "A & D", "A\nD", "A; (D)", "A; { D; }", "A; echo $( D)", `A; echo "$( D)"`, "A; echo <( D)", "A; echo >( D)",
		"if A; then D; fi", "if A; then :; else D; fi", "while D; do A; done", "until A; do D; done", "for i in 1; do D; done; A", "case a in a) D;; esac; A",
		"f() { D; }; A", "A; x=$( D)", "A; x=$( D) ls", "A; echo ${x:-$( D)}", "A; [[ $( D) ]]", "A; echo $(( $( D) ))", "A; ls > $( D)", "A; ls <<< $( D)", "A; ! { D; }",
		"A; time { D; }", "A; coproc { D; }", "A; sh -c Q", "A; bash -lc Q", "A; eval Q", "A; env a=1 nice sh -c Q", "A; sudo sh -c Q", "A; ls | xargs sh -c Q",
		"A; echo Q | sh", "A; bash <<< Q", "A; trap Q EXIT", "A; find . -exec sh -c Q ';'",
	}
	outermost := []string{"D", "A; sh <<'END'\nD\nEND", "A; cat <<END\n$( D)\nEND", "A; cat <<'END' | bash\nD\nEND"}
	allowed := []string{"ls", "git status", "go test ./...", "ls -l | echo 'a;b'", "git status && ls"}
	denied := []string{"rm x", "/bin/rm -r x", `"rm" x`, `\rm x`, "command rm x", "env rm x", "A=1 rm x", "timeout 1 rm x", "echo `rm x`"}
	policies := []*Policy{
		withRules(t, Approve, commands(Allow, "ls *", "git status", "go test *", "echo *"), commands(Deny, "rm *")),
		withRules(t, Allow, ruleFor(Deny, "local_shell", "command", "command_blacklist", "rm")),
		withRules(t, Allow, ruleFor(Deny, "local_shell", "command", "glob", "rm *")),
	}
	random := rand.New(rand.NewPCG(3, 3))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	join := func(form, line string) string {
		return strings.NewReplacer("END", "END", "A", pick(allowed), "D", line, "Q", shell.Quote(line)).Replace(form)
	}
	for _, policy := range policies {
		expect(t, policy, Allow, lines(allowed...)...)
		for range 1500 {
			line := pick(denied)
			for range 1 + random.IntN(3) {
				line = join(pick(joins), line)
			}
			if line = join(pick(outermost), line); policy.Decide(run(line)).Action != Deny {
				t.Fatalf("not denied: %s", line)
			}
		}
	}
}

func TestConditionsSeeTheWordsThatWillRun(t *testing.T) {
	policy := withRules(t, Allow, ruleFor(Deny, "local_shell", "args", "eq", "x"))
	inText := program("tool", "x")
	inText.Args["args"] = `["x"]`
	expect(t, policy, Deny, inText, program("tool", "a x"), run("tool 'x'"), run("ls; tool x"))
	expect(t, policy, Allow, program("tool", "xy"), run("x"))

	policy = withRules(t, Approve, `{"match": "local_shell.*", "if": "args.command startsWith 'git '", "action": "allow"}`)
	expect(t, policy, Allow, run("git log"))
	expect(t, policy, Approve, lines("git log; rm x", "PATH=. git log")...)
}

func BenchmarkDecideAShellLineWith100Rules(b *testing.B) {
	var rules []string
	for i := range 49 {
		rules = append(rules, commands(Deny, fmt.Sprintf("tool%d *", i)), paths(Deny, "*", fmt.Sprintf("dir%d/**", i)))
	}
	policy := withRules(b, Approve, append(rules, commands(Allow, "git status"), commands(Allow, "go test *"))...)
	call := run("git status && go test ./...")
	for b.Loop() {
		policy.Decide(call)
	}
}

func TestAFileIsSeenThroughBracesAndTheWorkingFolder(t *testing.T) {
	policy := withRules(t, Approve, paths(Deny, "read_file", "private/pay.csv"), commands(Allow, "cat *"))
	expect(t, policy, Allow, lines("cat {a,b}.go", "cat private/{a,b}.csv", `cat "$PWD/a.go"`, "cat "+strings.Repeat("{a,b}", 200))...)
	expect(t, policy, Approve, lines("cat .{env,gitignore}", "cat tls.{crt,key}", "cat a.{b,{c,pem}}")...)
	expect(t, policy, Deny, lines("cat private/{a,pay}.csv", "cat {public,private}/pay.{csv,txt}", `cat "$PWD/private/pay.csv"`)...)
}

func TestATestOfOneFileIsReadOnly(t *testing.T) {
	policy, _ := Preset("readonly")
	expect(t, policy, Allow, lines("test -f go.mod && ls", "[ -d src ] && ls src", "[ ! -e a ] || cat a")...)
	expect(t, policy, Deny, lines("test -v a", "[ -f $x ]", "test -f /etc/hosts", "[ -f a -a -v b ]")...)
}
