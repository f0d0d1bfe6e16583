package providers

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestLanesThatRunOutOfMemoryTogetherHalveTheWindowOnce(t *testing.T) {
	const lanes = 4
	f := newFake(t, ollamaType, says("ok"))
	// All lanes ask at 32k. Each is refused only when the one before has ended.
	var arrived atomic.Int64
	mayFail := make(chan struct{}, lanes+1)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !bytes.Contains(body, []byte(`"num_ctx":32768`)) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			f.ServeHTTP(w, r)
			return
		}
		if arrived.Add(1) == lanes {
			mayFail <- struct{}{}
		}
		<-mayFail
		http.Error(w, `{"error":"cudaMalloc failed: out of memory"}`, http.StatusInternalServerError)
	}))
	defer front.Close()
	f.opts.Backends[0].URL = front.URL

	var group sync.WaitGroup
	for range lanes {
		group.Go(func() {
			o := f.try(llm.Request{Retry: attempts(1)})
			equal(t, "error", o.err, nil)
			equal(t, "window", o.Window, 16384)
			mayFail <- struct{}{}
		})
	}
	group.Wait()
}
