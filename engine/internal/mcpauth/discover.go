package mcpauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/catena/catena/engine/config"
)

// newClient follows a redirect only within one origin, since requests carry codes, tokens and a server's headers.
func newClient() *http.Client {
	const mostRedirects = 10
	return &http.Client{Timeout: requestLimit, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= mostRedirects || !sameOrigin(next.URL, via[0].URL) {
			return fmt.Errorf("a redirect to %s is not followed", next.URL.Host)
		}
		return nil
	}}
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// challengeOf gives the parameters of a response's Bearer challenge, if it has one.
func challengeOf(resp *http.Response) map[string]string {
	challenges, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // a malformed one says nothing
	for _, challenge := range challenges {
		if challenge.Scheme == "bearer" {
			return challenge.Params
		}
	}
	return nil
}

func withScopes(scopes []string, more string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(scopes, strings.Fields(more)))))
}

// isPrivate includes the shared range in which Tailscale and the like put their hosts.
func isPrivate(address netip.Addr) bool {
	return address.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(address)
}

// knock sends the server a request with no token, whose refusal says where to sign in. The response has no body.
// private says that the server is on a private network.
func knock(ctx context.Context, server config.MCPServer) (_ *http.Response, private bool, _ error) {
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		address, isTCP := got.Conn.RemoteAddr().(*net.TCPAddr)
		private = isTCP && isPrivate(address.AddrPort().Addr().Unmap())
	}})
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if server.Protocol() == config.MCPSSE {
		method, body = http.MethodGet, ""
	}
	req, err := http.NewRequestWithContext(ctx, method, server.URL, strings.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	if host := req.URL.Hostname(); req.URL.Scheme != "https" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, false, errors.New("its tokens would cross the network unencrypted; give it an https address")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range server.Headers {
		req.Header.Set(name, value)
	}
	resp, err := newClient().Do(req)
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		return nil, false, fmt.Errorf("it cannot be reached (%w); start it, or correct its url", unsent.Err)
	} else if err != nil {
		return nil, false, err
	}
	_ = resp.Body.Close()
	resp.Body = http.NoBody
	return resp, private, nil
}

// resourceOf gives the address that tokens are asked for. The SDK wants a server's metadata to name that
// very address, while many name their origin, or leave out the query. One that covers the server's is taken.
func resourceOf(ctx context.Context, server *url.URL, refusal *http.Response) *url.URL {
	const maxMetadataBytes = 1 << 20
	plain := &url.URL{Scheme: server.Scheme, Host: server.Host, Path: server.Path, RawPath: server.RawPath}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, challengeOf(refusal)["resource_metadata"], nil)
	if err != nil || !sameOrigin(req.URL, server) {
		return plain
	}
	resp, err := newClient().Do(req)
	if err != nil {
		return plain
	}
	defer resp.Body.Close()
	var metadata oauthex.ProtectedResourceMetadata
	if json.NewDecoder(io.LimitReader(resp.Body, maxMetadataBytes)).Decode(&metadata) != nil {
		return plain
	}
	named, err := url.Parse(metadata.Resource)
	if err != nil || !sameOrigin(named, server) || !strings.HasPrefix(server.Path+"/", strings.TrimSuffix(named.Path, "/")+"/") {
		return plain
	}
	return named
}
