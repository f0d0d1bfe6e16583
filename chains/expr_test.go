package chains

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestExpressionsGivePlainValues(t *testing.T) {
	type list = []any
	type object = map[string]any
	scope := testScope()
	for text, want := range (object{
		`[input, index, vars.limit, previous_output, last_error]`:  list{"in", 2, 3, nil, ""},
		`tasks["my-task"] + "!"`:                                   "hyphen!",
		`[text(tasks.chat), text(tasks.a.list)]`:                   list{"hello", "[3,1,2]"},
		`text(tasks.a.nope ?? tasks.chat)`:                         "hello",
		`tasks.chat`:                                               scope.Tasks["chat"],
		`tasks.a.nope ?? tasks.chat`:                               scope.Tasks["chat"],
		`[tasks.shell]`:                                            list{scope.Tasks["shell"]},
		`tasks.chat.Messages[0]`:                                   object{"Role": "user", "Content": "hi"},
		`lines(tasks.shell.stdout)`:                                list{"x", " y"},
		`shellquote("a'b $c")`:                                     `'a'\''b $c'`,
		`split("a,b", ",")`:                                        list{"a", "b"},
		`1..3`:                                                     list{1, 2, 3},
		`[6 / 2, 5 / 2, now().Unix() > 0]`:                         list{3, 2.5, true},
		`groupBy(tasks.a.list, # % 2)`:                             object{"0": list{2}, "1": list{3, 1}},
		`[keys(tasks.a), values(tasks.a)[0], toPairs(tasks.a)[2]]`: list{list{"f", "list", "n"}, 2.5, list{"n", 2}},
		`[now(), now(timezone("UTC")).Hour(), duration("90s")]`:    list{"2031-05-08T07:08:09+01:00", 6, "1m30s"},
		`let n = tasks.a.n; filter(tasks.a.list, # >= n)`:          list{3, 2},
		`[sort(tasks.a.list), sortBy(tasks.a.list, -#), sum(tasks.a.list), tasks.a.list]`: list{list{1, 2, 3}, list{3, 2, 1}, 6, list{3, 1, 2}},
		`fromJSON('[1, 12345678901234567890123]')`:                                        list{1, json.Number("12345678901234567890123")},
		`{id: tasks.long[0]}`: object{"id": json.Number("12345678901234567890123")},
		`[tasks.long[0] > 5, -tasks.long[0] < 0, tasks.long[0] + 1]`:                                           list{true, true, json.Number("12345678901234567890124")},
		`[tasks.long[0] == tasks.long[1], tasks.long[0] != tasks.long[1], tasks.long[0] == first(tasks.long)]`: list{false, true, true},
		`[sum(tasks.long) > 2e22, max(tasks.long) > 1, sum(tasks.long, #) > 1, tasks.a.n == vars.limit - 1]`:   list{true, true, true, true},
	}) {
		got, err := taskWith(t, "expr", text).Expr.Eval(scope)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %#v, %v\nwant %#v", text, got, err, want)
		}
	}
}

func TestAResultDoesNotHoldTheLiveTasks(t *testing.T) {
	for _, text := range []string{"tasks", "[tasks]", "{all: tasks}.all"} {
		scope := testScope()
		got, err := taskWith(t, "expr", text).Expr.Eval(scope)
		scope.Tasks["later"] = true
		if err != nil || strings.Contains(Text(got), "later") {
			t.Errorf("%s = %v, %v", text, got, err)
		}
	}
}

func TestOnlyTheClockMakesAnExpressionNeedAnything(t *testing.T) {
	for text, want := range map[string]Needs{"now()": NeedClock, `date("2030-01-01")`: 0, "keys(tasks)": 0} {
		if got := taskWith(t, "expr", text).Needs; got != want {
			t.Errorf("%s needs %b, want %b", text, got, want)
		}
	}
}

func TestExpressionFailuresAreOneLine(t *testing.T) {
	for text, want := range map[string]string{
		"tasks.a.n / 0":       "division by zero",
		"tasks.a.nope.deeper": "cannot fetch deeper",
		"input + 1":           "string + int, at 1:7",
		"tasks.shell.Stdout":  ".stdout",
		"1..2000000000":       "limit of 10,000,000 items",
	} {
		_, err := taskWith(t, "expr", text).Expr.Eval(testScope())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: err = %v, want %q", text, err, want)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	expression, scope := taskWith(b, "expr", "previous_output + 1").Expr, &Scope{Previous: 1000}
	for b.Loop() {
		if _, err := expression.Eval(scope); err != nil {
			b.Fatal(err)
		}
	}
}
