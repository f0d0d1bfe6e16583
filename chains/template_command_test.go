package chains

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// commandTemplate compiles the prompt_template of a tools task.
func commandTemplate(t *testing.T, tool map[string]any, text string) *Template {
	t.Helper()
	graph, found := Compile(Source{"chain.json", Text(map[string]any{"tasks": []any{
		map[string]any{"id": "run", "handler": Tools, "tools": tool, "prompt_template": text, "next": "later"},
		map[string]any{"id": "later", "handler": Noop},
	}})}, Options{})
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return graph.Tasks[0].Prompt
}

var shellTool = map[string]any{"name": "local_shell"}

func inputAndFolder(value string) *Scope {
	return &Scope{Input: value, Surroundings: Surroundings{ProjectDir: value}}
}

// Each template prints its arguments in brackets, and V in what is wanted is the value.
func TestAShellReadsEachValueAsOneWord(t *testing.T) {
	values := []string{"", "old notes.txt", "*", "a'b", `"; echo no; "`, "$(echo no)", "`echo no`", `\`, "a\nb", "-n", "x"}
	random := rand.New(rand.NewPCG(3, 4))
	for range 12 {
		value := ""
		for range 8 {
			value += string([]rune("'\"\\$`(){} \n\t#!~*;&|<>=aé")[random.IntN(24)])
		}
		values = append(values, value)
	}
	const show = `printf '[%s]' `
	for text, want := range map[string]string{
		show + `{{.input}} a{{.input}}b {{project:dir}}`:                      "[V][aVb][V]",
		show + `{{project:dir}} '{{project:dir}}'`:                            "[V][V]",
		show + `'{{.input}}' 'a {{.input}} b' "{{.input}}" "a {{.input}} b"`:  "[V][a V b][V][a V b]",
		show + `"$(printf '%s.' {{.input}} "{{.input}}" '{{.input}}')"`:       "[V.V.V.]",
		show + `{{shellquote .input}} {{quote .input}} {{squote .input "b"}}`: "[V][V][V][b]",
		show + `"{{shellquote .input}}" "{{.input | quote}}"`:                 "[V][V]",
		show + `{{printf "--a=%s %s" (shellquote .input) .input}}`:            "[--a=V][V]",
		show + `{{list (shellquote .input) "b c" | join " "}}`:                "[V][b c]",
		show + `{{$q := shellquote .input}}{{.later | default $q}}`:           "[V]",
		show + `{{range list .input 1}} {{.}}{{end}} {{.later}} {{.later.a}}`: "[V][1]",
		show + `{{raw "a b"}} {{.input}} # {{.input}}`:                        "[a][b][V]",
		show + `${{.input}} "${{.input}}" "\{{.input}}" \${{.input}}`:         `[$V][$V][\V][$V]`,
		`v={{.input}}; ` + show + `"$v{{.input}}" "${v}"{{.input}}`:           "[VV][VV]",
		"cat <<END\n[{{.input}}]$nothing{{.input}}.\nEND":                     "[V]V.\n",
		"cat <<'END'\n[{{.input}}]\nEND\n" + show + "{{.input}}":              "[V]\n[V]",
		"cat <<END\n$(" + show + "{{.input}})\nEND":                           "[V]\n",
		`sh -c "` + show + `{{.input}} '{{.input}}' {{shellquote .input}}"`:   "[V][V][V]",
		`env sh -ec 'printf "[%s]" "{{.input}}" "$1"' sh {{.input}}`:          "[V][V]",
		`eval printf "'[%s]'" {{.input}}`:                                     "[V]",
		`(trap "` + show + `{{.input}}" EXIT)`:                                "[V]",
		"sh <<END\n" + show + "{{.input}}\nEND":                               "[V]",
	} {
		template := commandTemplate(t, shellTool, text)
		for _, shell := range []string{"sh", "bash"} {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			var script, wanted strings.Builder
			for _, value := range values {
				line, err := template.Render(inputAndFolder(value))
				if err != nil {
					t.Fatalf("%s with %q: %v", text, value, err)
				}
				script.WriteString(line + "\n")
				wanted.WriteString(strings.ReplaceAll(want, "V", value))
			}
			command := exec.Command(shell, "-c", script.String())
			command.Dir = t.TempDir()
			if got, err := command.CombinedOutput(); string(got) != wanted.String() || err != nil {
				t.Errorf("%s: %s\n got %q, %v\nwant %q", shell, text, got, err, wanted.String())
			}
		}
	}
}

