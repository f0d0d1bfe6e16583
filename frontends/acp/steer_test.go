//go:build unix

package acp_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
)

func TestLoadShowsAMessageThatSteeredATurnInItsPlace(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	home := session.OpenAt(s.Home)
	chat, err := home.NewSession(session.Options{Dir: s.Project})
	must(t, err)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if r.Number > 1 {
			return mockmodel.Say("Tabs it is.")
		}
		chat.Steer(engine.Prompt{{Text: "use tabs"}})
		return mockmodel.Use("list_dir", `{"path": "."}`)
	})
	_, err = chat.Prompt(t.Context(), engine.Prompt{{Text: "tidy up"}})
	must(t, err)
	must(t, home.Close())

	th, _ := s.openStrictEditor("{}").Load(chat.ID())
	var frames strings.Builder
	for _, f := range th.Seen() {
		frames.WriteString(f.Raw + "\n")
	}
	rest := frames.String()
	for _, part := range []string{"user_message_chunk", "tool_call", "use tabs", "Tabs it is."} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is not in its place in:\n%s", part, frames.String())
		}
	}
}
