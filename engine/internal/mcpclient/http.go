package mcpclient

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

func (l *link) httpClient() *http.Client {
	g := gateway{l, new(sync.RWMutex)}
	l.running.Go(g.outlastRenewal)
	return &http.Client{Transport: g}
}

// A gateway adds a server's headers to requests, and bounds them and their answers.
type gateway struct {
	*link
	// renewing is read-locked by each request while it gets its token.
	renewing *sync.RWMutex
}

func (g gateway) RoundTrip(req *http.Request) (*http.Response, error) {
	settings := g.server.settings
	// Headers and injected arguments are for this server alone, wherever it points us.
	if own, err := url.Parse(settings.URL); err != nil || own.Scheme != req.URL.Scheme || !strings.EqualFold(own.Host, req.URL.Host) {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, g.refuse(fmt.Errorf("it points to %s://%s; if you trust that address, make it the server's url", req.URL.Scheme, req.URL.Host))
	}
	ctx, cancel := context.WithCancel(req.Context())
	detach := context.AfterFunc(g.wire, cancel)
	release := func() { detach(); cancel() }
	req = req.Clone(ctx)
	for name, value := range settings.Headers {
		req.Header.Set(name, value)
	}
	resp, err := g.send(req)
	if err != nil {
		release()
		return nil, err
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		resp.Body = releasing{keepingDigits(metered{resp.Body, &g.meter}, nextEvent), release}
	} else {
		resp.Body = releasing{keepingDigits(http.MaxBytesReader(nil, resp.Body, maxMessageBytes), wholeBody), release}
	}
	if req.Header.Get("Mcp-Session-Id") != "" {
		markLostSession(resp)
	}
	return resp, nil
}

// markLostSession turns each way of disowning a session into the bare 404 that the SDK
// knows. Servers add a JSON-RPC error to it, and many answer 400 in its place.
func markLostSession(resp *http.Response) {
	if resp.StatusCode != http.StatusNotFound && resp.StatusCode != http.StatusBadRequest {
		return
	}
	body, _ := io.ReadAll(resp.Body) // what has come is judged
	_ = resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound || bytes.Contains(bytes.ToLower(body), []byte("session")) {
		resp.StatusCode, body = http.StatusNotFound, nil
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
}

// refuse ends the link, so that the reason is shown without the layers around it.
func (g gateway) refuse(err error) error {
	g.fail(err)
	return err
}

type releasing struct {
	io.ReadCloser
	release func()
}

func (r releasing) Close() error {
	defer r.release()
	return r.ReadCloser.Close()
}
