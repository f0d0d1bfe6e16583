package chains

import (
	"strings"
	"testing"
)

// inputScope is testScope with a JSON input.
func inputScope(t *testing.T, input string) *Scope {
	t.Helper()
	scope := testScope()
	var err error
	if scope.Input, err = DecodeJSON([]byte(input)); err != nil {
		t.Fatal(err)
	}
	return scope
}

func wantTexts(t *testing.T, scope *Scope, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got, err := taskWith(t, "print", text).Print.Render(scope); got != want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", text, got, err, want)
		}
	}
}

// wantErrors takes a part of each template's error.
func wantErrors(t *testing.T, scope *Scope, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got, err := taskWith(t, "print", text).Print.Render(scope); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %.80q, %v\nwant an error with %q", text, got, err, want)
		}
	}
}

const order = `{"amout": 3, "note": null, "name": "Ada", "rows": [{"a": 1}, {"b": 2}]}`

func TestPrintingAMissingFieldFails(t *testing.T) {
	const amount = `the field "amount" is missing; did you mean "amout"?`
	wantErrors(t, inputScope(t, order), map[string]string{
		"You owe\n {{.input.amount}}":                              `print:2:4: .input.amount: ` + amount,
		`{{.input.amount.net}}`:                                    amount,
		`{{.input.amount | upper | quote}}`:                        amount,
		`{{toJson .input.amount}}`:                                 amount,
		`{{printf "%v %v" .input.amount 1}}`:                       amount,
		`{{add .input.amount 1}}`:                                  amount,
		`{{len .input.amount}}`:                                    amount,
		`{{index .input "amount"}}`:                                amount,
		`{{get .input "amount"}}`:                                  amount,
		`{{(.input).amount}}`:                                      amount,
		`{{$x := .input.amount}}{{$x}}`:                            amount,
		`{{$x := .input}}{{$x.amount}}`:                            amount,
		`{{with .input}}{{.amount}}{{end}}`:                        amount,
		`{{define "d"}}{{.}}{{end}}{{template "d" .input.amount}}`: amount,
		`{{range .input.amount}}{{else}}none{{end}}`:               amount,
		`{{or .input.sum .input.amount}}`:                          amount,
		`{{coalesce .input.amount .input.sum}}`:                    amount,
		`{{.input.note | default .input.amount}}`:                  amount,
		`{{ternary .input.amount 1 true}}`:                         amount,
		`{{$_ := set (dict) "k" .input.amount}}`:                   amount,
		`{{with list 1 .input.amount}}{{.}}{{end}}`:                amount,
		`{{if gt .input.amount 100}}large{{else}}small{{end}}`:     amount,
		`{{.input.total}}`:                                         `there is only "amout", "name", "note"`,
		`{{range .input.rows}}{{.a}}{{end}}`:                       `"a" is missing`,
		`{{index .input.rows 2}}`:                                  `a list of 2 has no item at the number 2`,
		`{{.input.note.text}}`:                                     `null has no field "text"`,
		`{{.input.name.first}}`:                                    `the text "Ada" has no field "first"`,
		`{{.chat.Mesages}}`:                                        `no field "Mesages"`,
		`{{.shell.stdot}}`:                                         `did you mean "stdout"?`,
		`{{.shel}}`:                                                `no task or variable is called "shel"; did you mean "shell"?`,
		`{{.shel_error}}`:                                          `no task or variable is called "shel_error"`,
		`{{$t := .tasks}}{{$t.shel}}`:                              `no task is called "shel"`,
		`{{with .vars}}{{.limt}}{{end}}`:                           `did you mean "limit"?`,
		`{{range .input.rows}}{{.first}}{{end}}`:                   `"first" is missing`, // a task's name, but not here
		`{{fromJson .input.name}}`:                                 `the text "Ada" is not JSON`,
	})
}

