package chains

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// Sprig is right for ASCII, and any other letter must count as one of those does.
func TestTextFunctionsWorkOnCharacters(t *testing.T) {
	widen := strings.NewReplacer("a", "à", "b", "Å", "c", "語", "d", "🙂")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := ""
		for range random.IntN(24) {
			text += string("abcde  "[random.IntN(7)])
		}
		width, offset := random.IntN(14)-1, random.IntN(20)-1
		for name, args := range map[string][]any{
			"abbrev": {width}, "abbrevboth": {offset, width}, "wrap": {width}, "wrapWith": {width, "|"}, "nospace": nil, "initials": nil,
		} {
			call := func(function any, text string) string {
				var in []reflect.Value
				for _, arg := range append(args, text) {
					in = append(in, reflect.ValueOf(arg))
				}
				return reflect.ValueOf(function).Call(in)[0].String()
			}
			want := widen.Replace(call(sprigFunctions()[name], text))
			if got := call(new(renderer).function(name), widen.Replace(text)); got != want {
				t.Fatalf("%s %v %q = %q, want %q", name, args, widen.Replace(text), got, want)
			}
		}
	}
}

func TestNoFunctionGivesBrokenText(t *testing.T) {
	wantErrors(t, &Scope{}, map[string]string{`{{b64dec "/w=="}}`: "not UTF-8", `{{b32dec "74======"}}`: "not UTF-8"})
	wantTexts(t, &Scope{Input: "élan Über"}, map[string]string{
		`{{.input | b64enc | b64dec}}`: "élan Über",
		`{{swapcase .input}}`:          "ÉLAN üBER",
		`{{camelcase .input}}`:         "ÉlanÜber",
		`{{snakecase .input}}`:         "élan_über",
		`{{title .input | untitle}}`:   "élan über",
	})
}
