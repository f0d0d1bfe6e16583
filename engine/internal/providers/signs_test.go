package providers

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// paced is a server that sends an event every four minutes.
type paced []string

func (p paced) RoundTrip(req *http.Request) (*http.Response, error) {
	body, w := io.Pipe()
	go func() {
		for _, event := range p {
			select {
			case <-time.After(4 * time.Minute):
				_, _ = io.WriteString(w, event)
			case <-req.Context().Done():
				w.CloseWithError(context.Cause(req.Context()))
				return
			}
		}
		w.Close()
	}()
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: body, Request: req}, nil
}

func TestAPingIsASignOfLife(t *testing.T) {
	const silence = ""
	ping, start := dataEvents(`{"type":"ping"}`), dataEvents(`{"type":"content_block_start","content_block":{"type":"text","text":"ok"}}`)
	end := dataEvents(`{"type":"message_stop"}`)
	for _, c := range []struct {
		events paced
		want   string
	}{
		{paced{ping, ping, ping, start, ping, ping, end}, ""},
		{paced{ping, silence, start, end}, ""}, // a ping does not bring on the shorter limit
		{paced{start, ping, silence, end}, "the reply stalled for 5m0s (the setting idle-timeout)"},
		{paced{ping, silence, silence, start, end}, "no first token in 10m0s (the setting first-token-timeout)"},
	} {
		synctest.Test(t, func(t *testing.T) {
			j := &job{router: &Router{}, stream: func(llm.Delta) {}}
			ctx, watch := j.router.watch(t.Context(), false)
			defer watch.end()
			k, _ := kindOf("anthropic")
			at := wire.Endpoint{URL: &url.URL{Scheme: "http", Host: "127.0.0.1:0"}, Transport: c.events}
			req := &wire.Request{Messages: []*llm.Message{user("hi")}}
			reason := ""
			if _, err := k.newProtocol().Chat(ctx, at, req, newReplySink(j, watch, req)); err != nil {
				reason = wire.AsError(err).Reason
			}
			equal(t, "failure", reason, c.want)
		})
	}
}

func TestARefusalKeepsTheServersReason(t *testing.T) {
	for _, c := range [][3]string{
		{"anthropic", dataEvents(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"It is\nrisky."}}}`, `{"type":"message_stop"}`), "cyber: It is risky."},
		{"anthropic", dataEvents(`{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":null}}`, `{"type":"message_stop"}`), ""},
		{"gemini", dataEvents(`{"promptFeedback":{"blockReason":"SAFETY"}}`), "SAFETY"},
		{"gemini", dataEvents(`{"candidates":[{"finishReason":"RECITATION","finishMessage":"It quotes."}]}`), "RECITATION: It quotes."},
	} {
		got := hearReply(t, c[0], packets{c[1]})
		equal(t, c[0], []any{got.Stop, got.Refusal}, []any{llm.StopRefusal, c[2]})
	}
}
