package providers

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestARequestThatNeedsItsImageIsNotSentWithout(t *testing.T) {
	picture := &llm.Message{Role: llm.User, Content: "look", Images: []llm.Image{{MIMEType: "image/png", Data: []byte("png")}}}
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.models[0].capabilities = []string{"completion"}
		f.judge = func(got sent) turn {
			if strings.Contains(got.body, "cG5n") {
				return fails(400, "image input is not supported")
			}
			return turn{}
		}
		needy := llm.Request{Messages: []*llm.Message{picture}, NeedsImages: true}
		failsWith(t, f.try(needy).err, "cannot see images")
		f.ask(llm.Request{Messages: needy.Messages}) // a conversation goes on, and the refusal is learnt
		failsWith(t, f.try(needy).err, "cannot see images")
	})
}
