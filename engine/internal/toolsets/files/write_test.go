package files

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	for before, after := range map[string]string{
		"a\nb\nc":                     "a\nx\nB\nc",
		bom + "a\r\nb\r\nc\r\n":       bom + "a\r\nx\r\nB\r\nc\r\n",
		"1\r\n2\r\n3\r\r\na\nb\r\n\n": "1\r\n2\r\n3\r\r\na\r\nx\r\nB\r\n\n",
		"caf\xe9\na\nb\n":             "caf\xe9\na\nx\nB\n",
	} {
		p := newProject(t, "f", before)
		p.ok("read_file", `{"path":"f"}`)
		p.ok("edit_file", `{"path":"f","old_string":"a\nb","new_string":"a\nx\nB"}`)
		p.holds("f", after)
	}
}

func TestAnEditThatWouldDamageTheEncodingIsRefused(t *testing.T) {
	p := newProject(t, "f", "caf\xe9 a", "wide", "\xff\xfea\x00\x00\xd8")
	p.ok("read_file", `{"path":"f"}`)
	p.ok("read_file", `{"path":"wide"}`)
	p.fails("edit_file", `{"path":"f","old_string":" a","new_string":"é"}`, "only ASCII")
	p.fails("write_file", `{"path":"f","content":"caf\ufffd b"}`, "replacement characters")
	p.fails("edit_file", `{"path":"wide","old_string":"a","new_string":"b"}`, "damaged UTF-16")
	p.holds("f", "caf\xe9 a")
}

func TestAModelChangesOnlyWhatItHasSeen(t *testing.T) {
	p := newProject(t, "f", "one\r\n")
	p.fails("write_file", `{"path":"f","content":"x"}`, "have not read it")
	p.ok("read_file", `{"path":"f"}`)
	p.ok("edit_file", `{"path":"f","old_string":"one","new_string":"two"}`)
	p.ok("write_file", `{"path":"f","content":"three\n"}`)
	p.holds("f", "three\r\n")
	p.put("f", "three, said the user")
	p.fails("edit_file", `{"path":"f","old_string":"three","new_string":"x"}`, "read it again")
	p.gives("write_file", `{"path":"new/deep/g","content":""}`, `{"path":"new/deep/g","written":true,"bytes":0}`)
	p.call.ID = ""
	p.ok("write_file", `{"path":"f","content":"a task may\n"}`)
	p.holds("f", "a task may\n")
}

func TestParallelEditsAllLand(t *testing.T) {
	p := newProject(t, "f", "<0><1><2><3><4><5><6><7>")
	p.ok("read_file", `{"path":"f"}`)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { p.ok("edit_file", fmt.Sprintf(`{"path":"f","old_string":"<%d>","new_string":"%[1]d"}`, i)) })
	}
	group.Wait()
	p.holds("f", "01234567")
}

func TestSeveralMatchesNeedConsent(t *testing.T) {
	p := newProject(t, "f", "a.\na.\na.\nab\n")
	p.call.ID = ""
	p.fails("edit_file", `{"path":"f","old_string":"a.","new_string":""}`, "occurs 3 times")
	p.fails("edit_file", `{"path":"f","old_string":"z","new_string":""}`, "not found")
	p.fails("sed", `{"path":"f","pattern":"a.","replacement":"","expect_replacements":2}`, "not the 2")
	p.ok("sed", `{"path":"f","pattern":"a.","replacement":"$1","start_line":2,"end_line":2}`)
	p.ok("sed", `{"path":"f","pattern":"a.","replacement":"c","all":true}`)
	p.holds("f", "c\n$1\nc\nab\n")
}

func TestAPreviewShowsTheChangeAndMakesNone(t *testing.T) {
	filler := strings.Repeat("line\n", 10_000)
	p := newProject(t, "small", "a old\n", "large", filler+"an old one\n"+filler)
	p.call.ID = ""
	if c := p.preview("write_file", `{"path":"new","content":"x"}`); c.Old != nil || c.New != "x" {
		t.Errorf("new file: %+v", c)
	}
	if c := p.preview("edit_file", `{"path":"small","old_string":"old","new_string":"new"}`); *c.Old != "a old\n" || c.New != "a new\n" {
		t.Errorf("small file: %+v", c)
	}
	around := "line\nline\nline\n"
	c := p.preview("edit_file", `{"path":"large","old_string":"old","new_string":"new"}`)
	if c.Line != 9998 || *c.Old != around+"an old one\n"+around || c.New != around+"an new one\n"+around {
		t.Errorf("large file: %+v", c)
	}
	p.holds("small", "a old\n")
	p.gives("list_dir", `{}`, "large\nsmall")
}
