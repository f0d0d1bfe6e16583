package lua

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	glua "github.com/yuin/gopher-lua"
)

// date is os.date. The library's calls every day Monday, and passes over what it does not know.
func date(L *glua.LState) int {
	moment := time.Now()
	if L.Get(2) != glua.LNil {
		moment = time.Unix(L.CheckInt64(2), 0)
	}
	template, inUTC := strings.CutPrefix(L.OptString(1, "%c"), "!")
	if inUTC {
		moment = moment.UTC()
	}
	if template == "*t" {
		return give(L, dateTable(L, moment))
	}
	result := builder{L: L}
	for {
		plain, rest, more := strings.Cut(template, "%")
		if result.add(plain); !more {
			return give(L, result.value())
		}
		letter := rest[:min(len(rest), 1)]
		field, known := dateField(moment, letter)
		if !known {
			L.RaiseError("%q in os.date %s", "%"+letter, outsideSubset)
		}
		result.add(field)
		template = rest[1:]
	}
}

func dateTable(L *glua.LState, moment time.Time) *glua.LTable {
	table := L.NewTable()
	for name, value := range map[string]int{
		"year": moment.Year(), "month": int(moment.Month()), "day": moment.Day(), "hour": moment.Hour(), "min": moment.Minute(),
		"sec": moment.Second(), "wday": int(moment.Weekday()) + 1, "yday": moment.YearDay(),
	} {
		table.RawSetString(name, glua.LNumber(value))
	}
	table.RawSetString("isdst", glua.LBool(moment.IsDST()))
	return table
}

// dateLayouts has Go's layout for each letter of strftime that has one.
var dateLayouts = [...]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January", 'c': time.ANSIC, 'd': "02", 'D': "01/02/06", 'e': "_2", 'F': time.DateOnly,
	'h': "Jan", 'H': "15", 'I': "03", 'j': "002", 'm': "01", 'M': "04", 'n': "\n", 'p': "PM", 'P': "pm", 'r': "03:04:05 PM", 'R': "15:04",
	'S': "05", 't': "\t", 'T': time.TimeOnly, 'x': "01/02/06", 'X': time.TimeOnly, 'y': "06", 'Y': "2006", 'z': "-0700", 'Z': "MST", '%': "%",
}

func dateField(moment time.Time, letter string) (field string, known bool) {
	const week = 7
	sinceSunday := int(moment.Weekday())
	sinceMonday := (sinceSunday + week - 1) % week
	isoYear, isoWeek := moment.ISOWeek()
	switch letter {
	case "s":
		return strconv.FormatInt(moment.Unix(), 10), true
	case "w":
		return strconv.Itoa(sinceSunday), true
	case "u":
		return strconv.Itoa(sinceMonday + 1), true
	case "U":
		return fmt.Sprintf("%02d", (moment.YearDay()-1-sinceSunday+week)/week), true
	case "W":
		return fmt.Sprintf("%02d", (moment.YearDay()-1-sinceMonday+week)/week), true
	case "V":
		return fmt.Sprintf("%02d", isoWeek), true
	case "G":
		return strconv.Itoa(isoYear), true
	}
	if letter == "" || int(letter[0]) >= len(dateLayouts) || dateLayouts[letter[0]] == "" {
		return "", false
	}
	return moment.Format(dateLayouts[letter[0]]), true
}

// timeWith is os.time. The library's takes a missing year, month or day for -1.
func timeWith(toSeconds glua.LValue) glua.LGFunction {
	return func(L *glua.LState) int {
		if given, isTable := L.Get(1).(*glua.LTable); isTable {
			for _, name := range []string{"year", "month", "day"} {
				if given.RawGetString(name) == glua.LNil {
					L.RaiseError("field '%s' missing in date table", name)
				}
			}
		}
		return give(L, callForOne(L, toSeconds, L.Get(1)))
	}
}