func TestCommandLines(t *testing.T) {
	for text, want := range map[string]string{
		" {{.input}}\n":                                     " ls -l\n",
		`{{project:dir}}`:                                   "ls -l",
		`{{$c := .input}}{{$c | trim}}`:                     "ls -l",
		`{{with .later}}{{.}}{{else}}{{.input}}{{end}}`:     "ls -l",
		`{{shellquote .input}}`:                             "'ls -l'",
		`{{.later}} "{{.input}}"`:                           ` "ls -l"`,
		`{{printf "echo %s" (shellquote .input) | trim}}`:   "echo 'ls -l'",
		`{{cat "echo" (shellquote .input)}}`:                "'echo' 'ls -l'",
		`{{.input}}/run -v`:                                 "'ls -l'/run -v",
		`ssh -p 22 {{.input}} "rm {{.input}}"`:              `ssh -p 22 'ls -l' "rm 'ls -l'"`,
		`grep ssh a {{.input}}`:                             "grep ssh a 'ls -l'",
		`flock lock grep -c {{.input}} a`:                   "flock lock grep -c 'ls -l' a",
		`echo {{.input}} | sh`:                              "echo 'ls -l' | sh",
		`cat {{.input}} | sh`:                               "cat 'ls -l' | sh",
		`echo "echo {{len .input}}" | sh`:                   `echo "echo 5" | sh`,
		`{{printf "echo %s %q | wc" .input .input}}`:        "echo 'ls -l' 'ls -l' | wc",
		`{{printf "echo %s" (printf "a %s" .input)}}`:       "echo 'a ls -l'",
		`echo {{printf "a %s" .input}}`:                     "echo 'a ls -l'",
		`{{print .input " | wc" | raw}}`:                    "ls -l | wc",
		`{{.input | replace "l" "m"}}`:                      "ms -m",
		`{{raw .input}} {{""}} | wc`:                        "ls -l '' | wc",
		`sh -c {{.input}}`:                                  "sh -c 'ls -l'",
		`curl -d '{"a": {{quote .input}}}'`:                 `curl -d '{"a": "ls -l"}'`,
		`ssh host "rm {{shellquote .input}}"`:               `ssh host "rm 'ls -l'"`,
		`echo $'\n{{.input}}'`:                              `echo $'\n''ls -l'$''`,
		`echo $(({{len .input}} + 1)) ${a:-{{len .input}}}`: "echo $((5 + 1)) ${a:-5}",
		`echo {1..{{len .input}}}`:                          "echo {1..5}",
		"echo `cat {{.input}}`":                             "echo `cat 'ls -l'`",
	} {
		if got, err := commandTemplate(t, shellTool, text).Render(inputAndFolder("ls -l")); got != want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", text, got, err, want)
		}
	}
}

