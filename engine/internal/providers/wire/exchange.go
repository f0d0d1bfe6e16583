package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
)

// GetJSON reads a JSON document.
func (e Endpoint) GetJSON(ctx context.Context, from *url.URL, header http.Header, into any) error {
	resp, err := e.Send(ctx, http.MethodGet, from, header, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(io.LimitReader(resp.Body, 32<<20)).Decode(into); err != nil {
		return &Error{Reason: fmt.Sprintf("the answer from %s cannot be read: %v", from.Path, err)}
	}
	Drain(resp.Body)
	return nil
}

// PostEvents sends a JSON body and passes the data of each server-sent event to
// take, until take reports the last one or the stream ends.
func (e Endpoint) PostEvents(ctx context.Context, to *url.URL, header http.Header, body any, take func(data []byte) (last bool, err error)) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return &Error{Reason: fmt.Sprintf("the request cannot be encoded: %v", err)}
	}
	resp, err := e.Send(ctx, http.MethodPost, to, header, encoded)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		return &Error{Kind: NotFound, Reason: "the server answered with a web page"}
	}
	events := ssestream.NewDecoder(resp)
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		}
		if last, err := take(data); err != nil {
			return err
		} else if last {
			Drain(resp.Body)
			return nil
		}
	}
	if err := events.Err(); err != nil {
		return fmt.Errorf("%s: %w", ErrCutOff.Reason, err)
	}
	return nil
}

// Send makes a request with a JSON body, or with none.
func (e Endpoint) Send(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("Content-Type", "application/json")
	return e.Client().Do(req)
}

// ObjectArguments returns a call's arguments for a protocol that can carry only
// an object. For any others, the call's result says what was wrong.
func ObjectArguments(arguments string) json.RawMessage {
	if raw := json.RawMessage(arguments); strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid(raw) {
		return raw
	}
	return json.RawMessage("{}")
}
