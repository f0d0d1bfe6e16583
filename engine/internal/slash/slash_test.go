package slash_test

import (
	"reflect"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/slash"
)

func TestACommandIsToldFromText(t *testing.T) {
	file := engine.Part{File: &engine.Attachment{URI: "file:///a.txt"}}
	line, text := slash.Read(engine.Prompt{{Text: " /btw\twhy so? "}, {Text: " "}, file})
	if want := (slash.Line{Name: "btw", Args: "why so?", Attached: engine.Prompt{file}}); text != nil || !reflect.DeepEqual(line, want) {
		t.Errorf("read %+v and %v", line, text)
	}
	for typed, sent := range map[string]string{"//help me": "/help me", "/usr/bin/x": "/usr/bin/x", "see /help": "see /help"} {
		if line, text := slash.Read(engine.Prompt{{Text: typed}}); line.Name != "" || text[0].Text != sent {
			t.Errorf("%q gave %+v and %v", typed, line, text)
		}
	}
	if line, _ := slash.Read(engine.Prompt{file, {Text: "/help"}}); line.Name != "" {
		t.Error("words after a file were taken for a command")
	}
}
