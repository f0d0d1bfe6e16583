package policies

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

var root, _ = filepath.Abs("/home/u/site")

func mustParse(t testing.TB, text string) *Policy {
	t.Helper()
	policy, found := Parse("p.json", []byte(text))
	if len(found) > 0 {
		t.Fatal(found)
	}
	return policy
}

func withRules(t testing.TB, fallback Action, rules ...string) *Policy {
	t.Helper()
	return mustParse(t, fmt.Sprintf(`{"default_action": %q, "rules": [%s]}`, fallback, strings.Join(rules, ",")))
}

// ruleFor writes a rule for "toolset.tool", with a condition if key, op and value follow.
func ruleFor(action Action, name string, when ...any) string {
	toolset, tool, _ := strings.Cut(name, ".")
	conditions := ""
	if len(when) > 0 {
		conditions = fmt.Sprintf(`{"key": %q, "op": %q, "value": %q}`, when...)
	}
	return fmt.Sprintf(`{"tools": %q, "tool": %q, "action": %q, "when": [%s]}`, toolset, tool, action, conditions)
}

func callOf(name string) Call {
	toolset, tool, _ := strings.Cut(name, ".")
	return Call{Toolset: toolset, Tool: tool, Root: root}
}

// onFile is a call on a path as written, which leads to resolved, given from the root.
func onFile(tool, written, resolved string) Call {
	call := callOf("local_fs." + tool)
	call.Args, call.Path = map[string]any{"path": written}, filepath.Join(root, resolved)
	return call
}

func run(line string) Call {
	call := callOf("local_shell.local_shell")
	call.Args, call.Command, call.Path = map[string]any{"command": line}, line, root
	return call
}

func expect(t *testing.T, policy *Policy, want Action, calls ...Call) {
	t.Helper()
	for _, call := range calls {
		if got := policy.Decide(call).Action; got != want {
			t.Errorf("%s.%s %v: got %s, want %s", call.Toolset, call.Tool, call.Args, got, want)
		}
	}
}

