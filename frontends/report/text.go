package report

import (
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

// lineLimit is the most bytes of a name, or of an error in a list.
const lineLimit = 200

func line(text string) string { return clip(text, lineLimit) }

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// excerpt gives the start of a value as text or JSON. If there is more, whole says how much there is.
func excerpt(value any, limit int) (text, whole string) {
	switch v := shallowPlain(value).(type) {
	case nil:
	case shortened:
		return v.text, v.whole
	case string:
		text, whole = v, count(len(v), "byte")
	case []any:
		text, whole = indented(v, limit), "a list of "+count(len(v), "item")
	case map[string]any:
		text, whole = indented(v, limit), "an object of "+count(len(v), "field")
	default:
		text = chains.Text(v)
		whole = count(len(text), "byte")
	}
	if len(text) <= limit {
		return text, ""
	}
	return clip(text, limit), whole
}

// A shortened is what a page keeps of a step's value: its excerpt, and if it is a text, its digest.
type shortened struct {
	text, whole string
	digest      uint64
}

var digestSeed = maphash.MakeSeed()

func shorten(value any, limit int) shortened {
	text, whole := excerpt(value, limit)
	original, _ := value.(string)
	return shortened{strings.Clone(text), whole, maphash.String(digestSeed, original)}
}

// isText reports whether a step's value was a given text.
func isText(value any, text string) bool {
	kept, _ := value.(shortened)
	return kept.digest == maphash.String(digestSeed, text)
}

// shallowPlain is [engine.Plain] without the walk through a long list.
func shallowPlain(value any) any {
	switch v := value.(type) {
	case []any, map[string]any:
		return v
	case json.RawMessage:
		if decoded, err := chains.DecodeStoredJSON(v); err == nil {
			return decoded
		}
		return string(v)
	}
	return engine.Plain(value)
}

func indented(value any, limit int) string {
	w := jsonWriter{limit: limit}
	w.write(value, "\n")
	return w.String()
}

// A jsonWriter stops once it is past its limit, so that showing a huge value at
// many steps does not mean encoding it many times.
type jsonWriter struct {
	strings.Builder
	limit int
}

func (w *jsonWriter) write(value any, newline string) {
	switch v := shallowPlain(value).(type) {
	case []any:
		w.members("[", "]", len(v), newline, func(i int) any { return v[i] })
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		w.members("{", "}", len(v), newline, func(i int) any {
			w.write(keys[i], "")
			w.WriteString(": ")
			return v[keys[i]]
		})
	case string:
		w.WriteString(strings.Trim(chains.Text([]any{clip(v, w.limit)}), "[]"))
	case nil:
		w.WriteString("null")
	default:
		w.WriteString(chains.Text(v))
	}
}

func (w *jsonWriter) members(open, end string, n int, newline string, begin func(int) any) {
	w.WriteString(open)
	for i := 0; i < n && w.Len() <= w.limit; i++ {
		w.WriteString(newline + "  ")
		w.write(begin(i), newline+"  ")
		if i < n-1 {
			w.WriteString(",")
		} else {
			w.WriteString(newline)
		}
	}
	w.WriteString(end)
}

func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func duration(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}
