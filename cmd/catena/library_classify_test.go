package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestClassifyShowsTheExamplesOfAFile(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"saved.csv":  "\ufefftext,label\r\n\"A fern, green\",plant\r\nA cat,animal\r\n",
		"rows.jsonl": `{"id": 1, "input": "A fern, green", "label": "plant"}` + "\n" + `{"id": 2, "input": "A cat", "label": "animal"}` + "\n",
		"list.json":  `[{"item": "A fern, green", "label": "plant"}, {"item": "A cat", "label": "animal"}]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, mockmodel.Say(`{"label": "plant", "reason": ""}`))
			s.write(name, text)
			s.mustRun("run", "--chain", "classify", "--var", "labels=animal,plant", "--var-file", "examples="+name, "A tall fern")
			messages := s.Model.Requests()[0].Messages
			wantParts(t, messages[0].Content, "Labels: animal, plant")
			var turns []string
			for _, m := range messages[1:] {
				turns = append(turns, m.Content)
			}
			want := `A cat|{"label":"animal","reason":""}|A fern, green|{"label":"plant","reason":""}|A tall fern`
			wantEqual(t, "the turns", strings.Join(turns, "|"), want)
		})
	}
}
