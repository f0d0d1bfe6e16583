package wire

import (
	"io"
	"net/http"
	"strings"

	"github.com/catena/catena/engine/llm"
)

// A Witness keeps what an [Endpoint] posts. A protocol may change a request and send it
// again, so only here is it known what the server got. It serves one chat at a time.
type Witness struct{ Tries []llm.Sent }

// saw does nothing for a nil Witness.
func (w *Witness) saw(req *http.Request, failure error) {
	if w == nil || req.Method != http.MethodPost || req.GetBody == nil {
		return
	}
	var body strings.Builder
	if reader, err := req.GetBody(); err == nil {
		_, _ = io.Copy(&body, reader) // it is in memory
	}
	w.Tries = append(w.Tries, llm.Sent{Path: req.URL.Path, Body: body.String()})
	if failure != nil {
		w.Failed(failure)
	}
}

// Failed gives the last try its error, unless it has one.
func (w *Witness) Failed(cause error) {
	if last := len(w.Tries) - 1; last >= 0 && w.Tries[last].Error == "" {
		w.Tries[last].Error = cause.Error()
	}
}
