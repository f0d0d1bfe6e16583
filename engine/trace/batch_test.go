package trace_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

func TestABatchIsStoredOnceAndReadBackWhole(t *testing.T) {
	const items = 120
	textOf := func(i int) string {
		return fmt.Sprintf("%s item-%d-starts %s", strings.Repeat("-", 70), i, strings.Repeat("<é \"q\" \\ \x01\u2028>", 150)+`\`)
	}
	for field, itemOf := range map[string]func(int) any{
		"input":      func(i int) any { return textOf(i) },
		"input.text": func(i int) any { return map[string]any{"id": i, "text": textOf(i)} },
	} {
		t.Run(field, func(t *testing.T) {
			var batch, texts []any
			for i := range items {
				batch, texts = append(batch, itemOf(i)), append(texts, textOf(i))
			}
			r := newRig(t)
			each := func(id, next string) string {
				return fmt.Sprintf(`{"id": %q, "handler": "map", "over": "input", "next": %q, "run": [
				  {"id": "call", "handler": "tools", "tools": {"name": "echo", "args_expr": "{input: %s}"}}]}`, id, next, field)
			}
			chain := `{"tasks": [` + each("before", "go") + `, {"id": "go", "handler": "ask", "prompt_template": "Go on?", "next": "after"}, ` + each("after", "end") + `]}`
			run := r.run(chain, batch, engine.Waiting, session.Options{}).Run
			result, err := r.resume(run, func() {})
			r.check(err)

			tree := r.trace(run)
			if !reflect.DeepEqual(tree.Input, batch) || !reflect.DeepEqual(tree.Output, texts) || !reflect.DeepEqual(result.Output, texts) {
				t.Error("the batch came back changed")
			}
			var stored engine.RunEnded
			r.check(r.home.Replay(tree.Session, func(record session.Record) { stored, _ = record.Event.(engine.RunEnded) }))
			if string(stored.JSON) != result.Text {
				t.Errorf("the stored output is %.200s", stored.JSON)
			}

			r.check(r.home.Close())
			db, err := os.ReadFile(filepath.Join(r.dir, "home", "local.db"))
			r.check(err)
			// The end of a page may cut a few.
			if copies := bytes.Count(db, []byte("-starts")); copies > items || copies < items*9/10 {
				t.Errorf("the journal holds %d copies of %d items", copies, items)
			}
		})
	}
}
