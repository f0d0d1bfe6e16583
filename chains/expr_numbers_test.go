package chains

import (
	"strings"
	"testing"
)

func evalText(t *testing.T, text string, scope *Scope) (string, error) {
	t.Helper()
	value, err := taskWith(t, "expr", text).Expr.Eval(scope)
	return Text(value), err
}

func numbersScope(t *testing.T) *Scope {
	t.Helper()
	input, err := DecodeJSON([]byte(`{"id": 12345678901234567890, "next": 12345678901234567891, "odd": 9007199254740993,
		"amount": 1250000.5, "huge": 1e21, "dime": 0.10, "two": 2.0, "none": null, "html": "<a&b>"}`))
	if err != nil {
		t.Fatal(err)
	}
	return &Scope{Input: input}
}

func TestExpressionsKeepTheMeaningOfNumbers(t *testing.T) {
	for text, want := range map[string]string{
		`[input.id, input.odd, input.amount, input.huge, input.dime, input.none]`:                          `[12345678901234567890,9007199254740993,1250000.5,1e21,0.10,null]`,
		`[12345678901234567890, -12_345_678_901_234_567_890, 0.10, -1e21, .5, "é" + "1"]`:                  `[12345678901234567890,-12345678901234567890,0.10,-1e21,0.5,"é1"]`,
		`[input.id + 1, input.next - input.id, input.id * 10, input.id % 7, input.id / 2]`:                 `[12345678901234567891,1,123456789012345678900,1,6172839450617283945]`,
		`[9223372036854775807 + 1, -9223372036854775807 - 2, 4294967296 * 4294967296, 2 ** 64, 3 ** 39]`:   `[9223372036854775808,-9223372036854775809,18446744073709551616,18446744073709551616,4052555153018976267]`,
		`[input.odd + 0.5, input.odd / 1, input.odd * 1.0, input.huge + 1, input.id / 7]`:                  `[9007199254740993.5,9007199254740993,9007199254740993,1000000000000000000001,1763668414462081127.142857142857143]`,
		`[input.dime + 0.2, 19.99 * 3, 0.3 / 0.1, 1 / 3 * 3, 2 ** -1, 1 / 10000000]`:                       `[0.3,59.97,3,1,0.5,0.0000001]`,
		`[input.id < input.next, input.id == input.next, input.id == 12345678901234567890]`:                `[true,false,true]`,
		`[input.odd > 9007199254740992.0, input.odd == 9007199254740992.0, input.dime == 0.1]`:             `[true,false,true]`,
		`[input.two in [2], input.two in 1..3, input.next in [input.id], [input.dime] == [0.1]]`:           `[true,true,false,true]`,
		`[{a: input.two} == {a: 2}, input.two == "2.0", input.none == nil, input.id != nil]`:               `[true,false,true,true]`,
		`[string(input.amount), string(input.id), string(input.dime), string([1.5, nil])]`:                 `["1250000.5","12345678901234567890","0.10","[1.5,null]"]`,
		`[int(input.id), int("12345678901234567890"), int(input.huge), int(-2.7), float(input.odd)]`:       `[12345678901234567890,12345678901234567890,1000000000000000000000,-2,9007199254740993]`,
		`[round(input.odd), floor(input.odd + 0.5), ceil(-1.5), round(-2.5), abs(-input.id)]`:              `[9007199254740993,9007199254740993,-1,-3,12345678901234567890]`,
		`let l = [input.next, input.id]; [sort(l)[0], sortBy(l, #, "desc")[0], min(l), max(l, 1), sum(l)]`: `[12345678901234567890,12345678901234567891,12345678901234567890,12345678901234567891,24691357802469135781]`,
		`[mean(input.id, input.next), median([3, input.dime, 1]), median(1..4), mean([])]`:                 `[12345678901234567890.5,1,2.5,0]`,
		`[uniq([2, input.two, "2", [2], [2.0]]), groupBy([2, input.two], #), [7, 8, 9][input.two]]`:        `[[2,"2",[2]],{"2":[2,2.0]},9]`,
		`[type(input.id), type(input.dime), repeat("a", input.two), take([1, 2, 3], input.two)]`:           `["int","float","aa",[1,2]]`,
		`toJSON([input.html, input.id, input.dime])`:                                                       "[\n  \"<a&b>\",\n  12345678901234567890,\n  0.10\n]",
		`fromJSON(toJSON(input)) == input && text(groupBy([1], #)) == '{"1":[1]}'`:                         `true`,
		`["héllo"[:2], "héllo"[2:], "héllo"[-3:], [1, 2, 3][1:]]`:                                          `["h","éllo","llo",[2,3]]`,
		`[(date("2030-01-02") - date("2030-01-01")).Hours(), duration("1h") * 2 > duration("90m")]`:        `[24,true]`,
		`[input?.none?.a ?? 1, count([true, false]), sum([1, 2], # * 2), first(filter(1..9, # > 4))]`:      `[1,1,6,5]`,
	} {
		if got, err := evalText(t, text, numbersScope(t)); err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}

func TestAResultThatCannotBeRightIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`10 ** 1000`:                     "1,000 digits",
		`7 ** input.id`:                  "1,000 digits",
		`reduce(1..999, #acc * #)`:       "1,000 digits",
		`1.5 ** 9999`:                    "too large",
		`int(1 / 0)`:                     "division by zero",
		`input.id % 0`:                   "divide by zero",
		`input.id + "1"`:                 "invalid operation",
		`fromJSON("[1e9999999]")`:        "exponent",
		`fromBase64("/w==")`:             "not UTF-8",
		`sort(input)`:                    "takes a list",
		`input.dime contains input.html`: "not string",
	} {
		if got, err := evalText(t, text, numbersScope(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %.40s, %v; want %q", text, got, err, want)
		}
	}
}

func TestAStepOfFormat1ComputesAsItDid(t *testing.T) {
	got, err := evalText(t, `[9223372036854775807 + 1, 0.1 + 0.2 > 0.3, string([1, 2])]`, &Scope{Format1: true})
	if want := `[-9223372036854775808,true,"[1 2]"]`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
