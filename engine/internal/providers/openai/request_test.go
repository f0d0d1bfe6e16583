package openai

import (
	"encoding/json"
	"testing"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

func TestRequestsEncodeAsWithTheStandardLibrary(t *testing.T) {
	thought := &llm.Native{Protocol: protocolName, Data: []byte(`{"host":"h","field":"reasoning","details":[{"type":"t","index":0}]}`)}
	full := &wire.Request{
		Model: wire.Model{Name: "anthropic/m"}, Temperature: new(0.0), MaxTokens: 9, Think: "off", Fast: true,
		Tools: []llm.Tool{{Name: "fs.read"}}, OutputSchema: []byte(`{"type":"string"}`),
		Messages: []*llm.Message{
			{Role: llm.System, Content: "Be \"brief\".\n"},
			{Role: llm.User, Content: "é", Images: []llm.Image{{MIMEType: "image/png", Data: []byte{1}}}},
			{Role: llm.Assistant, Thinking: "Hm.", Native: thought, CallTools: []llm.ToolCall{{ID: "1", Function: llm.Function{Name: "fs.read"}}}},
			{Role: llm.ToolRole, ToolCallID: "1"},
			{Role: llm.User},
		},
	}
	for _, req := range []*wire.Request{{}, full} {
		for _, dialect := range []Dialect{official, OpenRouter, DeepSeek, Mistral, Groq, Plain} {
			form := newRequest(req, quirksOf(dialect, req.Model.Name), "h")
			want, _ := json.Marshal(form)
			if got, err := req.Encode(form); err != nil || string(got) != string(want) {
				t.Errorf("%s: got %s, %v\nwant %s", dialect, got, err, want)
			}
		}
	}
}
