package lua

import (
	"fmt"
	"math"
	"slices"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// startIn reads a position that counts from 1, or from the end if it is negative.
func startIn(text string, position int) int {
	if position < 0 {
		position += len(text) + 1
	}
	return min(max(position, 1)-1, len(text))
}

// bytesOf is string.byte. The library's gives all the bytes where Lua gives the first.
func bytesOf(L *glua.LState) int {
	text, first := L.CheckString(1), L.OptInt(2, 1)
	last := L.OptInt(3, first)
	if last < 0 {
		last += len(text) + 1
	}
	count := 0
	for at := startIn(text, first); at < min(last, len(text)); at++ {
		count += give(L, glua.LNumber(text[at]))
	}
	return count
}

func fromBytes(L *glua.LState) int {
	text := make([]byte, L.GetTop())
	for i := range text {
		code := L.CheckInt(i + 1)
		if code < 0 || code > math.MaxUint8 {
			L.ArgError(i+1, "a byte is from 0 to 255; utf8.char takes any character")
		}
		text[i] = byte(code)
	}
	return give(L, glua.LString(text))
}

// changeCase changes only ASCII letters, as Lua does, and so spoils no piece of a longer character.
func changeCase(from, to byte) glua.LGFunction {
	return func(L *glua.LState) int {
		text := []byte(L.CheckString(1))
		for i, c := range text {
			if c-from <= 'z'-'a' {
				text[i] = c - from + to
			}
		}
		return give(L, glua.LString(text))
	}
}

func find(L *glua.LState) int {
	text, pattern := L.CheckString(1), L.CheckString(2)
	from := startIn(text, L.OptInt(3, 1))
	if L.ToBool(4) || !strings.ContainsAny(pattern, "^$*+?.([%-") {
		at := strings.Index(text[from:], pattern)
		if at < 0 {
			return give(L, glua.LNil)
		}
		return give(L, glua.LNumber(from+at+1), glua.LNumber(from+at+len(pattern)))
	}
	m := newMatcher(L, text, pattern)
	whole, found := m.search(from)
	if !found {
		return give(L, glua.LNil)
	}
	return give(L, glua.LNumber(whole.start+1), glua.LNumber(whole.end)) + give(L, m.captured(whole)[:len(m.captures)]...)
}

func match(L *glua.LState) int {
	m := newMatcher(L, L.CheckString(1), L.CheckString(2))
	whole, found := m.search(startIn(m.text, L.OptInt(3, 1)))
	if !found {
		return give(L, glua.LNil)
	}
	return give(L, m.captured(whole)...)
}

func gmatch(L *glua.LState) int {
	text, pattern, from := L.CheckString(1), L.CheckString(2), 0
	return give(L, L.NewFunction(func(L *glua.LState) int {
		m := &matcher{L: L, guard: guardOf(L), text: text, pattern: pattern} // here ^ is no anchor
		whole, found := m.search(from)
		if !found {
			return give(L, glua.LNil)
		}
		from = max(whole.end, whole.start+1)
		return give(L, m.captured(whole)...)
	}))
}

func gsub(L *glua.LState) int {
	m := newMatcher(L, L.CheckString(1), L.CheckString(2))
	L.CheckTypes(3, glua.LTString, glua.LTNumber, glua.LTTable, glua.LTFunction)
	most := L.OptInt(4, len(m.text)+1)
	if m.anchored {
		most = min(most, 1)
	}
	result, copied, count := builder{L: L}, 0, 0
	for from := 0; count < most; count++ {
		whole, found := m.search(from)
		if !found {
			break
		}
		result.add(m.text[copied:whole.start])
		replace(&result, L.Get(3), m.text[whole.start:whole.end], m.captured(whole))
		copied, from = whole.end, max(whole.end, whole.start+1)
	}
	result.add(m.text[copied:])
	return give(L, result.value(), glua.LNumber(count))
}

func replace(result *builder, replacement glua.LValue, whole string, captures []glua.LValue) {
	L := result.L
	var value glua.LValue
	switch replacement.(type) {
	case *glua.LTable:
		value = L.GetTable(replacement, captures[0])
	case *glua.LFunction:
		value = callForOne(L, replacement, captures...)
	default:
		expand(result, replacement.String(), whole, captures)
		return
	}
	switch {
	case glua.LVIsFalse(value):
		result.add(whole)
	case glua.LVCanConvToString(value):
		result.add(value.String())
	default:
		L.RaiseError("invalid replacement value (a %s)", value.Type())
	}
}

func expand(result *builder, template, whole string, captures []glua.LValue) {
	for {
		plain, rest, _ := strings.Cut(template, "%")
		if result.add(plain); rest == "" {
			return
		}
		switch c := rest[0]; {
		case !isDigit(c):
			result.add(rest[:1])
		case c == '0':
			result.add(whole)
		case int(c-'0') > len(captures):
			result.L.RaiseError("invalid capture index")
		default:
			result.add(captures[c-'1'].String())
		}
		template = rest[1:]
	}
}

func repeat(L *glua.LState) int {
	text, count := L.CheckString(1), max(float64(L.CheckNumber(2)), 0)
	checkLength(L, float64(len(text))*count)
	return give(L, glua.LString(strings.Repeat(text, int(min(count, maxString)))))
}

// format allows two digits of width and of precision, as Lua does. The library hands the format to Go as it is.
func format(L *glua.LState) int {
	template, result := L.CheckString(1), builder{L: L}
	for arg := 2; ; {
		plain, rest, more := strings.Cut(template, "%")
		if result.add(plain); !more {
			return give(L, result.value())
		}
		template = strings.TrimLeft(rest, "-+ #0123456789.")
		options := rest[:len(rest)-len(template)]
		width, precision, _ := strings.Cut(strings.TrimLeft(options, "-+ #0"), ".")
		if template == "" || len(width) > 2 || len(precision) > 2 || strings.Trim(width+precision, "0123456789") != "" {
			L.RaiseError("invalid format %.20q", "%"+rest)
		}
		if template[0] == '%' {
			result.add("%")
		} else {
			result.add(formatOne(L, arg, options, template[0]))
			arg++
		}
		template = template[1:]
	}
}

func formatOne(L *glua.LState, arg int, options string, verb byte) string {
	if verb != 's' && verb != 'q' {
		L.Replace(arg, asNumber(L.CheckAny(arg)))
	}
	switch verb {
	case 'd', 'i', 'u':
		return fmt.Sprintf("%"+options+"d", int64(L.CheckNumber(arg)))
	case 'o', 'x', 'X':
		return fmt.Sprintf("%"+options+string(verb), uint64(int64(L.CheckNumber(arg))))
	case 'e', 'E', 'f', 'g', 'G':
		if !strings.Contains(options, ".") {
			options += ".6"
		}
		return fmt.Sprintf("%"+options+string(verb), float64(L.CheckNumber(arg)))
	case 'c':
		return string([]byte{byte(L.CheckInt(arg))})
	case 's':
		return fmt.Sprintf("%"+options+"s", L.ToStringMeta(L.CheckAny(arg)).String())
	case 'q':
		return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`).Replace(L.CheckString(arg)) + `"`
	}
	L.RaiseError("invalid option '%%%c' to 'format'", verb)
	return ""
}

// split is Makima's: the separator is a pattern unless it is plain, and an empty one parts the characters.
func split(L *glua.LState) int {
	text, separator := L.CheckString(1), L.CheckString(2)
	opts := fieldsOf(L, "split", L.OptTable(3, L.NewTable()), "plain trimempty")
	var pieces []string
	if opts.flag("plain", false) || separator == "" {
		for piece := range strings.SplitSeq(text, separator) {
			guardOf(L).tick(L)
			pieces = append(pieces, piece)
		}
	} else {
		pieces = newMatcher(L, text, separator).split()
	}
	if opts.flag("trimempty", false) {
		first := slices.IndexFunc(append(pieces, "end"), func(piece string) bool { return piece != "" })
		for pieces = pieces[first:]; len(pieces) > 0 && pieces[len(pieces)-1] == ""; {
			pieces = pieces[:len(pieces)-1]
		}
	}
	return give(L, listOf(L, pieces))
}

func (m *matcher) split() (pieces []string) {
	for from := 0; ; {
		whole, found := m.search(from)
		if !found {
			return append(pieces, m.text[from:])
		}
		if whole.start == whole.end {
			m.L.ArgError(2, "the separator matches the empty string")
		}
		pieces, from = append(pieces, m.text[from:whole.start]), whole.end
	}
}

func listOf(L *glua.LState, texts []string) *glua.LTable {
	list := L.CreateTable(len(texts), 0)
	for _, text := range texts {
		guardOf(L).tick(L)
		list.Append(glua.LString(text))
	}
	return list
}