func TestAMissingFieldCanBeTestedFor(t *testing.T) {
	wantTexts(t, inputScope(t, order), map[string]string{
		`{{if .input.a.b.c}}x{{else}}no{{end}} {{with .nope.b}}x{{else}}no{{end}}`:     "no no",
		`{{if .input.note.a}}x{{else if .input.name.a}}y{{else}}no{{end}}`:             "no",
		`{{.input.a.b | default 0}} {{default "d" (index .input.rows 7 "a")}}`:         "0 d",
		`{{.input.a | trim | upper | default "d"}}`:                                    "d",
		`{{or .input.a .input.name}} {{if and .input.a .input.a.b}}x{{end}}`:           "Ada ",
		`{{not .input.a}} {{empty .input.a.b}} {{any .input.a 1}} {{all .input.a 1}}`:  "true true true false",
		`{{coalesce .input.a .input.note "c"}} {{ternary "y" "n" .input.a}}`:           "c n",
		`{{hasKey .input "a"}} {{hasKey .input.a "b"}} {{dig "b" "d" .input.a}}`:       "false false d",
		`{{eq .input.a "x"}} {{ne .input.a "x"}} {{has 1 .input.a}}`:                   "false true false",
		`{{$x := .input.a}}{{if $x}}{{$x}}{{end}}{{kindIs "invalid" $x}}`:              "true",
		`{{define "d"}}{{with .}}x{{else}}no{{end}}{{end}}{{template "d" .input.a.b}}`: "no",
		`{{with fromJson .input.name}}x{{else}}no{{end}}`:                              "no",
	})
}

func TestNullAndWhatHasNotRunPrintNothing(t *testing.T) {
	scope := inputScope(t, order)
	scope.Tasks["shell"] = commandResult{"exit_code": 0, "stdout": "", "stderr": "", "success": true}
	for _, read := range []string{
		".input.note", ".first", ".first.a.b", ".tasks.each", `(index . "each" "a" 0)`, ".a_error", ".last_error",
		".previous_output.a", ".shell.error", ".shell.signal", ".shell.truncated", "(first .first)",
	} {
		cases := map[string]string{}
		for _, form := range []string{
			`{{X}}`, `{{X | upper}}`, `{{printf "%s%v%d%.2f" X X X X}}`, `{{print X X}}`, `{{toString X}}`, `{{join "," X}}`,
			`{{quote X}}`, `{{range X}}x{{end}}`, `{{$v := X}}{{html $v}}`,
		} {
			cases["<"+strings.ReplaceAll(form, "X", read)+">"] = "<>"
		}
		wantTexts(t, scope, cases)
	}
	wantTexts(t, scope, map[string]string{`{{toJson .input.note}} {{len .first}} {{add .first 1}} {{append .first 1}}`: "null 0 1 [1]"})
}

func TestATasksNameIsMissingFromAToolsResult(t *testing.T) {
	_, err := taskWith(t, "output_template", "{{.first}}").OutputTemplate.RenderWith(testScope(), map[string]any{"last": 1})
	if err == nil || !strings.Contains(err.Error(), `output_template:1:3: .first: the field "first" is missing`) {
		t.Errorf("err = %v", err)
	}
}

func TestAVariablesMacroFailsIfItWasNotSet(t *testing.T) {
	wantErrors(t, &Scope{}, map[string]string{`{{var:limit}}`: `no variable is called "limit"`})
	wantTexts(t, &Scope{}, map[string]string{`{{var:limit|none}}`: "none"})
	wantTexts(t, &Scope{Format1: true}, map[string]string{`<{{var:limit}}>`: "<>"})
}

func TestAStepOfFormat1RendersAsItDid(t *testing.T) {
	scope := inputScope(t, order)
	scope.Format1 = true
	wantTexts(t, scope, map[string]string{
		`{{.input.amount}} {{.nope.a}} {{range .input.a}}{{end}}{{.a.list}}`:    "<no value> <no value> [3 1 2]",
		`{{add "x" 1}} {{printf "%d %.1f" "x" 2}} {{toJson "<"}} {{var:model}}`: `1 %!d(string=x) 2.0 "\u003c" m1`,
	})
}
