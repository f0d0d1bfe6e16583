package chains

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

func TestAStoppableSearchFindsWhatGosDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, parts ...string) (text string) {
		for range random.IntN(most + 1) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	r := newRenderer(&Template{}, &Scope{})
	for range 5000 {
		expression := some(4, "a", "b", "é", "a*", "(b+)", "(?P<n>.)", "|", "^", "$", `\b`, `\B`, "(?m)", "(?i)", `\s?`, `\Q.`)
		text, most := some(8, "a", "b", "A", "é", " ", "\n", ".", "\xff"), random.IntN(5)-1
		re := regexp.MustCompile(expression)
		if got, err := r.findAll(expression, text, most); !slices.Equal(got, re.FindAllString(text, most)) || err != nil {
			t.Fatalf("find %d of %q in %q = %q, %v", most, expression, text, got, err)
		}
		if got, err := r.splitAt(expression, text, most); !slices.Equal(got, re.Split(text, most)) || err != nil {
			t.Fatalf("split %q at %q into %d = %q, %v", text, expression, most, got, err)
		}
		if got, err := r.replaceAll(expression, text, "<$0|$1|${n}>"); got != re.ReplaceAllString(text, "<$0|$1|${n}>") || err != nil {
			t.Fatalf("replace %q in %q = %q, %v", expression, text, got, err)
		}
	}
}
