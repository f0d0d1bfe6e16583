package chains

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

func TestAnyTemplateCanBeStopped(t *testing.T) {
	stop := errors.New("stop")
	for _, text := range []string{
		`{{range 100000000000}}{{end}}`,
		`{{range 100000000000}}{{continue}}{{end}}`,
		`{{define "d"}}{{if .}}{{template "d" sub . 1}}{{template "d" sub . 1}}{{end}}{{end}}{{template "d" 99}}`,
		`{{regexMatch "(a?){900}b" .input}}`,
		`{{regexFindAll "a*b|a" .input -1}}`,
		`{{regexReplaceAll "a*b|a" .input ""}}`,
		`{{$l := list}}{{range 99}}{{$l = list $l $l}}{{end}}{{eq $l $l}}`,
		`{{range 100000000000}}{{if contains "b" $.input}}{{end}}{{end}}`,
	} {
		polls := 0
		scope := &Scope{Input: strings.Repeat("a", 1<<20), Stopped: func() error {
			if polls++; polls > 20 {
				return stop
			}
			return nil
		}}
		if _, err := taskWith(t, "print", text).Print.Render(scope); !errors.Is(err, stop) {
			t.Errorf("%s: err = %v", text, err)
		}
	}
}

func TestAHugeValueIsRefusedBeforeItIsBuilt(t *testing.T) {
	scope := &Scope{Input: strings.Repeat("a\n", 50_000)}
	for _, call := range []string{
		`until 1000000000`, `until -1000000000`, `untilStep -9223372036854775807 9223372036854775807 2`, `seq 1000000000`,
		`repeat 2000000000 "abcd"`, `repeat 9223372036854775807 "abcd"`, `indent 100000 .input`, `nindent 100000 .input`,
		`replace "a" .input .input`, `replace "" .input .input`, `wrapWith 1 .input .input`,
		`randAlpha 2000000000`, `randBytes 2000000000`, `printf "%2000000000d" 1`, `printf "%.*f" 2000000000 1`,
		`regexReplaceAll "(?s).+" .input (repeat 10000 "$0")`, `add "1e999999999" 1`, `round 1 2000000000`,
	} {
		template := taskWith(t, "print", "{{len ("+call+")}}").Print
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := template.Render(scope)
		runtime.ReadMemStats(&after)
		if built := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "the limit of") || built > 16<<20 {
			t.Errorf("%s: built %d bytes, err = %v", call, built, err)
		}
	}
}

func TestWhatGrowsInALoopMeetsALimit(t *testing.T) {
	const shared = `{{$l := list .input}}{{range 99}}{{$l = list $l $l}}{{end}}`
	const nested = `{{$l := list}}{{range 5000}}{{$l = list $l}}{{end}}`
	wantErrors(t, &Scope{Input: strings.Repeat("a", 1<<20)}, map[string]string{
		`{{range 1000}}{{$.input}}{{end}}`:                                         "limit of 256 MiB",
		`{{$s := "a"}}{{range 99}}{{$s = print $s $s}}{{end}}`:                     "limit of 256 MiB",
		`{{len (join .input (until 1000))}}`:                                       "limit of 256 MiB",
		`{{$l := list}}{{range 1000}}{{$l = append $l (repeat 2 $.input)}}{{end}}`: "limit of 256 MiB",
		`{{$l := list 1}}{{range 99}}{{$l = concat $l $l $l $l $l $l}}{{end}}`:     "limit of 10,000,000 items",
		`{{$n := 2}}{{range 99}}{{$n = mul $n $n}}{{end}}`:                         "limit of 1,000 digits",
		`{{define "d"}}{{template "d"}}{{end}}{{template "d"}}`:                    "limit of 20,000",
		shared + `{{$l}}`:          "limit of 256 MiB",
		shared + `{{deepCopy $l}}`: "limit of 256 MiB",
		nested + `{{toJson $l}}`:   "limit of 1,000",
		nested + `{{eq $l $l}}`:    "limit of 1,000",
	})
}

func TestWhatWasLetGoDoesNotCount(t *testing.T) {
	wantTexts(t, &Scope{Input: strings.Repeat("a", 1<<20)}, map[string]string{
		`{{$s := ""}}{{range 40}}{{$s = print $s $.input}}{{end}}{{len $s}}`: "41943040",
		`{{$l := list}}{{range 5000}}{{$l = append $l .}}{{end}}{{len $l}}`:  "5000",
	})
}

func TestTheLargestInputCanBePrinted(t *testing.T) {
	input := strings.Repeat("a line of text.\n", 4<<20)
	got, err := taskWith(t, "print", `{{.input}}{{.input | replace "a" "b" | toJson}}`).Print.Render(&Scope{Input: input})
	if want := 2*len(input) + 4<<20 + 2; len(got) != want || err != nil {
		t.Errorf("got %d bytes, %v; want %d", len(got), err, want)
	}
}
