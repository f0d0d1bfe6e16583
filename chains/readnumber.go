package chains

import (
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ErrUnclearNumber is the error for a text that does not plainly state one number.
var ErrUnclearNumber = errors.New("it does not state exactly one number")

var (
	// numeral takes in every digit and inner separator, so that "1,5" and "1.2.3" are refused whole.
	numeral     = regexp.MustCompile(`[-+]?\p{Sc}?[-+]?(\d+|\.\d+)([.,_']\d+)*([eE][-+]?\d+)?`)
	plainNumber = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?([eE][-+]?\d{1,3})?$`)
	// scale is the "/10" of a score. Other slashes may be fractions or dates.
	scale = regexp.MustCompile(`^\s*(/|out of)\s*(5|10|20|100)\b`)
	// qualifiers are words that make a number beside them mean something else, or that are a second number.
	qualifiers = regexp.MustCompile(`(?i)[<>≤≥≠±?]|n['’]t\b|\b(not|no|never|cannot|unable|neither|nor|than|least|most|over|under|above|below|up to|or|between|` +
		`n/a|unknown|error|except|if|unless|minus|negative|plus|half|dozens?|hundreds?|thousands?|[mb]illions?|trillions?|k|bn|` +
		`zero|none|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty)\b`)
	// leadIn and tail are how a sentence gives a number as its answer, where "Error 404" only mentions one.
	leadIn = regexp.MustCompile(`(?i)(^|[:=.!,;\n]|\b(is|are|was|were|be|it's|it|this|a|about|around|approximately|roughly|exactly|` +
		`say|has|have|contains|found|count(ed)?|score[ds]?|rat(ing|ed)|grade|answer|result|total|sum))[\s*_"'\x60(\[{#>]*$`)
	tail       = regexp.MustCompile(`^%?[*_"'\x60)\]}]*( +\pL+){0,4}[\s*_"'\x60)\]}]*($|[.!,;:(\n—-])`)
	minusSigns = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u2010", "-", "\u2011", "-")
)

// ReadNumber gives the one number that a text states, in plain decimal. It may have a sign,
// a currency, commas between thousands, a score's "/10", and words that give it as the answer.
func ReadNumber(text string) (json.Number, error) {
	const longest = 400 // digits
	text = minusSigns.Replace(text)
	at := numeral.FindStringIndex(text)
	if at == nil || at[1]-at[0] > longest {
		return "", ErrUnclearNumber
	}
	before, after := text[:at[0]], text[at[1]:]
	written := strings.Map(withoutCurrency, text[at[0]:at[1]])
	value, ok := new(big.Rat), plainNumber.MatchString(written)
	if ok {
		_, ok = value.SetString(strings.ReplaceAll(written, ",", ""))
	}
	if !ok {
		return "", ErrUnclearNumber
	}
	if outOf := scale.FindStringSubmatch(after); outOf != nil {
		if most, _ := new(big.Rat).SetString(outOf[2]); value.Cmp(most) <= 0 {
			after = " " + after[len(outOf[0]):]
		}
	}
	if !standsAlone(before, after) {
		return "", ErrUnclearNumber
	}
	places, _ := value.FloatPrec() // a decimal has an end
	return json.Number(value.FloatString(places)), nil
}

func withoutCurrency(r rune) rune {
	if unicode.Is(unicode.Sc, r) {
		return -1
	}
	return r
}

// standsAlone reports whether the text around a numeral leaves its meaning as it is.
func standsAlone(before, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	rest := before + " " + after
	return !slices.ContainsFunc([]rune{previous, next}, unicode.IsLetter) && next != '+' &&
		!strings.HasSuffix(strings.TrimSpace(before), "-") && // a sign, a dash or a bullet
		leadIn.MatchString(before) && tail.MatchString(after) &&
		!strings.ContainsFunc(rest, unicode.IsNumber) && !qualifiers.MatchString(rest)
}
