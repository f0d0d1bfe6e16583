//go:build unix

package main

import (
	"encoding/base64"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func TestAnImageThatWasReadStaysInTheThreadAsItWas(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("read_file", `{"path":"shot.png"}`), done, done)
	picture, _ := base64.StdEncoding.DecodeString(tinyPNG)
	s.write("shot.png", string(picture))
	th := s.openEditor(acptest.OffersTools).NewThread()
	th.Say("look")
	th.AwaitText(tinyPNG)
	wantEqual(t, "the reads through the editor, which serves only text", len(th.Received("fs/read_text_file")), 0)
	s.write("shot.png", "gone")
	th.HangUp()
	loaded, _ := s.openEditor(acptest.OffersTools).Load(th.ID)
	loaded.Say("again")
	for _, request := range s.Model.Requests()[1:3] {
		wantIn(t, string(request.Body), "shot.png is an image (image/png, 70 bytes)", tinyPNG)
	}
}
