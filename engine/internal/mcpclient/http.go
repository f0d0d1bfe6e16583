package mcpclient

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

func (l *link) httpClient() *http.Client {
	return &http.Client{Transport: gateway{l}}
}

// A gateway adds a server's headers to requests, and bounds them and their answers.
type gateway struct{ *link }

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
	if settings.Token != "" {
		req.Header.Set("Authorization", "Bearer "+settings.Token)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		release()
		return nil, err
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		resp.Body = releasing{metered{resp.Body, &g.meter}, release}
	} else {
		resp.Body = releasing{http.MaxBytesReader(nil, resp.Body, maxMessageBytes), release}
	}
	if resp.StatusCode == http.StatusUnauthorized {
		_ = resp.Body.Close()
		return nil, g.refuse(fmt.Errorf("it answered %s; give it a valid token with `catena mcp update %s --auth-token TOKEN` (OAuth is not supported)", resp.Status, settings.Name))
	}
	return resp, nil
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
