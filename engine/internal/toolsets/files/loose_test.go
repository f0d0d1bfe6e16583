package files

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/internal/plainjson"
)

func readProject(t *testing.T, text string) *project {
	p := newProject(t, "f", text)
	p.ok("read_file", `{"path":"f"}`)
	return p
}

func (p *project) editArgs(old, replaced string) string {
	args, err := plainjson.Marshal(map[string]string{"path": "f", "old_string": old, "new_string": replaced})
	p.must(err)
	return string(args)
}

func TestALooseEditAppliesInTheFilesStyle(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new, want string }{
		"spaces for tabs": {"f {\n\tif a {\n\t\tb()\n\t}\n}\n", "    if a {\n        b()\n    }", "    if a {\n        for {\n            c()\n        }\n    }",
			"f {\n\tif a {\n\t\tfor {\n\t\t\tc()\n\t\t}\n\t}\n}\n"},
		"a block moved to the margin": {"def f():\n    if a:\n        b()\n", "if a:\n    b()\n", "if a:\n    b()\nc()\n", "def f():\n    if a:\n        b()\n    c()\n"},
		"a line moved out":            {"if a:\n\tb()\n\tc()\n", "if a:\n  b()\n  c()", "if a:\n  b()\nd()", "if a:\n\tb()\nd()\n"},
		"a line deleted":              {"a\n\tb(1,  2)\nc\n", "    b(1, 2)\n", "", "a\nc\n"},
		"mark, CRLF and empty lines":  {bom + "a  \r\n\r\nb\r\n", "a\nb\n", "a\nx\nb\ny\n", bom + "a  \r\nx\r\n\r\nb\r\ny\r\n"},
		"alignment":                   {"x   = 1 # one\n", "x = 1", "x = 2", "x   = 2 # one\n"},
		"no spaces in the file":       {"x=1\n", "x = 1", "x = 2", "x=2\n"},
		"curly quotes":                {"It’s “fine” today.\n", `It's "fine" today.`, `It's "fine", isn't it "now".`, "It’s “fine”, isn’t it “now”.\n"},
		"straight quotes":             {"f(\"a\")\n", "f(“a”)", "f(“a”, “b”)", "f(\"a\", \"b\")\n"},
		"single for double":           {"f(\"a\", 1)\n", "f('a', 1)", "f('a', 2)", "f(\"a\", 2)\n"},
		"look-alikes":                 {"a\u00a0— cafe\u0301… one\n", "a - café... one", "a - café... two", "a\u00a0— cafe\u0301… two\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := readProject(t, c.file)
			args := p.editArgs(c.old, c.new)
			if shown := p.preview("edit_file", args).New; shown != toLF(strings.TrimPrefix(c.want, bom)) {
				t.Errorf("the preview is %q", shown)
			}
			if result := p.ok("edit_file", args); !strings.Contains(result, "only with other white space") {
				t.Errorf("the result does not say so: %s", result)
			}
			p.holds("f", c.want)
		})
	}
}

func TestALooseEditIsNeverAGuess(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new, want string }{
		"two places":             {"\ta(1)\n\ta( 1 )\n", "  a(1)", "  a(2)", "occurs 2 times"},
		"other nesting":          {"if a:\n    b()\nc()\n", "if a:\n  b()\n  c()", "if a:\n  b()\n  d()", "indentation differs"},
		"half a level":           {"if a:\n\tb()\n", "if a:\n    b()", "if a:\n    b()\n      c()", "indentation differs"},
		"no margin to count by":  {"if a:\n    b( 1 )\n", "b(1)", "b(1)\n    c()", "indentation differs"},
		"spaces in a Makefile":   {"a:  b\n\tcc\n", "a: b", "a: b\n    ld", "indentation differs"},
		"an indent made already": {"a:\n\t\tb\n", "    b", "        b", "needs the exact text"},
		"words run together":     {"a+b\n", "a + b", "a and b", "white space differs"},
		"quotes of two kinds":    {"echo \"a\"\n", "echo 'a'", "echo 'a' '$b'", "quotes differ"},
		"a variable in quotes":   {"echo 'hi'\n", `echo "hi"`, `echo "hi $name"`, "depends on their kind"},
		"an escape in quotes":    {"puts \"a\"\n", `puts 'a'`, `puts 'a\n'`, "depends on their kind"},
		"a word before the next": {"a +b\n", "a + ", "a and ", "white space differs"},
		"part of a word":         {"\tfoobar(1)\n", "  bar( 1)", "  baz(1)", "not found"},
		"another word":           {"one\nfunc total(items) {\n\treturn sum\n}\n", "func total(item) {\n  return sum", "x", "starts at line 2:\nfunc total(items) {\n\treturn sum"},
	} {
		t.Run(name, func(t *testing.T) {
			p := readProject(t, c.file)
			p.fails("edit_file", p.editArgs(c.old, c.new), c.want)
			p.holds("f", c.file)
		})
	}
}

