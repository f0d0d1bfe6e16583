//go:build unix

package acp_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorsBadFrameGetsAnErrorAndTheConnectionGoesOn(t *testing.T) {
	t.Parallel()
	th := newSandbox(t, done).openEditor(acptest.OffersNothing).NewThread()
	prompt := func(blocks string) string {
		return `{"jsonrpc":"2.0","id":"x","method":"session/prompt","params":{"sessionId":"` + th.ID + `","prompt":[` + blocks + `]}}`
	}
	for _, c := range []struct {
		line, id string
		code     int
	}{
		{`not JSON`, `null`, -32700},
		{`{"jsonrpc":"2.0","id":"x","method":"session/list","params":{`, `"x"`, -32700},
		{`[]`, `null`, -32600},
		{`{}`, `null`, -32600},
		{`{"jsonrpc":"2.0","id":"x","method":7}`, `"x"`, -32600},
		{`{"jsonrpc":"2.0","id":"x","method":"no/such"}`, `"x"`, -32601},
		{`{"jsonrpc":"2.0","id":"x","method":"session/new","params":{"cwd":"relative","mcpServers":[]}}`, `"x"`, -32602},
		{`{"jsonrpc":"2.0","id":"x","method":"session/load","params":` + jsonOf(th.Reopening("../none")) + `}`, `"x"`, -32002},
		{prompt(``), `"x"`, -32602},
		{prompt(`{"type":"audio","data":"AAAA"}`), `"x"`, -32602},
		{prompt(`{"type":"image","data":"not base64"}`), `"x"`, -32602},
		{prompt(`{"type":"text","text":"` + strings.Repeat("x", 65<<20) + `"}`), `"x"`, -32600},
	} {
		next := len(th.Seen())
		th.SendRaw("", acptest.Notification("no/such", object{}), c.line+"\r")
		f := th.Await("an error", func(f acptest.Frame) bool { return f.Index >= next && f.Method == "" })
		if f.Error == nil || f.Error.Code != c.code || string(f.ID) != c.id {
			t.Errorf("%.100s\ngot %swant error %d for id %s", c.line, f.Raw, c.code, c.id)
		}
	}
	wantEqual(t, "the answer", th.Say("hi").Answer, "Done.")
}

func TestEditorsOversizedResponseFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, reading("a.txt"), done)
	th := s.openEditor(acptest.OffersTools).NewThread()
	th.Buffers.Store(s.write("a.txt", "small"), strings.Repeat("x", 11<<20))
	th.Say("go")
	wantIn(t, s.told(2), "10 MiB")
}
