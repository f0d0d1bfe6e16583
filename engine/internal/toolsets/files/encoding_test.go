package files

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

func (p *project) encode(e encoding.Encoding, text string) string {
	p.Helper()
	raw, err := e.NewEncoder().String(text)
	p.must(err)
	return raw
}

func TestEveryWriteKeepsUnicodeAsItWasSaved(t *testing.T) {
	for name, e := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "with a mark": unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, caller := range []string{"a model", ""} {
			t.Run(name+" "+caller, func(t *testing.T) {
				p := newProject(t)
				p.call.ID = caller
				p.put("f", p.encode(e, "café\r\n😀 old\r\n"))
				p.ok("read_file", `{"path":"f"}`)
				p.ok("edit_file", `{"path":"f","old_string":"é\n😀","new_string":"è\n表"}`)
				p.ok("sed", `{"path":"f","pattern":"old","replacement":"new","start_line":2}`)
				p.holds("f", p.encode(e, "cafè\r\n表 new\r\n"))
				p.ok("write_file", `{"path":"f","content":"ñ\n😀\n"}`)
				p.holds("f", p.encode(e, "ñ\r\n😀\r\n"))
			})
		}
	}
}

func TestAnEditInALegacyEncodingIsRightOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for e, letters := range map[encoding.Encoding]string{
		charmap.Windows1252: "é€", japanese.ShiftJIS: "表ソ ア", japanese.ISO2022JP: "表ア",
		simplifiedchinese.GB18030: "乗😀", traditionalchinese.Big5: "功許",
	} {
		p, made := newProject(t).asTask(), 0
		alphabet := []rune(letters + `\\A0=  `)
		for range 100 {
			text := string(alphabet[0]) + " "
			for range 6 {
				text += string(alphabet[random.IntN(len(alphabet))])
			}
			old := string(`\A0=`[random.IntN(4)])
			p.put("f", p.encode(e, text))
			quoted, _ := json.Marshal(old)
			if _, err := p.run("sed", fmt.Sprintf(`{"path":"f","pattern":%s,"replacement":"/","all":true}`, quoted)); err == nil {
				text, made = strings.ReplaceAll(text, old, "/"), made+1
			}
			p.holds("f", p.encode(e, text))
		}
		if (made == 0) != (e == japanese.ISO2022JP) {
			t.Errorf("%v: %d edits were made", e, made)
		}
	}
}

func TestAnEditLeavesNoAccentBehind(t *testing.T) {
	p := newProject(t, "f", "x\ncafe\u0301").asTask()
	p.fails("edit_file", `{"path":"f","old_string":"cafe","new_string":"bar"}`, "on line 2 of f may hold only part of a character")
	p.ok("edit_file", `{"path":"f","old_string":"cafe\u0301","new_string":"bar"}`)
	p.holds("f", "x\nbar")
}

func TestAnOverwriteThatCannotKeepTheEncodingIsRefused(t *testing.T) {
	p := newProject(t, "f", "caf\xe9\n", "unmarked", "a\x00b\x00", "utf32", "\xff\xfe\x00\x00a\x00\x00\x00")
	p.ok("read_file", `{"path":"f"}`)
	p.fails("write_file", `{"path":"f","content":"cafe\n"}`, "replacement characters")
	p.asTask().fails("write_file", `{"path":"f","content":"café\n"}`, "only ASCII")
	p.fails("write_file", `{"path":"unmarked","content":"x"}`, "cannot be kept")
	p.fails("write_file", `{"path":"utf32","content":"x"}`, "cannot be kept")
	p.holds("f", "caf\xe9\n")
	p.ok("write_file", overwriteF)
}

func TestATaskMayChooseTheLineEndings(t *testing.T) {
	p := newProject(t, "f", "a\nb\n").asTask()
	p.ok("write_file", `{"path":"f","content":"c\r\nd\r\n"}`)
	p.holds("f", "c\r\nd\r\n")
	p.ok("write_file", `{"path":"f","content":"c\nd\n"}`)
	p.holds("f", "c\nd\n")
}

func TestNoChangeIsReportedThatWasNotMade(t *testing.T) {
	const mixed = "a\r\nb\r\nc\n"
	p := newProject(t, "f", mixed)
	before, err := os.Stat(p.path("f"))
	p.must(err)
	p.ok("read_file", `{"path":"f"}`)
	p.fails("edit_file", `{"path":"f","old_string":"\r\n","new_string":"\n","replace_all":true}`, "differ only in line endings")
	for tool, args := range map[string]string{
		"write_file": `{"path":"f","content":"a\nb\nc\n"}`, "edit_file": `{"path":"f","old_string":"c\n","new_string":"c\n"}`,
	} {
		if got := p.ok(tool, args); !strings.HasPrefix(got, `{"path":"f","written":false,"bytes":8,"note":"Nothing changed`) {
			t.Errorf("%s: %s", tool, got)
		}
	}
	if after, err := os.Stat(p.path("f")); err != nil || !os.SameFile(before, after) {
		t.Errorf("the file was replaced: %v", err)
	}
}

func TestAChangeThatTheEditorTidiesAwayIsNotReported(t *testing.T) {
	p := newProject(t, "f", "a\n").asTask()
	e := p.openEditor()
	if got := p.ok("write_file", `{"path":"f","content":"a  \n"}`); !strings.Contains(got, `"written":false`) {
		t.Error(got)
	}
	e.buffers[p.path("f")] = "new\n"
	p.gives("write_file", overwriteF, `{"path":"f","written":true,"bytes":4}`)
	p.holds("f", "new\n")
}