func TestATasksEditIsExact(t *testing.T) {
	p := newProject(t, "f", "\ta(1)\n").asTask()
	p.fails("edit_file", p.editArgs("  a(1)", "  a(2)"), "not found")
}

// A program is written in the file's style and in a model's. The model's edit
// must give what the same edit gives in the file's style, or be refused.
func TestALooseEditEqualsTheExactOne(t *testing.T) {
	type line struct{ depth, id, value int }
	type style struct{ indent, equals, open, close, end string }
	render := func(lines []line, s style) string {
		var text strings.Builder
		for _, l := range lines {
			fmt.Fprintf(&text, "%sname%d%s%sv%d%s%s", strings.Repeat(s.indent, l.depth), l.id, s.equals, s.open, l.value, s.close, s.end)
		}
		return text.String()
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	const rounds = 3000
	applied := 0
	for range rounds {
		file := style{pick("\t", "  ", "    "), " = ", `"`, `"`, pick("\n", "\r\n")}
		model := style{pick("\t", "  ", "    "), " = ", `"`, `"`, "\n"}
		if random.IntN(2) == 0 {
			file.open, file.close = "“", "”"
		}
		var lines []line
		for id, depth := 0, 0; id < 8; id++ {
			lines = append(lines, line{depth, id, id})
			depth = random.IntN(depth + 2)
		}
		from := random.IntN(len(lines))
		to := from + 1 + random.IntN(len(lines)-from)
		block := slices.Clone(lines[from:to])
		switch at := random.IntN(len(block)); random.IntN(3) {
		case 0:
			block[at].value = 99
			file.equals = pick(" = ", "  =\u00a0")
		case 1:
			block = slices.Delete(block, at, at+1)
		default:
			block = slices.Insert(block, at+random.IntN(2), line{random.IntN(block[at].depth + 2), 99, 99})
		}
		text, old, replaced := render(lines, file), render(lines[from:to], model), render(block, model)
		if strings.Contains(toLF(text), old) {
			applied++ // as an exact edit
			continue
		}
		if model.indent != file.indent && !slices.ContainsFunc(lines[from:to], func(l line) bool { return l.depth > 0 }) {
			block, replaced = nil, "" // no indent is quoted, so a new one would be taken as written
		}
		got, _, err := replaceLoosely(text, old, replaced, file.end)
		if err != nil {
			continue
		}
		applied++
		if want := render(slices.Concat(lines[:from], block, lines[to:]), file); got != want {
			t.Fatalf("in %q\n%q to %q\n got %q\nwant %q", text, old, replaced, got, want)
		}
	}
	if applied < rounds*9/10 {
		t.Errorf("only %d of %d edits applied", applied, rounds)
	}
}

func TestALooseEditOfAnyTextChangesOnlyItsTokens(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{"a", "b", "(", " ", " ", "\t", "\n", "\n", `"`, "’"}
	some := func(most int) (text string) {
		for range random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	flat := strings.NewReplacer("\n", "", " ", "")
	for range 30_000 {
		text, old, replaced := some(12), some(6), some(6)
		got, _, err := replaceLoosely(text, old, replaced, "\n")
		if err == nil && !strings.Contains(flat.Replace(outline(got)), flat.Replace(outline(replaced))) {
			t.Fatalf("in %q, %q to %q gave %q", text, old, replaced, got)
		}
	}
}
