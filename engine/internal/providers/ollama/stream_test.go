package ollama

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

const textLine = `{"message":{"content":"a"}}` + "\n"

func TestLargeIntegersInArgumentsKeepTheirDigits(t *testing.T) {
	const exact = `{"z":9007199254740993,"a":{"y":[12345678901234567890123],"b":1.50}}`
	at := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if sent, _ := io.ReadAll(r.Body); !strings.Contains(string(sent), `"arguments":`+exact) {
			t.Errorf("sent %s", sent)
		}
		fmt.Fprintf(w, `%s{"message":{"tool_calls":[{"function":{"name":"a","arguments":%s}},{"function":{"name":"b","arguments":null}}]}}`+"\r\n"+
			`{"message":{"tool_calls":[{"function":{"name":"c"}}]},"done":true}`, strings.Repeat(textLine, 3), exact)
	})
	earlier := llm.ToolCall{Function: llm.Function{Name: "a", Arguments: exact}}
	req := &wire.Request{Messages: []*llm.Message{{Role: llm.Assistant, CallTools: []llm.ToolCall{earlier}}, {Role: llm.ToolRole}}}
	result, err := New().Chat(t.Context(), at, req, new(transcript))
	var got []string
	for _, call := range result.Calls {
		got = append(got, call.Function.Name+call.Function.Arguments)
	}
	if want := "a" + exact + " b{} c{}"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestEmptyLinesInAStreamAreNoFailure(t *testing.T) {
	at := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, piece := range []string{"\n", textLine, "\r\n", "\n", `{"message":{"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}}]},"done":true}`, "\n\n"} {
			_, _ = io.WriteString(w, piece)
			_ = http.NewResponseController(w).Flush()
		}
	})
	result, err := New().Chat(t.Context(), at, &wire.Request{}, new(transcript))
	if err != nil || len(result.Calls) != 1 || result.Calls[0].Function.Arguments != `{"n":1}` {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAStreamThatFailsSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		body, want string
		abort      bool
	}{
		"empty":               {body: "", want: "broke off"},
		"no last line":        {body: textLine, want: "broke off"},
		"half a line":         {body: textLine + `{"message":{"con`, want: "broke off"},
		"a broken connection": {body: textLine + `{"message":{"con`, abort: true, want: "broke off before its end: unexpected EOF"},
		"an error line":       {body: textLine + `{"error":"out of memory"}` + "\n", want: "out of memory"},
		"a web page":          {body: "<html>\n</html>", want: "cannot be read: <html>"},
		"too long a line":     {body: `{"message":{"content":"` + strings.Repeat("a", 9<<20), want: "too long"},
	} {
		at := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, c.body)
			if c.abort {
				_ = http.NewResponseController(w).Flush()
				panic(http.ErrAbortHandler)
			}
		})
		if _, err := New().Chat(t.Context(), at, &wire.Request{}, new(transcript)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %.200v; want %q", name, err, c.want)
		}
	}
}

func TestARefusalKeepsItsStatusAndRetryAfter(t *testing.T) {
	at := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	_, err := New().Chat(t.Context(), at, &wire.Request{}, new(transcript))
	if got := wire.AsError(err); got.Kind != wire.RateLimited || got.Status != http.StatusTooManyRequests || got.RetryAfter != 7*time.Second {
		t.Errorf("got %+v", *got)
	}
}

func TestAWholeReplyDoesNotWaitForTheStreamToClose(t *testing.T) {
	at := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, `{"done":true}`+"\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	if _, err := New().Chat(t.Context(), at, &wire.Request{}, new(transcript)); err != nil {
		t.Error(err)
	}
}
