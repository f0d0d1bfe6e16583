package wire

import (
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/catena/catena/engine/redact"
)

// WithoutKey hides a key in a server's message, since some servers quote it.
func WithoutKey(text, key string) string {
	return redact.Only(redact.Credential("api_key", key)...).Text(text)
}

// An Endpoint is a server's address and the means to reach it. As a transport
// it adds the key and turns an error status into an [*Error], which keeps the
// Retry-After header that client libraries drop.
type Endpoint struct {
	URL       *url.URL
	Transport http.RoundTripper
	APIKey    func() (string, error) // may be nil
	// Usual says that URL is the one that the backend's type has by default.
	Usual bool
	// KeyHeader names the header that takes the bare key. Empty means a bearer token.
	KeyHeader string
	// Header is added to every request.
	Header http.Header
}

// Client returns an HTTP client that goes through the endpoint.
func (e Endpoint) Client() *http.Client { return &http.Client{Transport: e} }

// RoundTrip implements [http.RoundTripper].
func (e Endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	// Nothing is sent for a nil value, but net/http may then repeat a POST whose
	// kept-alive connection turns out to be closed.
	req.Header["Idempotency-Key"] = nil
	key, err := e.keyFor(req.URL)
	if err != nil {
		return nil, &Error{Kind: Unauthorized, Reason: err.Error()}
	}
	maps.Copy(req.Header, e.Header)
	switch {
	case key == "":
	case e.KeyHeader != "":
		req.Header.Set(e.KeyHeader, key)
	default:
		req.Header.Set("Authorization", "Bearer "+key)
	}
	resp, err := e.Transport.RoundTrip(req)
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		return resp, err
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status is the news, even if the body is cut
	body = []byte(WithoutKey(string(body), key))
	failure := ParseError(resp.StatusCode, body)
	failure.RetryAfter = max(failure.RetryAfter, retryAfter(resp.Header))
	return nil, failure
}

// keyFor keeps the key from following a redirect to another server.
func (e Endpoint) keyFor(to *url.URL) (string, error) {
	if e.APIKey == nil || to.Host != e.URL.Host || to.Scheme != e.URL.Scheme {
		return "", nil
	}
	return e.APIKey()
}

// Drain reads what is left of a finished response, so that its connection can
// serve the next request. A server that holds it open is not waited for.
func Drain(body io.ReadCloser) {
	giveUp := time.AfterFunc(100*time.Millisecond, func() { _ = body.Close() })
	defer giveUp.Stop()
	_, _ = io.Copy(io.Discard, body)
}
