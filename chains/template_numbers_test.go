package chains

import "testing"

const figures = `{"sum": 1250000.5, "price": 19.90, "id": 12345678901234567890123, "odd": 9007199254740993,
	"zero": 0.0, "two": 2.0, "tiny": 0.0000001, "count": " 7\n", "word": "seven", "none": null, "code": "a <- b && c"}`

func TestNumbersPrintAsWritten(t *testing.T) {
	for field, written := range map[string]string{
		"sum": "1250000.5", "price": "19.90", "id": "12345678901234567890123", "odd": "9007199254740993", "tiny": "0.0000001",
	} {
		n := "{{$n := .input." + field + "}}"
		wantTexts(t, inputScope(t, figures), map[string]string{
			n + `{{$n}}`:                           written,
			n + `{{toString $n}}`:                  written,
			n + `{{print $n}}`:                     written,
			n + `{{printf "%v" $n}}`:               written,
			n + `{{printf "%1s" $n}}`:              written,
			n + `{{$n | trim}}`:                    written,
			n + `{{toJson $n}}`:                    written,
			n + `{{urlquery $n}}`:                  written,
			n + `{{toJson $n | fromJson}}`:         written,
			n + `{{quote $n}}`:                     `"` + written + `"`,
			n + `{{cat $n "x"}}`:                   written + " x",
			n + `{{join "," (list $n 1)}}`:         written + ",1",
			n + `{{list $n}}`:                      "[" + written + "]",
			n + `{{sortAlpha (list $n)}}`:          `["` + written + `"]`,
			n + `{{dict $n (list $n) | deepCopy}}`: `{"` + written + `":[` + written + "]}",
		})
	}
}

func TestArithmeticIsExact(t *testing.T) {
	wantTexts(t, inputScope(t, figures), map[string]string{
		`{{add .input.id 1}} {{sub .input.odd 1}} {{mul 9223372036854775807 2}}`:        "12345678901234567890124 9007199254740992 18446744073709551614",
		`{{add .input.sum 1}} {{mul .input.price 3}} {{addf 0.1 0.2}} {{max 1.5 1.25}}`: "1250001.5 59.7 0.3 1.5",
		`{{div 7 2}} {{mod .input.id 1000}} {{divf 1 8}} {{divf 1 3}}`:                  "3 123 0.125 0.3333333333333333",
		`{{divf 1 1e20}} {{divf .input.id 10}}`:                                         "0.00000000000000000001 1234567890123456789012.3",
		`{{round 1.005 2}} {{round -1.2 0}} {{round 1.26 1 0.7}} {{floor .input.id}}`:   "1.01 -1 1.2 12345678901234567890123",
		`{{int .input.count}} {{int "010"}} {{int 2.9}} {{float64 .input.odd}}`:         "7 10 2 9007199254740993",
		`{{printf "%d %.2f %x" .input.id .input.odd 255}}`:                              "12345678901234567890123 9007199254740993.00 ff",
		`{{printf "%d %.1f %[1]v %6s|%%" .input.two .input.price}}`:                     "2 19.9 2.0  19.90|%",
		`{{gt .input.odd 9007199254740992}} {{eq .input.two "2.0"}}`:                    "true false",
		`{{has 2 (list .input.two)}} {{uniq (list 2 .input.two "2")}}`:                  `true [2,"2"]`,
		`{{eq (list 2) (list .input.two)}} {{without (list 1 2) .input.two}}`:           "true [1]",
		`{{if .input.zero}}x{{end}}{{or .input.zero 1}} {{empty .input.zero}}`:          "1 true",
		`{{until .input.two}} {{index .a.list .input.two}} {{repeat (add 1 1) "a"}}`:    "[0,1] 2 aa",
		`{{kindOf .input.price}} {{slice .a.list .input.two}} {{add now.Month 1}}`:      "float64 [2] 6",
	})
}

func TestWhatIsNoNumberIsNotZero(t *testing.T) {
	wantErrors(t, inputScope(t, figures), map[string]string{
		`{{add .input.word 1}}`:       `add: the text "seven" is not a number`,
		`{{mulf .input.none 1}}`:      `null is not a number`,
		`{{atoi "12 apples"}}`:        `is not a number`,
		`{{int .a.list}}`:             `a list of 3 is not a number`,
		`{{toDecimal "9"}}`:           `invalid syntax`,
		`{{div 7.5 2}}`:               `use divf`,
		`{{divf 1 .input.zero}}`:      `the divisor is zero`,
		`{{lt .input.price "5"}}`:     `only two numbers or two strings have an order`,
		`{{printf "%d" .input.sum}}`:  `the number 1250000.5 is not whole`,
		`{{printf "%f" .input.word}}`: `is not a number`,
		`{{printf "%s %s" 1}}`:        `there is no value for it`,
		`{{printf "%s" 1 2}}`:         `prints 1 of the 2 values`,
		`{{printf "100%"}}`:           `write %% for a percent sign`,
		`{{date "2006" .input.word}}`: `is not a time`,
		`{{toDate "2006" "soon"}}`:    `cannot parse`,
		`{{b64dec "!"}}`:              `illegal base64`,
	})
}

func TestJSONHasNoHTMLEscapes(t *testing.T) {
	wantTexts(t, inputScope(t, figures), map[string]string{
		`{{toJson .input.code}} {{mustToJson .input.code}} {{toRawJson .input.code}}`: `"a <- b && c" "a <- b && c" "a <- b && c"`,
		`{{toPrettyJson (list "<")}} {{mustToPrettyJson (dict "&" 1)}}`:               "[\n  \"<\"\n] {\n  \"&\": 1\n}",
		`{{pick .input "code"}} {{splitList "," "<,>"}}`:                              `{"code":"a <- b && c"} ["<",">"]`,
	})
}