func TestFirstMatchDecidesAndIsNamedHoweverTheFileWasSaved(t *testing.T) {
	const clean = `{"Default_Action": "deny", "version": 1, "//": "a", "//": "b", "attention": {"allowAgentAnswers": true},
"rules": [ // in order
  {"tools": "webtools", "action": "approve", "timeout_s": 30, "on_timeout": "", "when": null},
  {"tools": "echo", "action": "allow"},
]}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide} {
		policy := mustParse(t, text)
		if d := policy.Decide(callOf("native-web.web_get")); d.Action != Approve || d.Rule.String() != "p.json:3:3" || d.Timeout != 30*time.Second {
			t.Errorf("by a rule: %+v", d)
		}
		if d := policy.Decide(callOf("github.merge")); d.Action != Deny || d.Rule.String() != "p.json:1:20" {
			t.Errorf("by default: %+v", d)
		}
	}
}

func TestWithNoDefaultActionOnlyReadsRunUnasked(t *testing.T) {
	read := onFile("read_file", "a", "a")
	read.ReadOnly = true
	expect(t, mustParse(t, `{}`), Allow, read)
	expect(t, mustParse(t, `{}`), Approve, onFile("write_file", "a", "a"), run("ls"), callOf("github.read"))
}

func TestRulesCoverEveryNameOfATool(t *testing.T) {
	for _, name := range []string{"local_shell.local_shell", "acp_terminal.exec", "acp_terminal.*", "*.exec", ".local_shell"} {
		policy := withRules(t, Allow, ruleFor(Deny, name))
		expect(t, policy, Deny, run("ls"), callOf("acp_terminal.exec"))
		expect(t, policy, Allow, callOf("local_fs.read_file"))
	}
	expect(t, withRules(t, Allow, ruleFor(Deny, "local_fs")), Deny, callOf("acp_fs.write_file"), callOf("native-fs-browse.grep"))
	browse := withRules(t, Deny, ruleFor(Allow, "native-fs-browse"))
	expect(t, browse, Allow, callOf("local_fs.grep"))
	expect(t, browse, Deny, callOf("local_fs.write_file"))
}

func TestARestrictionBindsToolsThatDoTheSameWork(t *testing.T) {
	policy := withRules(t, Allow,
		ruleFor(Allow, "local_fs.write_file", "path", "glob", "tmp/**"),
		ruleFor(Approve, "local_fs.write_file"),
		ruleFor(Deny, "local_fs.read_file", "path", "eq", ".env"),
		ruleFor(Allow, "local_fs.sed", "path", "glob", "docs/**"),
		ruleFor(Deny, "local_fs.*", "path", "glob", "vendor/**"),
		ruleFor(Allow, "local_fs.*"),
	)
	expect(t, policy, Approve, onFile("edit_file", "a", "a"), onFile("sed", "a", "a"))
	expect(t, policy, Allow, onFile("sed", "docs/a", "docs/a"), onFile("edit_file", "tmp/a", "tmp/a"))
	expect(t, policy, Deny, onFile("read_file_range", ".env", ".env"), onFile("edit_file", "vendor/a", "vendor/a"))
	expect(t, withRules(t, Deny, ruleFor(Allow, "local_fs.write_file")), Deny, onFile("edit_file", "a", "a"))
}

func TestPathsAreJudgedByWhereTheyLead(t *testing.T) {
	absolute := filepath.ToSlash(root)
	for _, when := range [][]any{
		{"path", "glob", "secret/**"}, {"path", "glob", "./secret/*"}, {"path", "glob", "**/{x,{secret,y}}/k?y"},
		{"path", "glob", absolute + "/secret/**"}, {"path", "eq", "secret/key"}, {"path", "eq", absolute + "/secret/key"},
	} {
		inside := []Call{
			onFile("read_file", "secret/key", "secret/key"),
			onFile("read_file", "src/../secret//key", "secret/key"),
			onFile("read_file", absolute+"/secret/key", "secret/key"),
			onFile("read_file", "link", "secret/key"),
		}
		linksOut := []Call{onFile("read_file", "secret/key", "../out"), onFile("read_file", absolute+"/secret/key", "../out")}
		elsewhere := onFile("read_file", "secret/../a", "a")

		deny := withRules(t, Allow, ruleFor(Deny, "local_fs", when...))
		expect(t, deny, Deny, append(linksOut, inside...)...)
		expect(t, deny, Allow, elsewhere, run("ls"))
		allow := withRules(t, Deny, ruleFor(Allow, "local_fs", when...))
		expect(t, allow, Allow, inside...)
		expect(t, allow, Deny, append(linksOut, elsewhere)...)
	}
	expect(t, withRules(t, Allow, ruleFor(Deny, "*", "path", "glob", "**/.ssh/**")), Deny,
		onFile("read_file", "link", "../.ssh/id"), onFile("list_dir", "link", "../.ssh"))
	brackets := withRules(t, Deny, ruleFor(Allow, "*", "path", "glob", "[id].ts"))
	expect(t, brackets, Allow, onFile("read_file", "[id].ts", "[id].ts"))
	expect(t, brackets, Deny, onFile("read_file", "i.ts", "i.ts"))
}

func TestAnAllowedCommandAdmitsNoOther(t *testing.T) {
	policy := withRules(t, Approve,
		ruleFor(Allow, "local_shell", "command", "glob", "git status*"),
		ruleFor(Allow, "local_shell", "command", "eq", "make && make test"),
	)
	expect(t, policy, Allow, run("git status"), run("git status --short"), run("make && make test"))
	for _, tail := range []string{"; rm x", " && rm x", " | sh", "\nrm x", " $(rm x)", " `rm x`", " > x", " & rm x", " <(rm x)"} {
		inArgs := run("git status")
		inArgs.Args["args"], inArgs.Command = tail, "git status "+tail
		expect(t, policy, Approve, run("git status"+tail), inArgs)
	}
	expect(t, policy, Approve, run("rm x/../git status"))
}

func TestADeniedCommandIsFoundAnywhereInTheLine(t *testing.T) {
	for _, when := range [][]any{{"command", "glob", "rm *"}, {"command", "eq", "rm"}} {
		policy := withRules(t, Allow, ruleFor(Deny, "local_shell", when...))
		words := run("rm")
		words.Args["args"], words.Command = []any{"x"}, "rm x"
		expect(t, policy, Deny, run("rm -r /tmp/x"), run("true;  rm\tx"), run("echo $(rm x)"), words)
		expect(t, policy, Allow, run("rmdir x"), run("echo rm x"))
	}
}

func TestOtherArgumentsAreComparedAsText(t *testing.T) {
	with := func(key string, value any) Call {
		return Call{Toolset: "mcp", Tool: "t", Root: root, Args: map[string]any{key: value}}
	}
	policy := withRules(t, Deny,
		ruleFor(Allow, "mcp", "force", "eq", "false"),
		ruleFor(Allow, "mcp", "path", "glob", "docs/*"),
		ruleFor(Allow, "mcp", "url", "glob", "https://a.example/**"),
	)
	expect(t, policy, Allow, with("force", false), with("force", []any{"x", "false"}), with("path", "./docs/a"), with("url", "https://a.example/x/y"))
	expect(t, policy, Deny, with("force", true), with("other", false), with("path", "docs/a/b"), with("url", "https://b.example/../a.example/x"))
}

func TestUnsafeFilesAreRefusedAtTheirPosition(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2}`:                                            `1:13: error: "version" cannot be 2`,
		`{"rules": [{"tools": "x"}]}`:                               `1:12: error: this item of "rules" is missing "action"`,
		`{"rules": [{"action": "allow", "whenn": []}]}`:             `1:32: error: unknown key "whenn"`,
		`{"rules": [{"action": "allow", "when": ""}]}`:              `1:40: error: "when" must be a list`,
		`{"rules": [{"action": "deny", "action": "allow"}]}`:        `1:31: error: key "action" is given twice`,
		`{"rules": [{"action": "approve", "on_timeout": "allow"}]}`: `1:48: error: "on_timeout" cannot be "allow"`,
		`{"rules": [{"action": "approve", "timeout_s": -2}]}`:       `1:47: error: "timeout_s" must be at least -1`,

		`{"rules": [{"match": "local_shell", "action": "deny"}]}`:       `1:22: error: "local_shell" is not of the form`,
		`{"rules": [{"command": ["a; b"], "action": "deny"}]}`:          `1:25: error: "a; b" holds ;`,
		`{"rules": [{"command": ["rm\u00a0*"], "action": "deny"}]}`:     `1:25: error: "rm\u00a0*" holds a no-break space`,
		`{"rules": [{"command": [], "action": "allow"}]}`:               `1:24: error`,
		`{"rules": [{"command": "", "action": "allow"}]}`:               `1:24: error`,
		`{"rules": [{"path": ["~/x"], "action": "deny"}]}`:              `1:22: error: "~/x" would never match`,
		`{"rules": [{"if": "arg.x == 1", "action": "deny"}]}`:           `1:19: error: the condition is not valid`,
		`{"rules": [` + ruleFor(Deny, "", "url", "regex", "x") + `]}`:   `1:86: error: "op" cannot be "regex"`,
		`{"rules": [` + ruleFor(Deny, "", "url", "glob", "{a,b") + `]}`: `1:103: error: "{a,b" is not a valid glob`,
	} {
		if policy, found := Parse("p.json", []byte(text)); policy != nil || len(found) != 1 || !strings.Contains(found.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, found, want)
		}
	}
}

