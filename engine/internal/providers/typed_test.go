package providers

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestASchemaGoesWhereTheServerHeedsIt(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}}}`)
	for _, c := range []struct {
		kind, owner string
		schema      json.RawMessage
		want        string
	}{
		{"anthropic", "llamacpp", schema, "/v1/chat/completions"},
		{"openai-responses", "llamacpp", schema, "/v1/chat/completions"},
		{"anthropic", "llamacpp", nil, "/v1/messages"},
		{"anthropic", "gateway", schema, "/v1/messages"},
		{"openai-responses", "vllm", schema, "/v1/responses"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				fmt.Fprint(w, encode(object{"data": []object{{"id": "m", "owned_by": c.owner}}}))
				return
			}
			body, _ := io.ReadAll(r.Body)
			http.Error(w, fmt.Sprintf("asked at %s, %t", r.URL.Path, strings.Contains(string(body), "city")), http.StatusUnauthorized)
		}))
		pool := NewPool()
		router := pool.Router(Options{Backends: []Backend{{Name: "box", Type: c.kind, URL: server.URL}}, DefaultModel: "m"})
		_, err := router.Generate(t.Context(), llm.Request{Messages: []*llm.Message{user("hi")}, OutputSchema: c.schema}, nil)
		failsWith(t, err, fmt.Sprintf("asked at %s, %t", c.want, c.schema != nil))
		pool.Close()
		server.Close()
	}
}
