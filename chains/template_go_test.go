package chains

import (
	"strings"
	"testing"
	"text/template"
)

// Go's executor with Sprig's own functions is the reference, wherever nothing is missing and no list is printed.
func TestTemplatesMeanWhatTheyDoInGo(t *testing.T) {
	scope := testScope()
	for _, text := range []string{
		`a {{- " b" -}} c{{/* d */}} {{1}} {{0x1F}} {{'e'}} {{1.5}} {{.5}} {{1_000}} {{true}}`,
		`{{range $i, $v := .a.list}}{{if eq $v 1}}{{continue}}{{end}}{{$i}}={{$v}} {{end}}`,
		`{{range .a.list}}{{range 3}}{{if .}}{{break}}{{end}}x{{end}}{{.}}{{end}}`,
		`{{range .a.list}}{{range 0}}{{else}}{{continue}}{{end}}{{.}}{{end}}`,
		`{{range $k, $v := .vars}}{{$k}}{{$v}}{{else}}none{{end}}{{range list}}{{else}}{{.input}}{{end}}`,
		`{{$i := 9}}{{$v := 9}}{{range $i, $v = .a.list}}{{end}}{{$i}}{{$v}}`,
		`{{$x := 1}}{{if true}}{{$x := 2}}{{$x = 3}}{{end}}{{$x}}{{with $y := 4}}{{$x = $y}}{{end}}{{$x}}`,
		`{{$x := 1}}{{range 2}}{{$x}}{{$x := 5}}{{$x}}{{end}}{{($z := 7)}}{{$z}}{{add ($w := 1) $w}}{{$w}}`,
		`{{with 0}}a{{else with .input}}{{.}}{{$.index}}{{end}}`,
		`{{block "b" .a}}{{$.n}}{{end}}{{template "b" dict "n" 5}}`,
		`{{and 1 0 (fail "x")}} {{or 0 "" "a" (fail "x")}} {{2 | and 1}} {{not 1}} {{len .input}} {{index .input 0}}`,
		`{{print 1 2 "a" 3 true}}{{println 1 "a"}}{{html "<" 1}}{{js "'"}}{{urlquery "a b"}}`,
		`{{printf "%5s|%-5s|%.2s|%q|%x|%05d|%+d|%c|%t|%e|%8.3f|%*d|%[1]s" "a" "b" "héllo" "q" "hi" 3 4 65 true 1.5 2.25 3 7}}`,
		`{{(index .chat.Messages 0).Role}} {{.shell.Stdout}} {{(toDate "2006" "2031").AddDate 1 0 0 | unixEpoch}} {{(semver "1.2.3").Minor}}`,
		`{{seq 3}}|{{seq 0}}|{{seq 2 2}}|{{seq 5 2}}|{{seq 1 2 6}}|{{seq 1 2 7}}|{{seq 7 -3 1}}|{{seq 1 -1 3}}|{{seq 3 1 1}}`,
		`{{toJson (until -2)}}{{toJson (until 0)}}{{toJson (untilStep 1 7 3)}}{{toJson (untilStep 7 1 -4)}}{{toJson (untilStep 1 7 0)}}`,
		`{{toJson (chunk 2 .a.list)}}{{toJson (sortAlpha .a.list)}}{{toJson (uniq (list 1 "1" 1 (list 1) (list 1)))}}{{(split "," "a,b")._1}}`,
		`{{toJson (merge (dict "a" 1) (dict "a" 2 "b" 3))}}{{toJson (dict "a")}}{{toJson (omit .a "n")}}{{toJson (pluck "n" .a)}}`,
		`{{quote "a\"" nil 1}} {{squote "a" 1}} {{cat "a" nil 1}} {{join "-" (list 1 nil 2)}} {{join "-" "a"}} {{b64dec "aGk="}}`,
		`{{trimAll "é-" "-éaé-b-"}} {{wrapWith 2 "|" "abcde"}} {{indent 2 "a\nb"}} {{duration "95"}} {{plural "a" "b" 1}} {{toJson (rest .a.list)}} {{last .a.list}}`,
	} {
		var want strings.Builder
		data := map[string]any{"input": scope.Input, "index": scope.Index, "vars": scope.Vars}
		for name, value := range scope.Tasks {
			data[name] = value
		}
		if err := template.Must(template.New("").Funcs(sprigFunctions()).Parse(text)).Execute(&want, data); err != nil {
			t.Fatal(err)
		}
		wantTexts(t, scope, map[string]string{text: want.String()})
	}
}

func TestNoFunctionPanicsOnAnyArguments(t *testing.T) {
	operands := []string{"", "nil", `"a"`, "-1", ".a", ".a.list", ".first", ".nope"}
	for _, name := range functionNames() {
		for i, a := range operands {
			for count := range 4 {
				text := "{{ " + name + strings.Repeat(" "+a, count) + " " + operands[(i+count)%len(operands)] + "}}"
				compiled := new(site).compileTemplate("print", text)
				got, _ := compiled.Render(testScope())
				if !strings.HasPrefix(name, "type") && (strings.Contains(got, "<nil>") || strings.Contains(got, "map[")) {
					t.Errorf("%s = %q", text, got)
				}
			}
		}
	}
}

func TestACutSplitsNoCharacter(t *testing.T) {
	wantTexts(t, testScope(), map[string]string{
		`{{trunc 2 "héllo"}} {{trunc 9 "hé"}} {{trunc -3 "héllo"}} {{trunc -9 "hé"}}`: "h hé llo hé",
		`{{substr 0 2 "héllo"}} {{substr 2 4 "héllo"}} {{substr 3 -1 "héllo"}}`:       "h él llo",
	})
}

func TestAHistoryInAListPrintsAsItsLastMessage(t *testing.T) {
	wantTexts(t, testScope(), map[string]string{
		`{{$l := list 1.50 (dict "a" .chat)}}{{$l}} {{len (last $l).a.Messages}}`: `[1.50,{"a":"hello"}] 2`,
	})
}