func TestWhatHasNoEffectGetsAWarning(t *testing.T) {
	policy, found := Parse("p.json", []byte(`{"compute": {"maxTurns": 5}, "rules": [{"tool": "web_*", "action": "deny"}]}`))
	if policy == nil || len(found) != 2 || !strings.Contains(found[0].Message, "limits nothing") || !strings.Contains(found[1].Message, "never matches") {
		t.Errorf("got %v", found)
	}
}

func TestPresetsMeetTheSchema(t *testing.T) {
	for _, name := range PresetNames() {
		text, _ := PresetText(name)
		mustParse(t, string(text))
	}
	if _, ok := Preset("nope"); ok {
		t.Error("found a preset that does not exist")
	}
}

func TestTheDefaultAsksBeforeAnyChange(t *testing.T) {
	policy, ok := Preset("default")
	if !ok {
		t.Fatal("no default")
	}
	for want, names := range map[Action]string{
		Allow:   "local_fs.read_file acp_fs.read_file native-fs-browse.find_files webtools.web_get echo.echo print.print",
		Approve: "local_fs.write_file local_fs.edit_file local_fs.sed acp_fs.write_file acp_terminal.exec local_shell.local_shell webtools.web_post native-web.web_delete github.read_file",
	} {
		for name := range strings.FieldsSeq(names) {
			expect(t, policy, want, callOf(name))
		}
	}
}

func BenchmarkDecideWith100Rules(b *testing.B) {
	var rules []string
	for i := range 100 {
		rules = append(rules, ruleFor(Deny, "local_fs", "path", "glob", fmt.Sprintf("dir%d/**", i)))
	}
	policy, call := withRules(b, Approve, rules...), onFile("write_file", "src/a/b.go", "src/a/b.go")
	for b.Loop() {
		policy.Decide(call)
	}
}

func TestARestrictingPathHoldsHoweverItsAccentsAreStored(t *testing.T) {
	const joined, apart = "donn\u00e9es", "donne\u0301es"
	for written, onDisk := range map[string]string{joined: apart, apart: joined} {
		if d := withRules(t, Allow, paths(Deny, "*", written+"/**")).Decide(read(onDisk + "/a")); d.Action != Deny {
			t.Errorf("%+q does not deny %+q: %+v", written, onDisk, d)
		}
		// On Linux they are two folders.
		if d := withRules(t, Deny, paths(Allow, "*", written+"/**")).Decide(read(onDisk + "/a")); d.Action != Deny {
			t.Errorf("%+q allows %+q: %+v", written, onDisk, d)
		}
	}
}