func TestAHistoryAloneIsTheLine(t *testing.T) {
	scope := &Scope{Input: &history{[]message{{"user", "ls -l"}}}}
	for text, want := range map[string]string{"{{.input}}": "ls -l", "echo {{.input}}": "echo 'ls -l'"} {
		if got, err := commandTemplate(t, shellTool, text).Render(scope); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAValueThatCannotBeQuotedIsRefused(t *testing.T) {
	for _, c := range []struct{ text, value, want string }{
		{"cat <<END\n{{.input}}\nEND", "a\nEND\necho no", "end the command line's here-document"},
		{"cat <<'END'\nE{{.input}}{{.input}}\nEND\ncat <<ENN\nE{{.input}}{{.input}}\nENN", "N", "here-document"},
		{"echo $(cat <<'END'\n{{.input}}\nEND\n)", "END)", "here-document"},
		{"cat <<-END\n{{.input}}\nEND", "a\n\tb", "would drop its tabs"},
		{"cat <<{{.input}}\na\n", "END", "cannot be read"},
		{"echo `cat {{.input}}`", "a`b", "backquotes"},
		{"echo $(({{.input}}))", "a[$(echo no)]", "only a whole number"},
		{"[[ {{.input}} -gt 1 ]]", "a[$(echo no)]", "only a whole number"},
		{"echo ${a[{{.input}}]}", "a", "only a whole number"},
		{`echo "${a:-{{.input}}}"`, "a}b", "within ${…}"},
		{"{{.later}} {{.input}}", "ls -l", "command's name; write raw"},
		{"{{if .later}}cat {{end}}{{.input}}", "ls -l", "command's name; write raw"},
		{"{{.input}} | wc", "/bin/ls src/a", "command's name; write raw"},
		{"{{.input}} | wc", "./run a", "command's name; write raw"},
		{"{{.input}} ls | wc", "", "command's name; write raw"},
		{"A=1 timeout 5 {{.input}} | wc", "seq 3", "command's name; write raw"},
		{`sh -c "{{.input}} | wc"`, "seq 3", "command's name; write raw"},
		{`echo "echo {{.input}}" | sh`, "a; b", "opt out with raw"},
		{`printf 'echo %s' {{.input}} | cat | sudo bash -s`, "a; b", "opt out with raw"},
		{"cat <<END | sh\necho {{.input}}\nEND", "a; b", "opt out with raw"},
		{`eval "$(echo echo {{.input}})"`, "a; b", "opt out with raw"},
		{`bash <(echo echo {{.input}})`, "a; b", "opt out with raw"},
		{`c="echo {{.input}}"; sh -c "$c"`, "a; b", "opt out with raw"},
		{`{{print "echo " (shellquote .input)}}`, "a", "opt out with raw"},
		{`{{printf "echo %s %s" (shellquote .input) .input | trim}}`, "a", "opt out with raw"},
		{`{{print "echo " .input}}`, "a", "opt out with raw"},
		{`{{$c := printf "echo %s" .input}}{{$c}}`, "a", "opt out with raw"},
		{`{{"echo X" | replace "X" .input}}`, "a", "opt out with raw"},
		{"echo {{.input}}", "a\x00b", "NUL"},
		{"echo '{{.input}}", "a", "cannot be read"},
		{"echo {{.input}}", strings.Repeat("a", 1<<20), "limit of 256 KiB"},
	} {
		if got, err := commandTemplate(t, shellTool, c.text).Render(inputAndFolder(c.value)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %.40q = %.80q, %v; want an error with %q", c.text, c.value, got, err, c.want)
		}
	}
}

func TestOnlyACommandLineIsQuoted(t *testing.T) {
	const quoted, plain = "echo 'a b'", "echo a b"
	for _, c := range []struct {
		tool    map[string]any
		format1 bool
		want    string
	}{
		{map[string]any{"name": "acp_terminal", "tool_name": "exec"}, false, quoted},
		{map[string]any{"name": "local_shell", "args": map[string]any{"cwd": "src"}}, false, quoted},
		{map[string]any{"name": "local_shell", "args": map[string]any{"command": "cat"}}, false, plain},
		{map[string]any{"name": "echo"}, false, plain},
		{shellTool, true, plain},
	} {
		for _, text := range []string{"echo {{.input}}", "echo {{project:dir}}"} {
			scope := inputAndFolder("a b")
			scope.Format1 = c.format1
			if got, err := commandTemplate(t, c.tool, text).Render(scope); got != c.want || err != nil {
				t.Errorf("%v: %s = %q, %v; want %q", c.tool, text, got, err, c.want)
			}
		}
	}
}

func TestALineThatAnEarlierTaskBuildsIsQuoted(t *testing.T) {
	for fields, want := range map[string]string{
		``:                                       "rm 'a b'",
		`, "input_var": "line"`:                  "rm 'a b'",
		`, "prompt_template": "{{.tasks.line}}"`: "rm 'a b'",
		`, "input_var": "input"`:                 "rm a b",
		`, "prompt_template": "echo {{.line}}"`:  "rm a b",
	} {
		graph, found := Compile(Source{"chain.json", `{"tasks": [
			{"id": "line", "handler": "noop", "prompt_template": "rm {{.input}}", "next": "run"},
			{"id": "run", "handler": "tools", "tools": {"name": "local_shell"}` + fields + `}]}`}, Options{})
		if err := found.Err(); err != nil {
			t.Fatal(err)
		}
		if got, err := graph.Tasks[0].Prompt.Render(inputAndFolder("a b")); got != want || err != nil {
			t.Errorf("with %s: got %q, %v; want %q", fields, got, err, want)
		}
	}
}
