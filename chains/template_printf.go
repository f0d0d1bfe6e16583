package chains

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/catena/catena/chains/internal/shellline"
)

// directivePattern reads what follows a "%": flags, a width, a precision, an argument's number and a verb.
var directivePattern = sync.OnceValue(func() *regexp.Regexp {
	const size = `((?:\[\d+\])?\*|\d*)`
	return regexp.MustCompile(`(?s)^([-+# 0]*)` + size + `(?:(\.)` + size + `)?(\[\d+\])?(.?)`)
})

// readDirective gives the parts of [directivePattern]. Most directives are a verb alone, and need no search.
func readDirective(text string) []string {
	if text != "" && strings.Contains(letters, text[:1]) {
		return []string{text[:1], "", "", "", "", "", text[:1]}
	}
	return directivePattern().FindStringSubmatch(text)
}

// maxWidth is Go's own.
const maxWidth = 1_000_000

// printf is Go's, one directive at a time. Where Go's would print a complaint
// such as %!d(string=a) in the text, it fails.
func (r *renderer) printf(format string, values ...any) (any, error) {
	b, args := r.newText(), printfArgs{values: values}
	b.marked = r.source.lines[r.calling] == lineFormatted
	for b.err == nil {
		text, rest, found := strings.Cut(format, "%")
		b.write(text)
		if !found {
			break
		}
		parts := readDirective(rest)
		format = rest[len(parts[0]):]
		if err := r.writeDirective(b, parts, &args); err != nil {
			return nil, fmt.Errorf("%%%.20s: %w", parts[0], err)
		}
	}
	if b.err == nil && !args.numbered && args.next < len(values) {
		return nil, fmt.Errorf("the format prints %d of the %d values", args.next, len(values))
	}
	return b.result()
}

type printfArgs struct {
	values   []any
	next     int
	numbered bool // some directive has named its argument, so that others may go unused
}

// take gives the argument of a place such as "[2]", or for "" the next one.
func (a *printfArgs) take(place string) (any, error) {
	if place != "" {
		number, _ := strconv.Atoi(strings.Trim(place, "[]")) // too large is out of range too
		a.next, a.numbered = number-1, true
	}
	if a.next < 0 || a.next >= len(a.values) {
		return nil, errors.New("there is no value for it")
	}
	a.next++
	return a.values[a.next-1], nil
}

// size gives a width or a precision in digits.
func (a *printfArgs) size(written string) (string, error) {
	if place, isArgument := strings.CutSuffix(written, "*"); isArgument {
		value, err := a.take(place)
		if err != nil {
			return "", err
		}
		whole, ok := smallWhole(value)
		if !ok {
			return "", fmt.Errorf("a width is a whole number, not %s", describeValue(value))
		}
		written = strconv.Itoa(whole)
	}
	if size, _ := strconv.Atoi(written); size > maxWidth || size < -maxWidth {
		return "", errors.New("the width is more than the limit of 1,000,000")
	}
	return written, nil
}

func (r *renderer) writeDirective(b *textBuilder, parts []string, args *printfArgs) error {
	flags, point, place, verb := parts[1], parts[3], parts[5], parts[6]
	if verb == "%" {
		b.write("%")
		return nil
	}
	if len(verb) != 1 || !strings.Contains("vsqxXdboOcUeEfFgGtT", verb) {
		return errors.New("it is not a format; write %% for a percent sign")
	}
	width, err := args.size(parts[2])
	if err != nil {
		return err
	}
	precision, err := args.size(parts[4])
	if err != nil {
		return err
	}
	if strings.HasPrefix(precision, "-") {
		return errors.New("the precision is negative")
	}
	value, err := args.take(place)
	if err != nil {
		return err
	}
	if parts[0] == "s" || parts[0] == "v" {
		b.writeValue(value)
		return nil
	}
	if parts[0] == "q" && r.source.lines[r.calling] == lineFormatted {
		quoted, err := r.quote(value, shellline.SprigQuoted, strconv.Quote)
		b.writeValue(quoted)
		return err
	}
	operand, verb, err := r.printfOperand(value, verb, point != "")
	if err != nil {
		return err
	}
	if _, isText := operand.(string); isText && value == nil {
		flags = strings.ReplaceAll(flags, "0", "")
	}
	b.writeValue(fmt.Sprintf("%"+flags+width+point+precision+verb, operand))
	return nil
}

// printfOperand gives a value in the Go type that a verb formats with no loss.
func (r *renderer) printfOperand(value any, verb string, hasPrecision bool) (operand any, goVerb string, err error) {
	_, isBool := value.(bool)
	whole, isSmall := smallWhole(value)
	switch {
	case verb == "T", verb == "t" && isBool:
		return value, verb, nil
	case value == nil && verb != "q":
		return "", "s", nil
	case verb == "v" && isNumber(value) && hasPrecision:
		return r.printfOperand(value, "g", true)
	case isSmall && strings.Contains("dcU", verb), verb == "v" && value == any(whole):
		return whole, verb, nil
	case strings.Contains("eEfFgG", verb):
		operand, err = printfFloat(value)
		return operand, verb, err
	case strings.Contains("dboO", verb), isNumber(value) && strings.Contains("xX", verb):
		operand, err = printfWhole(value)
		return operand, verb, err
	case strings.Contains("tcU", verb):
		return nil, "", fmt.Errorf("it cannot print %s", describeValue(value))
	}
	text, err := r.text(value)
	if err == nil && strings.Contains("qxX", verb) && !hasPrecision {
		err = r.reserve(max(escapedSize(text), 2*len(text)))
	}
	return text, strings.Replace(verb, "v", "s", 1), err
}

func printfFloat(value any) (any, error) {
	if float, ok := canonical(value).(float64); ok {
		return float, nil
	}
	number, err := exactNumber(value)
	if err != nil {
		return nil, err
	}
	const bitsPerDigit = 4
	text := number.String()
	float, _, err := big.ParseFloat(text, 10, uint(64+bitsPerDigit*len(text)), big.ToNearestEven)
	return float, err
}

func printfWhole(value any) (*big.Int, error) {
	number, err := exactNumber(value)
	if err != nil {
		return nil, err
	}
	if !number.IsInteger() {
		return nil, fmt.Errorf("%s is not whole; print it with %%v or %%.2f", describeValue(value))
	}
	return number.BigInt(), nil
}
