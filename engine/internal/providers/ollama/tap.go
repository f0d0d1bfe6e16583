package ollama

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ollama/ollama/api"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A tap is the transport of one chat. It keeps a copy of what Ollama's client reads,
// for the two things that the client loses: the digits of large integers in a call's
// arguments, and why a stream failed. The client hands over one response for each
// line, so taking a line for each response keeps the two in step.
type tap struct {
	transport http.RoundTripper
	body      io.ReadCloser // nil until the server has answered
	unclaimed bytes.Buffer
	midLine   bool
	readErr   error
}

func (t *tap) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.transport.RoundTrip(req)
	if err == nil {
		*t = tap{transport: t.transport, body: resp.Body} // afresh after a redirect
		resp.Body = t
	}
	return resp, err
}

func (t *tap) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 { // a scanner gives up on a reader that keeps bringing nothing
		n, err = t.body.Read(p)
		n = t.dropEmptyLines(p[:n])
	}
	t.unclaimed.Write(p[:n])
	t.readErr = err
	return n, err
}

// dropEmptyLines works in place, and gives the length that is left. A proxy may send
// such lines to keep the stream alive, and the client would take one for a broken reply.
func (t *tap) dropEmptyLines(p []byte) (n int) {
	for _, b := range p {
		if t.midLine || b != '\n' && b != '\r' {
			p[n], t.midLine = b, b != '\n'
			n++
		}
	}
	return n
}

func (t *tap) Close() error { return t.body.Close() }

func (t *tap) nextLine() []byte {
	line, _ := t.unclaimed.ReadBytes('\n') // the last may have no end
	return line
}

// explain says why the client stopped before the reply's end. For a stream that
// breaks off, the client gives no error, or the half line as one.
func (t *tap) explain(err error) error {
	line := t.nextLine()
	var failure struct{ Error string }
	lineErr := json.Unmarshal(line, &failure)
	halfLine := lineErr != nil && bytes.HasPrefix(line, []byte("{")) && t.unclaimed.Len() == 0
	switch {
	case t.body == nil, errors.As(err, new(*wire.Error)), failure.Error != "":
		return err
	case t.readErr != nil && !errors.Is(t.readErr, io.EOF):
		return fmt.Errorf("%s: %w", wire.ErrCutOff.Reason, t.readErr)
	case err == nil, halfLine && !errors.Is(err, bufio.ErrTooLong):
		return wire.ErrCutOff
	}
	return fmt.Errorf("the reply cannot be read: %w", err)
}

// callsIn gives a response's calls, with their arguments as its line spells them.
func callsIn(line []byte, part api.ChatResponse) ([]llm.ToolCall, error) {
	if len(part.Message.ToolCalls) == 0 {
		return nil, nil
	}
	var spelt struct {
		Message struct {
			ToolCalls []struct {
				Function struct{ Arguments json.RawMessage }
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(line, &spelt); err != nil {
		return nil, err
	}
	made := make([]llm.ToolCall, len(part.Message.ToolCalls))
	for i, call := range part.Message.ToolCalls {
		arguments := wire.ObjectArguments(string(spelt.Message.ToolCalls[i].Function.Arguments))
		made[i] = llm.ToolCall{ID: call.ID, Function: llm.Function{Name: call.Function.Name, Arguments: string(arguments)}}
	}
	return made, nil
}
