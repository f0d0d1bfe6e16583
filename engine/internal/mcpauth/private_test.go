package mcpauth

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/catena/catena/engine/config"
)

// posing is a loopback connection that gives another address as its peer's.
type posing struct {
	net.Conn
	peer string
}

func (p posing) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(p.peer)} }

// Only the usual transport knows the server's certificate here, so discovery succeeds only without the SDK's guarded one.
func TestOnlyAServerInAPrivateNetworkMayBeDiscoveredThere(t *testing.T) {
	web := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		own := "https://" + r.Host
		if r.URL.Path != "/.well-known/oauth-authorization-server" {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{
			"issuer": own, "authorization_endpoint": own + "/discovered", "token_endpoint": own + "/token", "code_challenge_methods_supported": []string{"S256"},
		})
	}))
	defer web.Close()
	usual := http.DefaultTransport
	defer func() { http.DefaultTransport = usual }()
	for peer, want := range map[string]bool{"10.1.2.3": true, "fd00::1": true, "100.101.102.103": true, "203.0.113.9": false} {
		transport := web.Client().Transport.(*http.Transport).Clone()
		transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, web.Listener.Addr().String())
			return posing{conn, peer}, err
		}
		http.DefaultTransport = transport
		ctx, cancel := context.WithCancel(t.Context())
		answers, err := listen(ctx, 0)
		if err != nil {
			t.Fatal(err)
		}
		l := login{
			server:   config.MCPServer{Name: "inside", URL: web.URL + "/mcp", OAuth: config.MCPOAuth{ClientID: "known"}},
			person:   Person{Visit: func(string) { cancel() }},
			callback: answers,
		}
		if err := l.authorize(ctx); errors.Is(err, context.Canceled) != want {
			t.Errorf("at %s the sign-in ended with: %v; want it to reach the person: %v", peer, err, want)
		}
		cancel()
		_ = answers.listener.Close()
	}
}
